// How parse5 builds a tree here: within the limits, and with none of the stock adapter's steps that grow with the page.
import { type ChildNode, Element, isText, type ParentNode, type Text } from 'domhandler';
import { html as standard, type Token } from 'parse5';
import { adapter } from 'parse5-htmlparser2-tree-adapter';
import { counter, MAX_ELEMENTS, MAX_NESTING, stepCounter } from './limits.js';
import { smallAttributes } from './quick/attributes.js';

/**
 * parse5 adds one character at a time, and V8 keeps such a string as a chain of 32 bytes a link until something reads
 * it through, as any regular expression does.
 */
export function flatten(text: string): string {
  /^/.test(text);
  return text;
}

/** Copying an attribute costs about as much as this many looks at an element. */
const STEPS_AN_ATTRIBUTE = 20;

/** Text nodes that are added to are put in `grown`. */
export function leanAdapter(grown: Set<Text> | undefined): typeof adapter {
  const nest = counter(MAX_NESTING, 'levels of nesting');
  const countElement = counter(MAX_ELEMENTS, 'elements');
  // A misplaced tag makes parse5 search the open elements, and an unclosed one is copied into each later block.
  const step = stepCounter('parse it');
  function extend(node: ChildNode | null | undefined, text: string): boolean {
    if (!node || !isText(node)) return false;
    node.data += flatten(text);
    grown?.add(node);
    return true;
  }
  return {
    ...adapter,
    insertBefore,
    detachNode,
    adoptAttributes,
    onItemPush: () => nest(1),
    onItemPop: () => nest(-1),
    getNamespaceURI(element) {
      step();
      return adapter.getNamespaceURI(element);
    },
    getAttrList(element) {
      const attributes = adapter.getAttrList(element);
      step(STEPS_AN_ATTRIBUTE * attributes.length);
      return attributes;
    },
    createCommentNode: (data) => adapter.createCommentNode(flatten(data)),
    insertText(parent, text) {
      if (!extend(parent.children.at(-1), text)) adapter.insertText(parent, flatten(text));
    },
    insertTextBefore(parent, text, next) {
      if (!extend(next.prev, text)) insertBefore(parent, adapter.createTextNode(flatten(text)), next);
    },
    createElement(name, namespace, attributes) {
      countElement();
      step(STEPS_AN_ATTRIBUTE * attributes.length);
      if (namespace !== standard.NS.HTML && attributes.some((attribute) => attribute.namespace)) {
        for (const { value } of attributes) flatten(value);
        return adapter.createElement(name, namespace, attributes);
      }
      // The stock adapter adds two more tables, for the namespaces that these attributes do not have.
      const element = new Element(flatten(name), smallAttributes(), []);
      element.namespace = namespace;
      adoptAttributes(element, attributes);
      return element;
    },
  };
}

function adoptAttributes({ attribs }: Element, attributes: Token.Attribute[]): void {
  for (const { name, value } of attributes) attribs[name] ??= flatten(value);
}

/**
 * Stray content goes before its table, which is its parent's last child. So this searches from the end, where the stock
 * adapter searches from the start.
 */
export function insertBefore(parent: ParentNode, node: ChildNode, next: ChildNode): void {
  parent.children.splice(parent.children.lastIndexOf(next), 0, node);
  Object.assign(node, { parent, prev: next.prev, next });
  if (next.prev) next.prev.next = node;
  next.prev = node;
}

export function detachNode(node: ChildNode): void {
  const { parent, prev, next } = node;
  parent?.children.splice(parent.children.lastIndexOf(node), 1);
  if (prev) prev.next = next;
  if (next) next.prev = prev;
  node.parent = node.prev = node.next = null;
}

/** Moves all children at once. parse5 removes them one by one from the front, which takes quadratic time. */
export function moveChildren(donor: ParentNode, recipient: ParentNode): void {
  for (const child of donor.children.splice(0)) {
    child.prev = child.next = null;
    adapter.appendChild(recipient, child);
  }
}
