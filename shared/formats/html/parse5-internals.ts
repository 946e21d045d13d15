// All that uses what parse5 marks as internal. package.json pins its version for this file's sake: after an upgrade, run
// `test/formats/html/`.
//
// - Its public `parse` cannot be stopped at a limit on tags or attributes, and some of its steps take time or memory out
//   of all proportion to a page. So its parser is subclassed, and methods of its tokenizer are wrapped.
// - The quick parser needs its tables of SVG and MathML names, in order to give the same tree.
import type { Document, Element, ParentNode, Text } from 'domhandler';
import { foreignContent, Parser, html as standard, Token } from 'parse5';
import { adapter, type Htmlparser2TreeAdapterMap } from 'parse5-htmlparser2-tree-adapter';
import { flatten, leanAdapter, moveChildren } from './lean-adapter.js';
import { counter, MAX_ATTRIBUTES, MAX_TAGS, overLimit } from './limits.js';

/** The members of parse5's tokenizer that the limits need. */
interface TokenizerParts {
  currentToken: Token.TagToken | null;
  currentCharacterToken: Token.CharacterToken | null;
  currentAttr: Token.Attribute;
  _leaveAttrName(): void;
  _callState(codePoint: number): void;
  prepareToken(token: Token.Token): void;
}

/** Flattening copies the text so far, so it is done seldom. This many characters take 32 MB until then. */
const FLATTEN_EVERY = 2 ** 20;

class LeanParser extends Parser<Htmlparser2TreeAdapterMap> {
  override _adoptNodes(donor: ParentNode, recipient: ParentNode): void {
    moveChildren(donor, recipient);
  }

  /**
   * parse5 holds text that lies directly in a table as one token for each word and each space. They are all treated
   * alike, so they are joined to save memory.
   */
  joinPendingText(): void {
    const pending = this.pendingCharacterTokens;
    const model = pending.find(({ type }) => type === Token.TokenType.CHARACTER) ?? pending[0];
    if (model) pending.splice(0, pending.length, { ...model, chars: pending.map(({ chars }) => chars).join('') });
  }
}

/** Throws a `Failure` for a page beyond the limits. */
export function parseWithinLimits(html: string): Document {
  const grown = new Set<Text>();
  const parser = new LeanParser({ treeAdapter: leanAdapter(html.length > FLATTEN_EVERY ? grown : undefined) });
  const tokenizer = parser.tokenizer as unknown as TokenizerParts;
  const { _leaveAttrName, _callState, prepareToken } = tokenizer;
  const countTag = counter(MAX_TAGS, 'tags and comments');
  let read = 0;

  tokenizer.prepareToken = (token) => {
    countTag();
    prepareToken.call(tokenizer, token);
  };
  tokenizer._leaveAttrName = () => {
    if ((tokenizer.currentToken?.attrs.length ?? 0) >= MAX_ATTRIBUTES)
      throw overLimit(MAX_ATTRIBUTES, 'attributes on a tag');
    _leaveAttrName.call(tokenizer);
  };
  if (html.length > FLATTEN_EVERY) {
    tokenizer._callState = (codePoint) => {
      _callState.call(tokenizer, codePoint);
      if (++read % FLATTEN_EVERY > 0) return;
      parser.joinPendingText();
      for (const { data } of grown) flatten(data);
      grown.clear();
      for (const part of [tokenizer.currentToken, tokenizer.currentCharacterToken, tokenizer.currentAttr]) {
        for (const value of Object.values(part ?? {})) if (typeof value === 'string') flatten(value);
      }
    };
  }
  parser.tokenizer.write(html, true);
  return parser.document;
}

function startTag(tagName: string, attributes: Record<string, string>): Token.TagToken {
  return {
    type: Token.TokenType.START_TAG,
    tagName,
    tagID: standard.getTagID(tagName),
    attrs: Object.entries(attributes).map(([name, value]) => ({ name, value })),
    selfClosing: false,
    ackSelfClosing: false,
    location: null,
  };
}

/** Whether a start tag is HTML's, and so ends the SVG or MathML that it stands in. */
export const endsForeignContent = (name: string, attributes: Record<string, string>): boolean =>
  foreignContent.causesExit(startTag(name, attributes));

/** The name of an SVG element in its proper case. */
export const svgName = (name: string): string => foreignContent.SVG_TAG_NAMES_ADJUSTMENT_MAP.get(name) ?? name;

/** An element of SVG or MathML, whose attributes have their proper case and namespaces. */
export function foreignElement(name: string, namespace: standard.NS, attributes: Record<string, string>): Element {
  const token = startTag(name, attributes);
  if (namespace === standard.NS.SVG) foreignContent.adjustTokenSVGAttrs(token);
  else foreignContent.adjustTokenMathMLAttrs(token);
  foreignContent.adjustTokenXMLAttrs(token);
  return adapter.createElement(name, namespace, token.attrs);
}
