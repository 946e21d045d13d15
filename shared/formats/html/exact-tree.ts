// The full parser: the HTML standard's whole algorithm, within limits.
import { parseWithinLimits } from './parse5-internals.js';
import { descendants, type Tree, treeOf } from './tree.js';

export function exactTree(html: string): Tree {
  const document = parseWithinLimits(html);
  return treeOf(descendants(document), document['x-mode'] === 'quirks');
}
