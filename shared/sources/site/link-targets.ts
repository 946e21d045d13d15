// Caches where links lead, since most links of a page are on every page and parsing a URL is slow. The cache's key
// includes as much of the page's own URL as the link depends on.

import { MAX_URL_LENGTH } from '../../base/url-limits.js';
import type { ResolveUrl } from '../../formats/html/resolve-url.js';
import type { Scope } from './scope.js';
import { isGrowing } from './traps.js';

export interface Target {
  identity: string;
  url: string;
  isTrap: boolean;
}

/** `null` if the link is no URL, or leaves the site. */
type Follow = (href: string) => Target | null;

/** At this size the cache is emptied. The common links soon return to it. */
const MAX_REMEMBERED = 16_000;
/** Only these links are cached: short ones in ASCII, which mean the same in every encoding. */
const PLAIN = /^[!-~]{1,200}$/;
const SAME_ON_THE_ORIGIN = /^(\/|https?:\/\/|mailto:|tel:|javascript:)/;
const SAME_IN_THE_FOLDER = /^[\w.][^:]*$/;

/** Gives each page a function that resolves its links. `origin` is a further origin that is in scope for that page. */
export function linkTargets(scope: Scope): (resolve: ResolveUrl, origin: string | undefined) => Follow {
  const places = new Map<string, Map<string, Target | null>>();
  let remembered = 0;

  function linksAt(place: string): Map<string, Target | null> {
    const links = places.get(place) ?? new Map();
    if (!places.has(place)) remembered++;
    places.set(place, links);
    return links;
  }

  return (resolve, origin) => {
    if (remembered >= MAX_REMEMBERED) {
      places.clear();
      remembered = 0;
    }
    const follow: Follow = (href) => {
      const url = resolve(href);
      if (!url || !scope.includes(url, origin)) return null;
      const task = scope.task(url, 0);
      return { identity: task.identity, url: task.url, isTrap: task.url.length > MAX_URL_LENGTH || isGrowing(url) };
    };
    const folder = resolve('.');
    if (!folder?.protocol.startsWith('http') || folder.href.length > MAX_URL_LENGTH) return follow;
    const onOrigin = linksAt(`${origin} ${folder.protocol}${folder.host}`);
    const inFolder = linksAt(`${origin} ${folder.href}`);

    return (href) => {
      let known = onOrigin.get(href);
      if (known === undefined) known = inFolder.get(href);
      if (known !== undefined) return known;
      const target = follow(href);
      const links = SAME_ON_THE_ORIGIN.test(href) ? onOrigin : SAME_IN_THE_FOLDER.test(href) ? inFolder : undefined;
      if (links && PLAIN.test(href) && remembered++ < MAX_REMEMBERED) {
        // A copy, since a slice of the page would keep the whole page in memory.
        links.set(Buffer.from(href, 'latin1').toString('latin1'), target);
      }
      return target;
    };
  };
}
