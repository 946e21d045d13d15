// Nodes of domhandler's shape that point into the page. Most are never looked at, and so are never decoded.
import type { ChildNode, Element, ParentNode } from 'domhandler';
import { decodeHTML } from 'entities/decode';
import { html as standard } from 'parse5';
import { insertBefore } from '../lean-adapter.js';
import { foreignElement } from '../parse5-internals.js';
import { type Attributes, type CommonAttributes, readAttributes, readCommonAttributes } from './attributes.js';

export function decodeReferences(text: string): string {
  return text.includes('&') ? decodeHTML(text) : text;
}

const NO_ATTRIBUTES = readCommonAttributes('>', 0);
/** Shared, so `append` replaces it. Cut from a list of objects, it is to V8 of the same kind as every other such list. */
const NO_CHILDREN: object[] = [{}].slice(1);

class LazyElement {
  type = 'tag';
  namespace = standard.NS.HTML;
  parent = null;
  prev = null;
  next = null;
  children = NO_CHILDREN;
  name: string;
  #html: string;
  #from: number;
  #to: number;
  #attribs: Attributes | undefined;
  #common: CommonAttributes | undefined;

  constructor(name: string, html: string, from: number, to: number) {
    this.name = name;
    this.#html = html;
    this.#from = from;
    this.#to = to;
    if (to === from + 1) this.#common = NO_ATTRIBUTES;
  }

  get attribs(): Attributes {
    this.#attribs ??= this.#asForeign()?.attribs ?? readAttributes(this.#html, this.#from);
    return this.#attribs;
  }

  get attributes(): { name: string; value: string }[] {
    return this.#asForeign()?.attributes ?? Object.entries(this.attribs).map(([name, value]) => ({ name, value }));
  }

  get common(): CommonAttributes {
    // In SVG and MathML, `xlink:href` is `href`.
    this.#common ??=
      this.namespace !== standard.NS.HTML && this.mayHave(/xlink:/i)
        ? this.attribs
        : readCommonAttributes(this.#html, this.#from);
    return this.#common;
  }

  mayHave(names: RegExp): boolean {
    if (this.#attribs !== undefined || (this.#common !== undefined && this.#common !== NO_ATTRIBUTES)) return true;
    return this.#to > this.#from + 1 && names.test(this.#html.slice(this.#from, this.#to));
  }

  /** The copy shares the decoded attributes, since one tag may be copied into every later paragraph. */
  copy(): LazyElement {
    const copy = new LazyElement(this.name, this.#html, this.#from, this.#to);
    copy.#attribs = this.attribs;
    copy.#common = this.common;
    return copy;
  }

  adopt(attributes: Attributes): void {
    const { attribs } = this;
    for (const [name, value] of Object.entries(attributes)) attribs[name] ??= value;
    this.#common = attribs;
  }

  #asForeign(): Element | undefined {
    if (this.namespace === standard.NS.HTML) return undefined;
    return foreignElement(this.name, this.namespace, readAttributes(this.#html, this.#from));
  }
}

/** A text or a comment. With one class for both, V8 has fewer shapes of node to tell apart. */
class LazyData {
  type: 'text' | 'comment';
  parent = null;
  prev = null;
  next = null;
  #text: string;
  #encoded: boolean;

  constructor(type: 'text' | 'comment', text: string, encoded: boolean) {
    this.type = type;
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

const asLazy = (element: Element): LazyElement => element as unknown as LazyElement;

/** Its attributes and the tag's `>` lie between `from` and `to` in `html`. An element that the page only implied has none. */
export function lazyElement(name: string, html = '>', from = 0, to = 1): Element {
  return new LazyElement(name, html, from, to) as unknown as Element;
}

/** An empty element with the same name and attributes. */
export const copyOf = (element: Element): Element => asLazy(element).copy() as unknown as Element;

/** Gives an element those of the other's attributes that it lacks. */
export const adoptAttributes = (element: Element, other: Element): void => asLazy(element).adopt(other.attribs);

/**
 * What `attribs` has under these few names, for an element of either parser. It decodes no other attribute, and gives
 * objects of one shape, which V8 reads far sooner. So a pass over every element asks this.
 */
export function commonAttributes(element: Element): Readonly<CommonAttributes> {
  return element instanceof LazyElement ? element.common : element.attribs;
}

/** False only if the element has no attribute whose name fits `names`, which must ignore case. It decodes nothing. */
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

/** The recipient has none yet. */
export function moveChildren(donor: ParentNode, recipient: ParentNode): void {
  recipient.children = donor.children;
  donor.children = NO_CHILDREN as ChildNode[];
  for (const child of recipient.children) child.parent = recipient;
}

/** `encoded` says that its character references are still to be decoded. */
export function appendText(parent: ParentNode, text: string, encoded: boolean): void {
  if (text === '') return;
  const { children } = parent;
  const last = children.length > 0 ? children[children.length - 1] : undefined;
  if (last?.type === 'text') last.data += encoded ? decodeReferences(text) : text;
  else append(parent, new LazyData('text', text, encoded) as unknown as ChildNode);
}

export function insertTextBefore(next: ChildNode, text: string): void {
  if (next.prev?.type === 'text') next.prev.data += text;
  else insertBefore(next.parent as ParentNode, new LazyData('text', text, false) as unknown as ChildNode, next);
}

export function appendComment(parent: ParentNode, text: string): void {
  append(parent, new LazyData('comment', text, false) as unknown as ChildNode);
}
