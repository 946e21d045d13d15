import { UsageError } from '../../base/errors.js';
import { isHttpUrl } from '../../base/options/values.js';

/** Adds a missing scheme as a browser's address bar does. */
export function typedUrl(typed: string): string {
  const isBare = /^[^/:]+(:\d+)?(\/|$)/.test(typed);
  const scheme = /^(localhost|127(\.\d+){3})\b/.test(typed) ? 'http' : 'https';
  const url = isBare ? `${scheme}://${typed}` : typed;
  if (isHttpUrl(url)) return url;
  // The login and the query may hold credentials.
  const shown = typed.replace(/\/\/.*@/s, '//').replace(/\?.*/s, '?…');
  throw new UsageError(`Expected a URL such as https://example.com/, not "${shown}".`);
}
