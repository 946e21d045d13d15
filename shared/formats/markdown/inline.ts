// Gathers the text of one paragraph, heading or cell, and spells it. A mark opens only when text comes, and opens again
// in each later block, so none is empty, starts or ends with a space, or crosses a block's edge.
import type { Counter } from '../html/limits.js';
import { codeSpan, escapeBareUrls, escapeText } from './escape.js';

export interface Mark {
  open: string;
  close: string;
  /** For emphasis: the HTML element that is written where a parser would take the delimiters for text. */
  tag?: string;
}

export const STRONG: Mark = { open: '**', close: '**', tag: 'strong' };
export const EMPHASIS: Mark = { open: '*', close: '*', tag: 'em' };
export const DELETED: Mark = { open: '~~', close: '~~', tag: 'del' };

/** More marks than this around one word add nothing that a reader could tell apart. */
const MAX_MARKS = 8;

interface Token {
  kind: 'text' | 'code' | 'markup' | 'open' | 'close';
  text: string;
}

/** One stretch of text under a mark. `from` and `to` are the indexes of its opening and closing tokens. */
interface Span {
  mark: Mark;
  from: number;
  to: number;
  isInStars: boolean;
}

const UNCOLLAPSED = /[\t\n\f\r]| {2}/;
const collapsed = (text: string): string => (UNCOLLAPSED.test(text) ? text.replace(/[\t\n\f\r ]+/g, ' ') : text);

const isLink = (mark: Mark): boolean => mark.open === '[';
const isStars = (mark: Mark): boolean => mark === STRONG || mark === EMPHASIS;

export class Inline {
  /** How many code elements are open. */
  codeDepth = 0;
  #marks: Mark[] = [];
  #tokens: Token[] = [];
  #open: Span[] = [];
  #emphases: Span[] = [];
  /**
   * The white space to write before the next text. A space inside code is marked, so that it does not split the code
   * span.
   */
  #gap: '' | 'code space' | ' ' | '\n' = '';
  readonly #countChars: Counter;

  constructor(countChars: Counter) {
    this.#countChars = countChars;
  }

  get isEmpty(): boolean {
    return this.#tokens.length === 0;
  }

  /** Applies a mark until the function that it returns is called. */
  mark(mark: Mark): () => void {
    const marks = this.#marks;
    const isRepeat = marks.includes(mark) || (isLink(mark) && marks.some(isLink));
    if (isRepeat || marks.length >= MAX_MARKS) return () => {};
    marks.push(mark);
    return () => marks.pop();
  }

  /** White space collapses as in a browser. */
  text(raw: string): void {
    const text = raw.trim();
    const isPadded = text.length < raw.length;
    if (isPadded && (text === '' || raw.charCodeAt(0) !== text.charCodeAt(0))) this.space();
    if (text === '') return;
    this.#add(this.codeDepth > 0 ? 'code' : 'text', collapsed(text));
    if (isPadded && raw.charCodeAt(raw.length - 1) !== text.charCodeAt(text.length - 1)) this.space();
  }

  /** Markdown that is already escaped. */
  markup(text: string): void {
    this.#add('markup', text);
  }

  space(): void {
    if (this.#gap === '' || this.#gap === 'code space') {
      this.#gap = this.codeDepth > 0 && this.#tokens.at(-1)?.kind === 'code' ? 'code space' : ' ';
    }
  }

  /** Returns whether this is the second break in a row, which leaves an empty line. */
  lineBreak(): boolean {
    const isSecond = this.#gap === '\n';
    this.#gap = '\n';
    return isSecond;
  }

  /** Gives the gathered text, with a line feed for each break, and empties the buffer. The open marks stay open. */
  take(): string {
    this.#gap = '';
    if (this.isEmpty) return '';
    this.#closeTo(0);
    const tokens = this.#tokens;
    spell(tokens);
    for (const span of this.#emphases) if (!canDelimit(span, tokens)) spellAsHtml(span, tokens);
    this.#tokens = [];
    this.#emphases.length = 0;
    return tokens.length === 1 ? (tokens[0] as Token).text : tokens.map(({ text }) => text).join('');
  }

  #add(kind: Token['kind'], text: string): void {
    const marks = this.#marks;
    const open = this.#open;
    let kept = 0;
    while (kept < open.length && open[kept]?.mark === marks[kept]) kept++;
    const isSameRun = kept === open.length && kept === marks.length;
    this.#closeTo(kept);
    if (this.#gap && !this.isEmpty) {
      const inCode = this.#gap === 'code space' && kind === 'code' && isSameRun;
      this.#push(inCode ? 'code' : 'text', this.#gap === '\n' ? '\n' : ' ');
    }
    this.#gap = '';
    for (; kept < marks.length; kept++) {
      const mark = marks[kept] as Mark;
      const span = { mark, from: this.#tokens.length, to: 0, isInStars: open.some((outer) => isStars(outer.mark)) };
      open.push(span);
      if (mark.tag) this.#emphases.push(span);
      this.#push('open', mark.open);
    }
    this.#push(kind, text);
  }

  #closeTo(depth: number): void {
    while (this.#open.length > depth) {
      const span = this.#open.pop() as Span;
      span.to = this.#tokens.length;
      this.#push('close', span.mark.close);
    }
  }

  #push(kind: Token['kind'], text: string): void {
    this.#countChars(text.length);
    const last = this.#tokens.at(-1);
    if (last?.kind === kind && (kind === 'text' || kind === 'code')) last.text += text;
    else this.#tokens.push({ kind, text });
  }
}

function spell(tokens: Token[]): void {
  let isInLink = false;
  for (let at = 0; at < tokens.length; at++) {
    const token = tokens[at] as Token;
    const { kind, text } = token;
    if (kind === 'open') isInLink ||= text === '[';
    else if (kind === 'close') isInLink &&= text[0] !== ']';
    else if (kind === 'text') {
      const escaped = isInLink ? escapeText(text) : escapeBareUrls(escapeText(text), touchesMarkup(tokens, at));
      const next = tokens[at + 1];
      const wouldBeImage = next?.kind === 'open' && next.text === '[' && text.endsWith('!');
      token.text = wouldBeImage ? `${escaped.slice(0, -1)}\\!` : escaped;
    } else if (kind === 'code') {
      // Even in a code span, `]:` can turn a link into a definition, and parsers disagree on `\|` in a table.
      const isUnsafe = (isInLink && text.includes(']:')) || text.includes('\\|');
      token.text = isUnsafe ? `<code>${escapeBareUrls(escapeText(text), false)}</code>` : codeSpan(text);
    }
  }
}

/**
 * Whether markup follows the token with no space between. Marks that close before a space do not count, since a bare
 * URL ends before them.
 */
function touchesMarkup(tokens: Token[], at: number): boolean {
  let next = at + 1;
  while (tokens[next]?.kind === 'close') next++;
  const token = tokens[next];
  return token !== undefined && !(token.kind === 'text' && classOf(token.text[0]) === 'space');
}

/** Parsers disagree on whether a symbol outside ASCII is punctuation, so it counts as neither that nor a letter. */
function classOf(char: string | undefined): 'space' | 'punctuation' | 'letter' | 'symbol' {
  if (char === undefined || char === ' ' || char === '\n') return 'space';
  if (/[\p{L}\p{N}\p{M}]/u.test(char)) return 'letter';
  return /[!-~\p{P}]/u.test(char) ? 'punctuation' : 'symbol';
}

/**
 * Whether a parser would read the span's `*` or `~` as emphasis. This follows CommonMark's flanking rules, and is
 * stricter where two delimiters meet.
 */
function canDelimit({ mark, from, to, isInStars }: Span, tokens: Token[]): boolean {
  const previous = tokens[from - 1];
  const [before, first] = [classOf(previous?.text.at(-1)), classOf(tokens[from + 1]?.text[0])];
  const [last, after] = [classOf(tokens[to - 1]?.text.at(-1)), classOf(tokens[to + 1]?.text[0])];
  const isEdge = (side: string): boolean => side === 'space' || side === 'punctuation';
  if (!(first === 'letter' || isEdge(before)) || !(last === 'letter' || isEdge(after))) return false;
  // A delimiter joins one of its own kind that it touches.
  if (previous && previous.kind !== 'text' && previous.text.at(-1) === mark.open[0]) return previous.kind === 'open';
  if (previous?.text.at(-1) === mark.open[0]) return false;
  // Within other stars, an opening delimiter must not be able to close those.
  return !(isStars(mark) && isInStars) || before === 'space' || (before === 'punctuation' && first === 'letter');
}

function spellAsHtml({ mark, from, to }: Span, tokens: Token[]): void {
  (tokens[from] as Token).text = `<${mark.tag}>`;
  (tokens[to] as Token).text = `</${mark.tag}>`;
}
