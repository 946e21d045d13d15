// Formatting tags that come out of turn, as in `<b><p>a</b>b`. The standard's remedy is its "adoption agency algorithm".
import type { Element } from 'domhandler';
import { detachNode } from '../lean-adapter.js';
import type { Entry } from './formatting-list.js';
import { append, copyOf, moveChildren } from './nodes.js';
import type { OpenElements } from './open-elements.js';
import type { Tag } from './tags.js';
import { unsure } from './unsure.js';

/** The standard's bounds on the blocks that one end tag mends, and on the elements that it copies around each. */
const MAX_BLOCKS = 8;
const MAX_COPIES = 3;

export function startFormatting(open: OpenElements, tag: Tag, element: Element): void {
  const link = tag.name === 'a' ? open.formatting.lastOf(tag) : undefined;
  if (link) {
    const outer = link.element;
    endFormatting(open, tag);
    // If a table stood in the way, the outer link is still open.
    if (open.nodes.includes(outer)) {
      open.remove(open.nodes.indexOf(outer));
      open.formatting.remove(link);
    }
  }
  open.reopenFormatting();
  if (tag.name === 'nobr' && open.inScope('nobr') >= 0) {
    if (!endFormatting(open, tag)) unsure();
    open.reopenFormatting();
  }
  open.push(tag, element);
  open.formatting.add(tag, element);
}

/** False if no such element is active, which makes this an end tag like any other. */
export function endFormatting(open: OpenElements, tag: Tag): boolean {
  const { formatting } = open;
  for (let blocks = 0; blocks < MAX_BLOCKS; blocks++) {
    const entry = formatting.lastOf(tag);
    if (!entry) return false;
    open.spend(open.tags.length);
    const nearest = open.inScope(tag.name);
    // parse5 and the standard differ on an element that the list has forgotten.
    if (nearest >= 0 && !formatting.entryOf(open.nodes[nearest] as Element)) unsure();
    if (!entry.isOpen) {
      formatting.remove(entry);
      break;
    }
    if (nearest < 0) break;
    if (open.nodes[nearest] !== entry.element) unsure();
    const block = open.tags.findIndex(({ special }, depth) => special && depth > nearest);
    if (block < 0) {
      open.close(nearest);
      formatting.remove(entry);
      break;
    }
    liftBlock(open, entry, nearest, block);
  }
  return true;
}

/** Moves a block out of the formatting element at `depth`, and wraps the block's content in a copy of that element. */
function liftBlock(open: OpenElements, entry: Entry, depth: number, blockDepth: number): void {
  const { formatting, nodes, tags } = open;
  const block = nodes[blockDepth] as Element;
  let lifted = block;
  /** The entry that the copy is to follow in the list. */
  let bookmark = entry;
  detachNode(block);
  for (let at = blockDepth - 1; at > depth; at--) {
    const between = formatting.entryOf(nodes[at] as Element);
    if (!between || blockDepth - at > MAX_COPIES) {
      if (between) formatting.remove(between);
      open.remove(at);
      continue;
    }
    if (lifted === block) bookmark = between;
    between.element = copyOf(between.element);
    append(between.element, lifted);
    lifted = nodes[at] = between.element;
  }
  if (tags[depth - 1]?.frames) open.putBeforeTable(lifted);
  else append(nodes[depth - 1] as Element, lifted);

  const copy: Entry = { ...entry, element: copyOf(entry.element) };
  open.spend(block.children.length, 1 + MAX_COPIES);
  moveChildren(block, copy.element);
  append(block, copy.element);
  formatting.entries.splice(formatting.entries.indexOf(bookmark) + 1, 0, copy);
  formatting.remove(entry);
  open.remove(depth);
  const within = nodes.lastIndexOf(block) + 1;
  tags.splice(within, 0, copy.tag);
  nodes.splice(within, 0, copy.element);
  open.isReordered = true;
}
