import type { Element } from 'domhandler';
import { parseTree } from './parse-tree.js';
import type { Selector } from './selector.js';
import { select, type Tree, textOf, within } from './tree.js';

export interface Links {
  /** As written, without fragments, each once. */
  followed: Set<string>;
  /** Those marked `rel=nofollow`. */
  nofollow: Set<string>;
}

const REFRESH = /^\s*[\d.]+(?:\s*[;,]|\s)\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.+))/is;

/** Every `a[href]` and meta refresh, or the links that a selector picks: its matches, or else the `a[href]` in them. */
export function linksOf(tree: Tree, selector: Selector | undefined): Links {
  const links: Links = { followed: new Set(), nofollow: new Set() };
  const add = (href: string | undefined, rel?: string): void => {
    if (href === undefined) return;
    const fragment = href.indexOf('#');
    const set = rel && /(^|[\s,])nofollow([\s,]|$)/i.test(rel) ? links.nofollow : links.followed;
    // The mark stays, since a space before it is part of the URL and one at the end is not.
    set.add(fragment < 0 ? href : href.slice(0, fragment + 1));
  };
  const addAnchors = (elements: Element[]): void => {
    for (const element of elements) if (element.name === 'a') add(element.attribs.href, element.attribs.rel);
  };

  if (selector) {
    for (const element of select(tree, selector)) {
      const { href, src, rel } = element.attribs;
      if (href ?? src) add(href ?? src, rel);
      else addAnchors(within(tree, element));
    }
    return links;
  }
  addAnchors(tree.elements);
  let fallbacks = '';
  for (const element of tree.elements) {
    if (element.name === 'noscript') fallbacks += textOf(element);
    if (element.name === 'meta' && element.attribs['http-equiv']?.toLowerCase() === 'refresh') {
      add(
        REFRESH.exec(element.attribs.content ?? '')
          ?.slice(1)
          .find(Boolean),
      );
    }
  }
  // The tree is that of a browser with scripts, to which a <noscript> is text. Its links are meant for readers like us.
  if (/<a\s/i.test(fallbacks)) addAnchors(parseTree(fallbacks).elements);
  return links;
}
