// Nodes of domhandler's shape that point into the page. Most are never looked at, and so are never decoded.
import type { ChildNode, Element, ParentNode } from 'domhandler';
import { decodeHTML } from 'entities/decode';
import { html as standard } from 'parse5';
import { type Attributes, readAttributes } from './attributes.js';

export function decodeReferences(text: string): string {
  return text.includes('&') ? decodeHTML(text) : text;
}

class LazyElement {
  type = 'tag';
  namespace = standard.NS.HTML;
  parent = null;
  prev = null;
  next = null;
  children = [];
  name: string;
  #html: string;
  #from: number;
  #to: number;
  #attribs: Attributes | undefined;

  constructor(name: string, html: string, from: number, to: number) {
    this.name = name;
    this.#html = html;
    this.#from = from;
    this.#to = to;
  }

  get attribs(): Attributes {
    this.#attribs ??= readAttributes(this.#html, this.#from);
    return this.#attribs;
  }

  mayHave(names: RegExp): boolean {
    if (this.#attribs !== undefined) return true;
    return this.#to > this.#from + 1 && names.test(this.#html.slice(this.#from, this.#to));
  }

  get attributes(): { name: string; value: string }[] {
    return Object.entries(this.attribs).map(([name, value]) => ({ name, value }));
  }
}

class LazyText {
  type = 'text';
  parent = null;
  prev = null;
  next = null;
  #text: string;
  #encoded: boolean;

  constructor(text: string, encoded: boolean) {
    this.#text = text;
    this.#encoded = encoded;
  }

  get data(): string {
    if (this.#encoded) this.data = decodeReferences(this.#text);
    return this.#text;
  }

  set data(text: string) {
    this.#text = text;
    this.#encoded = false;
  }
}

/** Its attributes and the tag's `>` lie between `from` and `to` in `html`. An element that the page only implied has none. */
export function lazyElement(name: string, html = '>', from = 0, to = 1): Element {
  return new LazyElement(name, html, from, to) as unknown as Element;
}

/**
 * False only if the element has no attribute whose name fits `names`, which must ignore case. It decodes nothing, so a
 * pass over every element asks this before it reads `attribs`.
 */
export function mayHaveAttribute(element: Element, names: RegExp): boolean {
  return !(element instanceof LazyElement) || element.mayHave(names);
}

export function append(parent: ParentNode, node: ChildNode): void {
  const { children } = parent;
  node.parent = parent;
  if (children.length === 0) {
    // Most elements have one child or two, and a push would make room for seventeen.
    parent.children = [node];
    return;
  }
  const last = children[children.length - 1] as ChildNode;
  last.next = node;
  node.prev = last;
  if (children.length === 1) parent.children = [last, node];
  else children.push(node);
}

/** `encoded` says that its character references are still to be decoded. */
export function appendText(parent: ParentNode, text: string, encoded: boolean): void {
  if (text === '') return;
  const last = parent.children.at(-1);
  if (last?.type === 'text') last.data += encoded ? decodeReferences(text) : text;
  else append(parent, new LazyText(text, encoded) as unknown as ChildNode);
}
