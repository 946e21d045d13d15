import { exactTree } from './exact-tree.js';
import { quickTree } from './quick/scan.js';
import type { Tree } from './tree.js';

/** Throws a `Failure` for a page beyond the limits. */
export function parseTree(html: string, mayHoldNul = true): Tree {
  return quickTree(html, mayHoldNul) ?? exactTree(html);
}
