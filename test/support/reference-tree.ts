// Compares the quick parser with cheerio, which shares none of Weir's code.
import { load } from 'cheerio';
import { type AnyNode, type Element, isTag } from 'domhandler';
import { expect } from 'vitest';
import { commonAttributes, roleOf, styleOf } from '../../shared/formats/html/quick/nodes.js';
import { quickTree } from '../../shared/formats/html/quick/scan.js';
import { innerHtml, isHidden } from '../../shared/formats/html/tree.js';

const COMMON = ['class', 'id', 'role', 'style', 'href', 'rel', 'itemprop', 'hidden', 'aria-hidden'] as const;

/** All that a selector or a field can see of a node, with a line for each. */
function outline(node: AnyNode, lines: string[] = [], depth = 0): string[] {
  const siblings = node.parent?.children ?? [];
  const own = isTag(node)
    ? [
        node.namespace,
        node.name,
        COMMON.map((name) => commonAttributes(node)[name]),
        [roleOf(node), styleOf(node), isHidden(node)],
        Object.entries(node.attribs),
      ]
    : [node.type, 'data' in node && node.data];
  lines.push(`${depth} ${JSON.stringify(own)}`);
  if (depth > 0 && siblings.length < 50) {
    const at = siblings.indexOf(node as Element);
    if (node.prev !== (siblings[at - 1] ?? null) || node.next !== (siblings[at + 1] ?? null)) lines.push('unlinked');
  }
  if ('children' in node) for (const child of node.children) outline(child, lines, depth + 1);
  return lines;
}

/** cheerio's search goes into a template's content, which a browser's does not. */
function isInDocument({ parent }: AnyNode): boolean {
  return parent !== null && (isTag(parent) ? isInDocument(parent) : parent.parent === null);
}

/** Says whether the quick parser took the page, and fails if it did and gave another tree. */
export function checkQuickTree(html: string, label = JSON.stringify(html)): boolean {
  const tree = quickTree(html);
  if (!tree) return false;
  const $ = load(html);
  const root = tree.elements[0] as Element;
  const names = (elements: Element[]) => elements.map(({ name }) => name).join();
  expect(outline(root).join('\n'), label).toBe(outline($('html')[0] as Element).join('\n'));
  expect(names(tree.elements), label).toBe(names(($('*').toArray() as Element[]).filter(isInDocument)));
  expect(innerHtml(root), label).toBe($('html').html());
  expect(tree.quirksMode, label).toBe($.root()[0]?.['x-mode'] === 'quirks');
  return true;
}
