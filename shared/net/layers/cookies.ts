import { LRUCache } from 'lru-cache';
import type * as ToughCookie from 'tough-cookie';
import type { Layer, ResponseHead } from '../../base/http.js';
import type { LayerContext } from '../layer.js';

// Browsers' limits, without which a site that sets a cookie on each page would grow every request until it fails.
const MAX_COOKIE_LENGTH = 4096;
const MAX_COOKIES_A_SITE = 180;
const MAX_SITES = 2000;

/** Sends back the cookies that responses set. A cookie in the request's own header stays until a response replaces it. */
export function cookies({ options }: LayerContext): Layer | undefined {
  if (!options.cookies) return undefined;
  const jars = new LRUCache<string, ToughCookie.CookieJar>({ max: MAX_SITES });
  /** Loaded at the first cookie, since its list of public suffixes is slow to load. */
  let library: typeof ToughCookie | undefined;

  async function keep(url: string, setCookie: string): Promise<void> {
    library ??= await import('tough-cookie');
    const site = siteOf(library, url);
    const jar = jars.get(site) ?? new library.CookieJar(undefined, { looseMode: true });
    jars.set(site, jar);
    for (const line of setCookie.split('\n')) {
      const isBlank = /^[\s=]*(;|$)/.test(line);
      if (!isBlank && line.length <= MAX_COOKIE_LENGTH) jar.setCookieSync(line, url, { ignoreError: true });
    }
    for (const { domain, path, key } of (await jar.store.getAllCookies()).slice(0, -MAX_COOKIES_A_SITE)) {
      await jar.store.removeCookie(domain, path, key);
    }
  }

  return (next) => async (request) => {
    const stored = library && jars.get(siteOf(library, request.url))?.getCookieStringSync(request.url);
    const headers = stored ? { ...request.headers, cookie: merge(request.headers.cookie, stored) } : request.headers;
    // A response whose body is cut short, too large or unreadable has still set its cookies.
    let head: ResponseHead | undefined;
    const wantsBody = (arrived: ResponseHead): boolean => {
      head = arrived;
      return request.wantsBody?.(arrived) ?? true;
    };
    try {
      const response = await next({ ...request, headers, wantsBody });
      head = response;
      return response;
    } finally {
      const setCookie = head?.headers['set-cookie'];
      if (setCookie) await keep(request.url, setCookie);
    }
  };
}

/** The widest domain that a cookie from this URL can have. */
function siteOf({ getPublicSuffix }: typeof ToughCookie, url: string): string {
  const hostname = URL.parse(url)?.hostname ?? '';
  return getPublicSuffix(hostname, { allowSpecialUseDomain: true, ignoreError: true }) ?? hostname;
}

function merge(given: string | undefined, stored: string): string {
  if (!given) return stored;
  const nameOf = (pair: string): string | undefined => pair.split('=', 1)[0];
  const replaced = new Set(stored.split('; ').map(nameOf));
  return [...given.split(/;\s*/).filter((pair) => pair && !replaced.has(nameOf(pair))), stored].join('; ');
}
