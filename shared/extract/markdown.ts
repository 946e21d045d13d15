// Markdown is made in two steps on the parsed tree: choosing the content, and writing it.
import type { Element } from 'domhandler';
import { elementContent, pageContent } from './markdown/choose.js';
import { writeMarkdown } from './markdown/write.js';
import type { ResolveUrl } from './resolve-url.js';
import type { Tree } from './tree.js';

/** An element as Markdown, with absolute links. */
export const markdownOf = (element: Element, resolve: ResolveUrl): string =>
  writeMarkdown(elementContent(element), resolve);

export const pageMarkdown = (tree: Tree, resolve: ResolveUrl): string => writeMarkdown(pageContent(tree), resolve);
