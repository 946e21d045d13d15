// Shows a page's tree through the part of the W3C DOM that the XPath library reads. Each node wraps one of the tree's
// own, so an XPath and a selector see the same page. Names have no namespace, so `//svg` needs no prefix.
import { type AnyNode, type Element, isComment, isTag, isText } from 'domhandler';
import type { Tree } from './tree.js';

const NODE_TYPES = { element: 1, attribute: 2, text: 3, comment: 8, document: 9 };
const [PRECEDING, FOLLOWING] = [2, 4];

export class XPathNode {
  parentNode: XPathNode | null = null;
  ownerElement: XPathNode | null = null;
  firstChild: XPathNode | null = null;
  nextSibling: XPathNode | null = null;
  previousSibling: XPathNode | null = null;
  #attributes: XPathNode[] | undefined;

  constructor(
    readonly nodeType: number,
    readonly nodeName: string,
    /** Rises in document order. An attribute's lies between its element's and the next node's. */
    readonly order: number,
    readonly nodeValue: string | null = null,
    readonly element?: Element,
  ) {}

  get localName(): string | null {
    return this.nodeName.startsWith('#') ? null : this.nodeName;
  }

  get attributes(): { length: number; item(index: number): XPathNode | undefined } {
    this.#attributes ??= Object.entries(this.element?.attribs ?? {}).map(([name, value], at, { length }) => {
      const attribute = new XPathNode(NODE_TYPES.attribute, name, this.order + (at + 1) / (length + 1), value);
      attribute.ownerElement = this;
      return attribute;
    });
    const all = this.#attributes;
    return { length: all.length, item: (index) => all[index] };
  }

  get ownerDocument(): XPathNode | null {
    let root = this.parentNode ?? this.ownerElement;
    while (root?.parentNode) root = root.parentNode;
    return root;
  }

  getAttribute(name: string): string | null {
    return this.element?.attribs[name] ?? null;
  }

  getAttributeNS(_namespace: string | null, name: string): string | null {
    return this.getAttribute(name);
  }

  /** Only `lang()` asks for this. */
  getAttributeNodeNS(_namespace: string | null, name: string): { value: string; nodeValue: string } | null {
    const value = this.getAttribute(name);
    return value === null ? null : { value, nodeValue: value };
  }

  compareDocumentPosition(other: XPathNode): number {
    return other.order < this.order ? PRECEDING : FOLLOWING;
  }
}

export interface XPathDocument {
  root: XPathNode;
  nodeOf: Map<Element, XPathNode>;
}

const documents = new WeakMap<Tree, XPathDocument>();

export function xpathDocument(tree: Tree): XPathDocument {
  const document = documents.get(tree) ?? wrapTree(tree);
  documents.set(tree, document);
  return document;
}

function wrapTree(tree: Tree): XPathDocument {
  const nodeOf = new Map<Element, XPathNode>();
  let order = 0;

  function wrap(source: AnyNode): XPathNode | undefined {
    if (isText(source)) return new XPathNode(NODE_TYPES.text, '#text', order++, source.data);
    if (isComment(source)) return new XPathNode(NODE_TYPES.comment, '#comment', order++, source.data);
    if (!isTag(source)) return undefined;
    const node = new XPathNode(NODE_TYPES.element, source.name, order++, null, source);
    nodeOf.set(source, node);
    return withChildren(node, source.children);
  }

  function withChildren(parent: XPathNode, children: readonly AnyNode[]): XPathNode {
    let last: XPathNode | null = null;
    for (const child of children) {
      const node = wrap(child);
      if (node === undefined) continue;
      node.parentNode = parent;
      node.previousSibling = last;
      if (last) last.nextSibling = node;
      else parent.firstChild = node;
      last = node;
    }
    return parent;
  }

  const root = withChildren(new XPathNode(NODE_TYPES.document, '#document', order++), tree.elements.slice(0, 1));
  return { root, nodeOf };
}
