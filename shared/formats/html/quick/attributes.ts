import { decodeHTMLAttribute } from 'entities/decode';
import { MAX_ATTRIBUTES } from '../limits.js';
import { nameReader } from './names.js';
import { lowerAscii } from './tags.js';
import { unsure } from './unsure.js';

export type Attributes = Record<string, string>;

export const SLASH = 47;
export const CLOSE = 62;
const EQUALS = 61;
const DOUBLE_QUOTE = 34;
const SINGLE_QUOTE = 39;

const nameAt = nameReader(lowerAscii);

/** Carriage returns are gone before the page is scanned. */
function isSpace(code: number): boolean {
  return code === 32 || code === 10 || code === 9 || code === 12;
}

export function skipSpace(html: string, from: number): number {
  let at = from;
  while (at < html.length && isSpace(html.charCodeAt(at))) at++;
  return at;
}

/** Where a tag's name ends, or an attribute's, which `stop` ends too. */
export function endOfName(html: string, from: number, stop = SLASH): number {
  for (let at = from; at < html.length; at++) {
    const code = html.charCodeAt(at);
    if (code <= CLOSE && (code === CLOSE || code === SLASH || code === stop || isSpace(code))) return at;
  }
  return unsure();
}

function endOfBareValue(html: string, from: number): number {
  for (let at = from; at < html.length; at++) {
    const code = html.charCodeAt(at);
    if (code === CLOSE || isSpace(code)) return at;
  }
  return unsure();
}

/**
 * Goes from the end of a tag's name to just past its `>`, and gives that place, negated if the tag closes itself. It
 * decodes the attributes only if it is given somewhere to put them.
 */
function passAttributes(html: string, from: number, into?: Attributes): number {
  let at = from;
  for (let count = 0; at < html.length && count < MAX_ATTRIBUTES; ) {
    const code = html.charCodeAt(at++);
    if (code === CLOSE) return at;
    if (code === SLASH && html.charCodeAt(at) === CLOSE) return -(at + 1);
    if (code === SLASH || isSpace(code)) continue;

    count++;
    const nameStart = at - 1;
    const nameEnd = endOfName(html, at, EQUALS);
    at = skipSpace(html, nameEnd);
    let start = at;
    let end = at;
    if (html.charCodeAt(at) === EQUALS) {
      start = skipSpace(html, at + 1);
      const quote = html.charCodeAt(start);
      const quoted = quote === DOUBLE_QUOTE || quote === SINGLE_QUOTE;
      end = quoted ? html.indexOf(quote === DOUBLE_QUOTE ? '"' : "'", ++start) : endOfBareValue(html, start);
      if (end < 0) unsure();
      at = quoted ? end + 1 : end;
    }
    if (into) {
      const value = html.slice(start, end);
      into[nameAt(html, nameStart, nameEnd)] ??= value.includes('&') ? decodeHTMLAttribute(value) : value;
    }
  }
  return unsure();
}

/** The plain way in which nearly every tag is written. */
const USUAL = /(?: [\w:-]+="[^"]*"){0,100}>/y;

/** Gives what `passAttributes` gives, but faster. */
export function skipAttributes(html: string, from: number): number {
  if (html.charCodeAt(from) === CLOSE) return from + 1;
  USUAL.lastIndex = from;
  return USUAL.test(html) ? USUAL.lastIndex : passAttributes(html, from);
}

/** Inherits nothing, so any name is safe in it, and V8 keeps it in a faster form than `Object.create(null)`. */
const BLANK: object = Object.create(null);

export const blankAttributes = (): Attributes => Object.create(BLANK);

export function readAttributes(html: string, from: number): Attributes {
  const attributes = blankAttributes();
  passAttributes(html, from, attributes);
  return attributes;
}
