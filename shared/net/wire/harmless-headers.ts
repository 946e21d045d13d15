/** The headers that may go to another origin. Any other may be a credential under a name that Weir does not know. */
const HARMLESS = /^(user-agent|from|accept(-\w+)?|content-(type|language)|cache-control|pragma|dnt|if-[\w-]+)$/;

export function harmlessHeaders(headers: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => HARMLESS.test(name)));
}
