// Markdown is made in two steps on the parsed tree: choosing the content, and writing it.
import { type Element, isTag } from 'domhandler';
import type { ResolveUrl } from '../html/resolve-url.js';
import type { MarkdownOptions } from '../html/schema.js';
import type { Tree } from '../html/tree.js';
import { elementContent, pageContent } from './choose.js';
import { type Content, parentElement } from './content.js';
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
  const isKept = (element: Element | undefined): boolean =>
    !excludes || !element || (!excludes(element) && isKept(parentElement(element)));
  const write = (content: Content): string =>
    writeMarkdown({ ...content, roots: content.roots.filter(isKept) }, resolve);
  const page = without(pageContent(tree), excludes);
  const full = { ...page, roots: page.roots.filter(isKept) };
  return (choice.content === 'main' && write(mainContent(full, tree))) || write(full);
}

function without(content: Content, excludes: Excludes | undefined): Content {
  return excludes ? { ...content, omits: (node) => content.omits(node) || (isTag(node) && excludes(node)) } : content;
}
