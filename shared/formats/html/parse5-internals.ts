// All that uses what parse5 marks as internal. package.json pins its version for this file's sake: after an upgrade, run
// `test/formats/html/`.
//
// - Its public `parse` cannot be stopped at a limit on tags or attributes, and some of its steps take time or memory out
//   of all proportion to a page. So its parser is subclassed, and methods of its tokenizer are wrapped.
// - The quick parser needs its tables of SVG names, in order to give the same tree.
import type { Document, ParentNode, Text } from 'domhandler';
import { foreignContent, Parser, Token } from 'parse5';
import type { Htmlparser2TreeAdapterMap } from 'parse5-htmlparser2-tree-adapter';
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

/** Gives an SVG tag and its attributes their proper case and namespaces. False for an HTML tag, which ends the SVG. */
export function adjustSvgTag(token: Token.TagToken): boolean {
  if (foreignContent.causesExit(token)) return false;
  foreignContent.adjustTokenSVGTagName(token);
  foreignContent.adjustTokenSVGAttrs(token);
  foreignContent.adjustTokenXMLAttrs(token);
  return true;
}
