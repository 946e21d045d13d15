// XPath 1.0, by the `xpath` package. All that reaches into its internals is in this file, and its version is pinned.
import type { Element } from 'domhandler';
import { messageOf } from '../../base/errors.js';
import { Failure } from '../../base/failures.js';
import type { Match } from './page-state.js';
import type { Tree } from './tree.js';
import { type XPathNode, xpathDocument } from './xpath-nodes.js';

interface NodeSet {
  nodes: XPathNode[];
  size: number;
  tree: unknown;
  addArray(nodes: XPathNode[]): void;
  stringForNode(node: XPathNode): string;
}

interface Scalar {
  stringValue(): string;
  numberValue(): number;
  booleanValue(): boolean;
}

interface Library {
  parse(text: string): { expression: object; evaluate(options: object): NodeSet | Scalar };
  XNodeSet: { new (): NodeSet; prototype: NodeSet };
  XNumber: new () => Scalar;
  XBoolean: new () => Scalar;
  PathExpr: { applySteps(steps: unknown[], context: unknown, nodes: XPathNode[]): XPathNode[] };
  FunctionResolver: new () => { getFunction(name: string, namespace: string): unknown };
}

// The cast keeps out the package's own types, which would declare a browser's globals for all of Weir.
const library: Library = (await import('xpath' as string)).default;

// The library finds a set's repeats in quadratic time, and carries repeats from step to step, so that `//div//div//a`
// multiplies them. It also numbers the nodes of `(a | b)[1]` in the order in which they were added.
library.XNodeSet.prototype.addArray = function addInDocumentOrder(this: NodeSet, nodes) {
  this.nodes = [...new Set([...this.nodes, ...nodes])].sort((a, b) => a.order - b.order);
  this.size = this.nodes.length;
  this.tree = null;
};
const { applySteps } = library.PathExpr;
library.PathExpr.applySteps = (steps, context, nodes) =>
  steps.reduce<XPathNode[]>((reached, step) => [...new Set(applySteps([step], context, reached))], nodes);

/** The library would meet these faults only on a page that leads it to that part of the expression. */
function checkNames(part: unknown): void {
  if (typeof part !== 'object' || part === null) return;
  const { functionName, variable, prefix } = part as Record<string, unknown>;
  if (typeof functionName === 'string' && !new library.FunctionResolver().getFunction(functionName, ''))
    throw new Error(`it has no function ${functionName}()`);
  if (typeof variable === 'string') throw new Error(`there is no variable $${variable}`);
  if (typeof prefix === 'string') throw new Error(`a page has no prefixes: write *[name()='${prefix}:…']`);
  for (const inner of Object.values(part)) checkNames(inner);
}

/** Throws an error that says what is wrong with a bad expression. Its context is `scope`, or else the document. */
export function compileXPath(text: string): (tree: Tree, scope: Element | undefined) => Match[] {
  const parsed = library.parse(text);
  checkNames(parsed.expression);

  function evaluate(node: XPathNode): NodeSet | Scalar {
    try {
      return parsed.evaluate({ node, isHtml: true });
    } catch (error) {
      throw new Failure('fatal', `The XPath ${text} failed: ${messageOf(error)}`);
    }
  }

  return (tree, scope) => {
    const { root, nodeOf } = xpathDocument(tree);
    const result = evaluate((scope && nodeOf.get(scope)) ?? root);
    if ('nodes' in result) {
      return result.nodes
        .toSorted((a, b) => a.order - b.order)
        .flatMap((node): Match | Match[] => node.element ?? textMatches(result.stringForNode(node)));
    }
    if (result.constructor === library.XBoolean) return [{ json: result.booleanValue() }];
    if (result.constructor !== library.XNumber) return textMatches(result.stringValue());
    return Number.isFinite(result.numberValue()) ? [{ json: result.numberValue() }] : [];
  };
}

/** `text()` also finds the white space between tags, and a function gives an empty string where it found nothing. */
function textMatches(text: string): Match[] {
  return text.trim() === '' ? [] : [{ text }];
}
