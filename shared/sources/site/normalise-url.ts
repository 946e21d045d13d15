import { unescape as percentDecode } from 'node:querystring';
import { nameMatcher } from './globs.js';

/** The URL that is requested: what the page gave, less the parts that are never sent. */
export function sentUrl(url: URL): string {
  const { href } = url;
  const fragment = href.indexOf('#');
  const whole = fragment < 0 ? href : href.slice(0, fragment);
  return url.username || url.password ? `${url.protocol}//${whole.slice(whole.indexOf('@') + 1)}` : whole;
}

/**
 * Gives the one spelling of a page's URL. It is a stored key, so it must never change. Case and escapes stay as they
 * are, since a server may tell them apart.
 */
export function normaliser(ignoreParams: readonly string[]): (url: URL) => string {
  const isIgnored = nameMatcher(ignoreParams);
  const matters = (pair: string): boolean => !isIgnored(percentDecode(pair.split('=', 1)[0] as string));
  return ({ origin, pathname, search }) => {
    // Java servers put the session in the path: /cart;jsessionid=1A2B. What is left of a segment may be `..`.
    const path = pathname.includes(';')
      ? new URL(origin + pathname.replace(/;([^;/]*)/g, (all, pair) => (matters(pair) ? all : ''))).pathname
      : pathname;
    if (!search) return origin + path;
    const pairs = search.slice(1).split('&');
    const query = pairs
      .filter((pair) => pair && matters(pair))
      .sort()
      .join('&');
    return query ? `${origin}${path}?${query}` : origin + path;
  };
}
