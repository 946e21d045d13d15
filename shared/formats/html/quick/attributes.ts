import { decodeHTMLAttribute } from 'entities/decode';
import { MAX_ATTRIBUTES } from '../limits.js';
import { interned, nameReader } from './names.js';
import { lowerAscii } from './tags.js';
import { unsure } from './unsure.js';

export type Attributes = Record<string, string>;

/** Those that passes over a whole page ask of every element. */
export type CommonAttributes = {
  [name in 'class' | 'id' | 'role' | 'style' | 'href' | 'rel' | 'itemprop' | 'hidden' | 'aria-hidden']?:
    | string
    | undefined;
};

const blankCommonAttributes = (): CommonAttributes => ({
  class: undefined,
  id: undefined,
  role: undefined,
  style: undefined,
  href: undefined,
  rel: undefined,
  itemprop: undefined,
  hidden: undefined,
  'aria-hidden': undefined,
});

/** For each length of name, a bit for each letter that a common one starts with. */
const COMMON_INITIALS = new Int32Array(12);
for (const name of Object.keys(blankCommonAttributes())) {
  COMMON_INITIALS[name.length] = (COMMON_INITIALS[name.length] as number) | (1 << (name.charCodeAt(0) & 31));
}

export const SLASH = 47;
export const CLOSE = 62;
const EQUALS = 61;
const DOUBLE_QUOTE = 34;
const SINGLE_QUOTE = 39;

/** Longer names are mostly made up for one site, and would push each other out. */
const LONGEST_KEPT_NAME = 12;
const nameAt = nameReader(
  (name) => (name.length > LONGEST_KEPT_NAME ? lowerAscii(name) : interned(lowerAscii(name))),
  LONGEST_KEPT_NAME,
);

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
  return html.length;
}

function endOfBareValue(html: string, from: number): number {
  for (let at = from; at < html.length; at++) {
    const code = html.charCodeAt(at);
    if (code === CLOSE || isSpace(code)) return at;
  }
  return html.length;
}

/** What `skipAttributes` gives if the page ends within the tag. */
export const UNFINISHED = 0;

/**
 * Goes from the end of a tag's name to just past its `>`, and gives that place, negated if the tag closes itself. It
 * decodes only the attributes that it is given somewhere to put.
 */
function passAttributes(html: string, from: number, all?: Attributes, common?: CommonAttributes): number {
  let at = from;
  for (let count = 0; at < html.length; ) {
    const code = html.charCodeAt(at++);
    if (code === CLOSE) return at;
    if (code === SLASH && html.charCodeAt(at) === CLOSE) return -(at + 1);
    if (code === SLASH || isSpace(code)) continue;

    if (++count >= MAX_ATTRIBUTES) unsure();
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
      if (end < 0) break;
      at = quoted ? end + 1 : end;
    }
    if (all) all[nameAt(html, nameStart, nameEnd)] ??= valueAt(html, start, end);
    else if (common) keepIfCommon(common, commonNameAt(html, nameStart, nameEnd), html, start, end);
  }
  return UNFINISHED;
}

function valueAt(html: string, from: number, to: number): string {
  const value = html.slice(from, to);
  return value.includes('&') ? decodeHTMLAttribute(value) : value;
}

/** Most other names are told from the common ones by their length and first letter, and need not be read. */
function commonNameAt(html: string, from: number, to: number): string {
  const length = to - from;
  if (length >= COMMON_INITIALS.length) return '';
  const mayBeCommon = ((COMMON_INITIALS[length] as number) >> (html.charCodeAt(from) & 31)) & 1;
  return mayBeCommon ? nameAt(html, from, to) : '';
}

/** Each name is spelt out, since a store under a computed name is several times as slow. */
function keepIfCommon(common: CommonAttributes, name: string, html: string, from: number, to: number): void {
  if (name === 'class') common.class ??= valueAt(html, from, to);
  else if (name === 'href') common.href ??= valueAt(html, from, to);
  else if (name === 'id') common.id ??= valueAt(html, from, to);
  else if (name === 'style') common.style ??= valueAt(html, from, to);
  else if (name === 'role') common.role ??= valueAt(html, from, to);
  else if (name === 'rel') common.rel ??= valueAt(html, from, to);
  else if (name === 'itemprop') common.itemprop ??= valueAt(html, from, to);
  else if (name === 'hidden') common.hidden ??= valueAt(html, from, to);
  else if (name === 'aria-hidden') common['aria-hidden'] ??= valueAt(html, from, to);
}

/** The way in which nearly every tag is written. */
const USUAL = /(?:[ \n\t]+[\w:-]+(?:="[^"]*"|='[^']*')?){0,100}[ \n\t]*\/?>/y;

/** The same, with no attribute that could hide the element or give it a role or a style. */
const PLAIN =
  /(?:[ \n\t]+(?!(?:xlink:)?role|style|(?:aria-)?hidden)[\w:-]+(?:="[^"]*"|='[^']*')?){0,100}[ \n\t]*\/?>/iy;

/** As `skipAttributes` for a tag that is `PLAIN`, and 0 for any other. */
export function skipPlainAttributes(html: string, from: number): number {
  if (html.charCodeAt(from) === CLOSE) return from + 1;
  return skipMatch(PLAIN, html, from);
}

function skipMatch(pattern: RegExp, html: string, from: number): number {
  pattern.lastIndex = from;
  if (!pattern.test(html)) return 0;
  const end = pattern.lastIndex;
  return html.charCodeAt(end - 2) === SLASH ? -end : end;
}

/** Gives what `passAttributes` gives, but faster. */
export function skipAttributes(html: string, from: number): number {
  if (html.charCodeAt(from) === CLOSE) return from + 1;
  return skipMatch(USUAL, html, from) || passAttributes(html, from);
}

const NOTHING: object = Object.create(null);

/** Inherits nothing, so any name is safe in it. V8 gives it a shape for each order of names, which keeps it small. */
export const smallAttributes = (): Attributes => Object.create(NOTHING);

/** V8 keeps this as a table. It takes 200 bytes more, but brings no new shapes, which would discard compiled code. */
const quickAttributes = (): Attributes => Object.create(null);

/** Only the tags within this many characters get tables. Those of a whole page at the limits would not fit in memory. */
const TABLES_UNTIL = 2_000_000;

export function readAttributes(html: string, from: number): Attributes {
  const attributes = from < TABLES_UNTIL ? quickAttributes() : smallAttributes();
  passAttributes(html, from, attributes);
  return attributes;
}

export function commonOf(attributes: Attributes): CommonAttributes {
  const common = blankCommonAttributes();
  for (const name of Object.keys(common) as (keyof CommonAttributes)[]) common[name] = attributes[name];
  return common;
}

export function readCommonAttributes(html: string, from: number): CommonAttributes {
  const common = blankCommonAttributes();
  passAttributes(html, from, undefined, common);
  return common;
}
