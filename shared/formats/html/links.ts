import type { Element } from 'domhandler';
import { parseTree } from './parse-tree.js';
import { commonAttributes } from './quick/nodes.js';
import { refreshOf } from './refresh.js';
import type { Selector } from './selector.js';
import { select, type Tree, textOf, within } from './tree.js';

export interface Links {
  /** As written, each once. A fragment is left out, unless it may be a scripted site's route, as `#/guide` is. */
  followed: Set<string>;
  /** Those marked `rel=nofollow`. */
  nofollow: Set<string>;
}

/** Every link, image map, frame and meta refresh, or what a selector picks: its matches, or else the links in them. */
export function linksOf(tree: Tree, selector: Selector | undefined): Links {
  const links: Links = { followed: new Set(), nofollow: new Set() };
  const add = (href: string | undefined, rel?: string): void => {
    if (href === undefined) return;
    const fragment = href.indexOf('#');
    const set = rel && /(^|[\s,])nofollow([\s,]|$)/i.test(rel) ? links.nofollow : links.followed;
    // The `#` stays, since a space before it is part of the URL, while a space at the very end would be trimmed.
    set.add(
      fragment < 0 || href[fragment + 1] === '/' || href[fragment + 1] === '!' ? href : href.slice(0, fragment + 1),
    );
  };
  const addAnchors = (elements: readonly Element[]): void => {
    for (const element of elements) {
      if (element.name !== 'a' && element.name !== 'area') continue;
      const { href, rel } = commonAttributes(element);
      add(href, rel);
    }
  };

  if (selector) {
    for (const element of select(tree, selector)) {
      const { href, src, rel } = element.attribs;
      if (href ?? src) add(href ?? src, rel);
      else addAnchors(within(tree, element));
    }
    return links;
  }
  addAnchors(inOrder(tree, ['a', 'area']));
  for (const element of inOrder(tree, ['frame', 'iframe', 'meta'])) {
    add(element.name === 'meta' ? refreshOf(element)?.href : element.attribs.src || undefined);
  }
  const fallbacks = tree.named('noscript').reduce((text, element) => text + textOf(element), '');
  // The tree is that of a browser with scripts, to which a <noscript> is text. Its links are meant for readers like us.
  if (/<a\s/i.test(fallbacks)) addAnchors(parseTree(fallbacks).elements);
  return links;
}

/** The elements of those names, in document order. */
function inOrder({ elements, named }: Tree, names: string[]): readonly Element[] {
  const groups = names.map(named).filter(({ length }) => length > 0);
  return groups.length > 1 ? elements.filter(({ name }) => names.includes(name)) : (groups[0] ?? []);
}
