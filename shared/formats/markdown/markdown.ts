// Markdown is made in two steps on the parsed tree: choosing the content, and writing it.
import type { Element } from 'domhandler';
import type { ResolveUrl } from '../html/resolve-url.js';
import type { Tree } from '../html/tree.js';
import { elementContent, pageContent } from './choose.js';
import { writeMarkdown } from './write.js';

/** An element as Markdown, with absolute links. */
export const markdownOf = (element: Element, resolve: ResolveUrl): string =>
  writeMarkdown(elementContent(element), resolve);

export const pageMarkdown = (tree: Tree, resolve: ResolveUrl): string => writeMarkdown(pageContent(tree), resolve);
