// What the writer is given: the nodes of a tree that count as content. `choose.ts` decides which those are.
import { type ChildNode, type Element, isTag } from 'domhandler';
import type { Counter } from '../html/limits.js';
import { commonAttributes } from '../html/quick/nodes.js';
import { descendants, firstChild, textOf } from '../html/tree.js';

export interface Content {
  /** Written in this order, even those that `omits` would leave out. */
  roots: Element[];
  /** Whether an element is left out, with all that it holds. */
  omits(element: Element): boolean;
  /** Placeholders that a streamed part replaces. They are the only texts that are left out by themselves. */
  replaced: ReadonlySet<ChildNode>;
  /** Elements whose place is taken by the children of another, such as the slot for a part that is streamed in later. */
  standIns: ReadonlyMap<Element, Element>;
  /** Counts visits to nodes, so that a page which has the same nodes searched over and over is refused. */
  step: Counter;
}

/** The same page with other parts chosen. A spread would give each a shape of its own, which is slower to read. */
export function chosen({ replaced, standIns, step }: Content, roots: Element[], omits: Content['omits']): Content {
  return { roots, omits, replaced, standIns, step };
}

/** What a visitor returns: `false` to skip the element's children, or a function to call after them. */
export type Visit = boolean | (() => void);

/** Visits the content below `root` in document order, without recursion. */
export function walk(content: Content, root: Element, visit: (node: ChildNode) => Visit): void {
  const { omits, replaced, standIns, step } = content;
  /** For each open element, the node after it and what its visitor returned. */
  const nexts: (ChildNode | null)[] = [];
  const leaves: Visit[] = [];
  let node = firstChild(root);
  while (node !== null || nexts.length > 0) {
    if (node === null) {
      const leave = leaves.pop();
      if (typeof leave === 'function') leave();
      node = nexts.pop() as ChildNode | null;
      continue;
    }
    step();
    if (!isTag(node)) {
      if (replaced.size === 0 || !replaced.has(node)) visit(node);
      node = node.next;
      continue;
    }
    const standIn = standIns.size > 0 ? standIns.get(node) : undefined;
    const leave = standIn !== undefined || (!omits(node) && visit(node));
    if (leave) {
      nexts.push(node.next);
      leaves.push(leave);
      node = firstChild(standIn ?? node);
    } else node = node.next;
  }
}

/** All elements below one, content or not. */
export function elementsIn(element: Element, step: Counter): Element[] {
  const found = descendants(element);
  step(found.length);
  return found;
}

const CHARS_A_STEP = 16;

/** All text below an element, content or not, and trimmed. */
export function textIn(element: Element, step: Counter): string {
  elementsIn(element, step);
  const text = textOf(element);
  step(text.length / CHARS_A_STEP);
  return text.trim();
}

export function nextElement({ next }: ChildNode): Element | undefined {
  let node = next;
  while (node && !isTag(node)) node = node.next;
  return node ?? undefined;
}

export const parentElement = ({ parent }: ChildNode): Element | undefined =>
  parent && isTag(parent) ? parent : undefined;

export function hasClass(element: Element, pattern: RegExp): boolean {
  const names = commonAttributes(element).class;
  return names !== undefined && pattern.test(names);
}
