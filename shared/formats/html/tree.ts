// A page's tree, built by the HTML standard's algorithm, so that a selector copied from a browser finds the same here.
import { type ChildNode, type Element, isTag, isText, type ParentNode } from 'domhandler';
import { serialize } from 'parse5';
import { adapter, type Htmlparser2TreeAdapterMap } from 'parse5-htmlparser2-tree-adapter';
import { type Counter, stepCounter } from './limits.js';
import { commonAttributes, isPlain } from './quick/nodes.js';
import type { Selector } from './selector.js';

/** What these hold is code, or is not shown. */
export const UNSHOWN = new Set(['script', 'style', 'noscript', 'template', 'iframe', 'noembed', 'noframes']);

export interface Tree {
  /** All of them in document order, `<html>` first. */
  elements: Element[];
  /** Those of one name, in document order. */
  named(name: string): readonly Element[];
  quirksMode: boolean;
  /** Counts the elements that searches within it go over, since scopes may overlap. */
  step: Counter;
}

export function treeOf(elements: Element[], quirksMode: boolean): Tree {
  let byName: Map<string, Element[]> | undefined;
  const named = (name: string): readonly Element[] => {
    byName ??= groupedByName(elements);
    return byName.get(name) ?? [];
  };
  return { elements, named, quirksMode, step: stepCounter('match its selectors') };
}

function groupedByName(elements: Element[]): Map<string, Element[]> {
  const groups = new Map<string, Element[]>();
  for (let at = 0; at < elements.length; at++) {
    const element = elements[at] as Element;
    const group = groups.get(element.name);
    if (group) group.push(element);
    else groups.set(element.name, [element]);
  }
  return groups;
}

export const titleOf = ({ named }: Tree): Element | undefined =>
  named('title').find(({ namespace }) => !namespace?.endsWith('svg'));

/** Reading past the end of a list would make V8 discard the compiled code. */
export const firstChild = ({ children }: ParentNode): ChildNode | null =>
  children.length > 0 ? (children[0] as ChildNode) : null;

/** The elements below `parent`, in document order. As in a browser, a template's content is not among them. */
export function descendants(parent: ParentNode, found: Element[] = []): Element[] {
  for (let child = firstChild(parent); child; child = child.next) {
    if (!isTag(child)) continue;
    found.push(child);
    descendants(child, found);
  }
  return found;
}

/** As `descendants`, and counts them towards the page's limit on search steps. */
export function within(tree: Tree, element: Element): Element[] {
  const found = descendants(element);
  tree.step(found.length + 1);
  return found;
}

/** The matches in document order, lazily, so that a caller who wants the first pays for no more. */
export function* select(tree: Tree, selector: Selector, scope?: Element): Generator<Element> {
  const { tag } = selector;
  for (const elements of scope
    ? candidates(tree, selector, scope)
    : [tag === undefined ? tree.elements : tree.named(tag)]) {
    // In a generator, `for...of` would allocate an object for each element.
    for (let at = 0; at < elements.length; at++) {
      const element = elements[at] as Element;
      if ((tag === undefined || element.name === tag) && selector.matches(element, scope, tree.quirksMode))
        yield element;
    }
  }
}

function* candidates(tree: Tree, { reach }: Selector, scope: Element): Generator<Element[]> {
  if (reach !== 'inside') yield [scope];
  yield within(tree, scope);
  let siblings = typeof reach === 'number' ? reach : 0;
  for (let node = scope.next; node && siblings > 0; node = node.next) {
    if (!isTag(node)) continue;
    siblings--;
    yield [node];
    yield within(tree, node);
  }
}

/** Like `textContent`, without the scripts and styles inside, with a line feed for a `<br>` and `edge` for other tags. */
export function textOf(element: Element, edge = ''): string {
  let text = '';
  for (let child = firstChild(element); child; child = child.next) {
    if (isText(child)) text += child.data;
    else if (isTag(child) && !UNSHOWN.has(child.name))
      text += child.name === 'br' ? '\n' : edge + textOf(child, edge) + edge;
  }
  return text;
}

export function attributeOf({ attribs }: Element, name: string): string | undefined {
  return attribs[name] ?? attribs[name.toLowerCase()];
}

export function innerHtml(element: Element): string {
  return serialize<Htmlparser2TreeAdapterMap>(element, { treeAdapter: adapter });
}

export function isHidden(element: Element): boolean {
  if (isPlain(element)) return false;
  const { hidden, 'aria-hidden': ariaHidden, style } = commonAttributes(element);
  return hidden !== undefined || ariaHidden === 'true' || (style !== undefined && /display\s*:\s*none/i.test(style));
}
