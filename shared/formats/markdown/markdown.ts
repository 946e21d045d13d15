// Markdown is made in two steps on the parsed tree: choosing the content, and writing it.
import type { Element } from 'domhandler';
import type { ResolveUrl } from '../html/resolve-url.js';
import type { MarkdownOptions } from '../html/schema.js';
import type { Tree } from '../html/tree.js';
import { elementContent, pageContent } from './choose.js';
import { type Content, chosen, parentElement } from './content.js';
import { mainContent } from './main/main-content.js';
import { writeMarkdown } from './write.js';

type Excludes = (element: Element) => boolean;

export interface Choice {
  content: MarkdownOptions['content'];
  excludes?: Excludes | undefined;
}

/** An element as Markdown, with absolute links. It is written even if `excludes` names it. */
export const markdownOf = (element: Element, resolve: ResolveUrl, excludes?: Excludes): string =>
  writeMarkdown(without(elementContent(element), excludes), resolve);

export function pageMarkdown(tree: Tree, resolve: ResolveUrl, choice: Choice = { content: 'full' }): string {
  const { excludes } = choice;
  const write = (content: Content): string => writeMarkdown(withoutRoots(content, excludes), resolve);
  const page = pageContent(tree);
  const full = withoutRoots(without(page, excludes), excludes);
  if (choice.content === 'full') return write(full);
  const markdown = write(mainContent(full, tree));
  if (markdown !== '' || (excludes && writeMarkdown(page, resolve) !== '')) return markdown;
  // The page has nothing but menus, banners and footers, so those are what it has to say.
  return write(without(elementContent(tree.elements[0] as Element), excludes));
}

function without(content: Content, excludes: Excludes | undefined): Content {
  if (!excludes) return content;
  return chosen(content, content.roots, (node) => content.omits(node) || excludes(node));
}

/** A root is written whatever `omits` says, so those that are excluded, or within what is, are taken out. */
function withoutRoots(content: Content, excludes: Excludes | undefined): Content {
  if (!excludes) return content;
  const verdicts = new Map<Element, boolean>();
  const isKept = (element: Element | undefined): boolean => {
    if (!element) return true;
    const verdict = verdicts.get(element) ?? (!excludes(element) && isKept(parentElement(element)));
    verdicts.set(element, verdict);
    return verdict;
  };
  return chosen(content, content.roots.filter(isKept), content.omits);
}
