// Nodes of domhandler's shape that point into the page. Most are never looked at, and so are never decoded.
import type { ChildNode, Document, Element, ParentNode } from 'domhandler';
import { decodeHTML } from 'entities/decode';
import { html as standard } from 'parse5';
import { insertBefore } from '../lean-adapter.js';
import { foreignElement } from '../parse5-internals.js';
import {
  type Attributes,
  type CommonAttributes,
  commonOf,
  readAttributes,
  readCommonAttributes,
} from './attributes.js';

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
  isPlain: boolean;
  #html: string;
  #from: number;
  #to: number;
  #attribs: Attributes | undefined;
  #common: CommonAttributes | undefined;

  constructor(name: string, html: string, from: number, to: number, isPlain: boolean) {
    this.name = name;
    this.isPlain = isPlain;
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
      this.namespace !== standard.NS.HTML && /xlink:/i.test(this.#html.slice(this.#from, this.#to))
        ? commonOf(this.attribs)
        : readCommonAttributes(this.#html, this.#from);
    return this.#common;
  }

  /** The copy shares the decoded attributes, since one tag may be copied into every later paragraph. */
  copy(): LazyElement {
    const copy = new LazyElement(this.name, this.#html, this.#from, this.#to, this.isPlain);
    copy.#attribs = this.attribs;
    copy.#common = this.common;
    return copy;
  }

  adopt(attributes: Attributes): void {
    const { attribs } = this;
    for (const [name, value] of Object.entries(attributes)) attribs[name] ??= value;
    this.#common = commonOf(attribs);
    this.isPlain = false;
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
export function lazyElement(name: string, html = '>', from = 0, to = 1, isPlain = true): Element {
  return new LazyElement(name, html, from, to, isPlain) as unknown as Element;
}

/** The root of a page or of a template's content. It has an element's shape, so that V8 meets no third one. */
export function lazyDocument(): Document {
  const document = new LazyElement('', '>', 0, 1, true);
  document.type = 'root';
  return document as unknown as Document;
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

/** True only if the element has no `role`, `style`, `hidden` or `aria-hidden`, as most have not. It decodes nothing. */
export const isPlain = (element: Element): boolean => asLazy(element).isPlain === true;

export const roleOf = (element: Element): string | undefined =>
  isPlain(element) ? undefined : commonAttributes(element).role;

export const styleOf = (element: Element): string | undefined =>
  isPlain(element) ? undefined : commonAttributes(element).style;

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
