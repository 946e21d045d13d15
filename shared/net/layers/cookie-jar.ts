import { LRUCache } from 'lru-cache';
import type * as ToughCookie from 'tough-cookie';
import type { HttpRequest } from '../../base/http.js';

// Browsers' limits, without which a site that sets a cookie on each page would grow every request until it fails.
const MAX_COOKIE_LENGTH = 4096;
const MAX_COOKIES_A_SITE = 180;
const MAX_SITES = 2000;

export interface CookieJar {
  /** The value of the `Cookie` header for this URL. With `http: false` it has only the cookies that scripts may read. */
  header(url: string, options?: { http: boolean }): string | undefined;
  /** Takes the `Set-Cookie` lines of a response from this URL. */
  keep(url: string, lines: string): Promise<void>;
}

/** A request with a `jar` uses it in place of the source's, as a login and its session do. */
export type JarRequest = HttpRequest & { jar?: CookieJar };

export const withJar = (request: HttpRequest, jar: CookieJar): JarRequest => ({ ...request, jar });

export function cookieJar(): CookieJar {
  const jars = new LRUCache<string, ToughCookie.CookieJar>({ max: MAX_SITES });
  /** Loaded at the first cookie, since its list of public suffixes is slow to load. */
  let library: typeof ToughCookie | undefined;

  return {
    header: (url, options) => library && jars.get(siteOf(library, url))?.getCookieStringSync(url, options),
    async keep(url, lines) {
      library ??= await import('tough-cookie');
      const site = siteOf(library, url);
      const jar = jars.get(site) ?? new library.CookieJar(undefined, { looseMode: true });
      jars.set(site, jar);
      for (const line of lines.split('\n')) {
        const isBlank = /^[\s=]*(;|$)/.test(line);
        if (!isBlank && line.length <= MAX_COOKIE_LENGTH) jar.setCookieSync(line, url, { ignoreError: true });
      }
      for (const { domain, path, key } of (await jar.store.getAllCookies()).slice(0, -MAX_COOKIES_A_SITE)) {
        await jar.store.removeCookie(domain, path, key);
      }
    },
  };
}

/** The widest domain that a cookie from this URL can have. */
function siteOf({ getPublicSuffix }: typeof ToughCookie, url: string): string {
  const hostname = URL.parse(url)?.hostname ?? '';
  return getPublicSuffix(hostname, { allowSpecialUseDomain: true, ignoreError: true }) ?? hostname;
}
