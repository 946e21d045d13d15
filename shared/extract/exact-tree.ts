// The full parser: the HTML standard's whole algorithm, within limits.
import { type ChildNode, isText, type ParentNode } from 'domhandler';
import { Parser } from 'parse5';
import { adapter, type Htmlparser2TreeAdapterMap } from 'parse5-htmlparser2-tree-adapter';
import { Failure } from '../http/failures.js';
import { MAX_ATTRIBUTES, MAX_ELEMENTS, MAX_NESTING } from './limits.js';
import { descendants, type Tree } from './tree.js';

/** The two members of parse5's tokenizer that the limit on attributes needs. */
interface AttributeReader {
  currentToken: { attrs: unknown[] };
  _leaveAttrName(): void;
}

export function exactTree(html: string): Tree {
  let depth = 0;
  let elements = 0;
  const treeAdapter: typeof adapter = {
    ...adapter,
    insertBefore,
    insertTextBefore(parent, text, next) {
      if (next.prev && isText(next.prev)) next.prev.data += text;
      else insertBefore(parent, adapter.createTextNode(text), next);
    },
    onItemPush() {
      if (++depth > MAX_NESTING) throw overLimit(MAX_NESTING, 'levels of nesting');
    },
    onItemPop() {
      depth--;
    },
    createElement(name, namespace, attributes) {
      if (++elements > MAX_ELEMENTS) throw overLimit(MAX_ELEMENTS, 'elements');
      return adapter.createElement(name, namespace, attributes);
    },
  };
  const parser = new Parser<Htmlparser2TreeAdapterMap>({ treeAdapter });
  const tokenizer = parser.tokenizer as unknown as AttributeReader;
  const leaveAttrName = tokenizer._leaveAttrName.bind(tokenizer);
  tokenizer._leaveAttrName = () => {
    if (tokenizer.currentToken.attrs.length >= MAX_ATTRIBUTES) throw overLimit(MAX_ATTRIBUTES, 'attributes on a tag');
    leaveAttrName();
  };
  parser.tokenizer.write(html, true);
  return { elements: descendants(parser.document), quirksMode: parser.document['x-mode'] === 'quirks' };
}

/** Stray content is moved to before its table, which is its parent's last child. The adapter searches from the first. */
function insertBefore(parent: ParentNode, node: ChildNode, next: ChildNode): void {
  parent.children.splice(parent.children.lastIndexOf(next), 0, node);
  Object.assign(node, { parent, prev: next.prev, next });
  if (next.prev) next.prev.next = node;
  next.prev = node;
}

function overLimit(limit: number, what: string): Failure {
  return new Failure('fatal', `The page is over Weir's limit of ${limit.toLocaleString('en')} ${what}.`);
}
