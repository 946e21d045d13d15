/** Directives that hold a colon of their own, and so do not name a crawler. */
const WITH_VALUE = /^(max-[\w-]+|unavailable_after)$/;

/** Whether the page asks every crawler, or the one called `token`, to leave its links alone. */
export function forbidsFollowing(xRobotsTag: string | undefined, meta: Map<string, string>, token: string): boolean {
  return [...(xRobotsTag?.split('\n') ?? []), meta.get('robots'), meta.get(token)].some(
    (directives) => directives !== undefined && saysNofollow(directives, token),
  );
}

/** In `noindex, otherbot: noarchive, nofollow`, what comes after a crawler's name is for that crawler. */
function saysNofollow(directives: string, token: string): boolean {
  let forUs = true;
  for (const directive of directives.toLowerCase().split(',')) {
    const [, name, rest = directive] = /^\s*([a-z*][\w-]*)\s*:(.*)$/s.exec(directive) ?? [];
    if (name && WITH_VALUE.test(name)) continue;
    if (name) forUs = name === token || name === '*';
    if (forUs && /(^|[\s;])(nofollow|none)([\s;]|$)/.test(rest)) return true;
  }
  return false;
}
