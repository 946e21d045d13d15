// JSON whose numbers keep their digits. The native parser is ten times faster than an exact one, so it does all the
// parsing: a number that it would change passes through it as text, in a box.
import { randomBytes } from 'node:crypto';
import { LosslessNumber, stringify } from 'lossless-json';
import type { PartLimit } from '../part-limits.js';

/** A number that a JavaScript number would not write back digit for digit. */
export { LosslessNumber as ExactNumber };

/**
 * Any JSON value. A number that a JavaScript number would change is an `ExactNumber`.
 *
 * @example
 * ```ts
 * import { ExactNumber, type JsonValue } from '@weir-data/weir';
 *
 * const value: JsonValue = { id: new ExactNumber('9007199254740993'), tags: ['new'] };
 * ```
 */
export type JsonValue = null | boolean | number | LosslessNumber | string | JsonValue[] | JsonObject;

/**
 * A JSON object, such as a record.
 *
 * @example
 * ```ts
 * import type { JsonObject } from '@weir-data/weir';
 *
 * const record: JsonObject = { sku: 'A-1', price: 9.5 };
 * ```
 */
export interface JsonObject {
  /** A field, by its name. */
  [key: string]: JsonValue;
}

/** Levels of arrays and objects in one document. */
const MAX_NESTING = 256;

/** A key that no fetched text can hold. */
const BOX = `#${randomBytes(9).toString('base64url')}`;
const BOX_START = `{"${BOX}":"`;

export class NestingError extends RangeError {}

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof LosslessNumber);
}

export function exactNumber(digits: string): number | LosslessNumber {
  const number = Number(digits);
  return String(number) === digits ? number : new LosslessNumber(digits);
}

/**
 * Throws a `SyntaxError`, a `NestingError`, or the failure of the limit on `values`. Of two equal keys in one object, the
 * later stands.
 */
export function parseJson(text: string, values?: PartLimit): JsonValue {
  const inexact = survey(text, values);
  if (inexact.length === 0) return JSON.parse(text);
  try {
    return unbox(JSON.parse(boxed(text, inexact)));
  } catch (error) {
    // The text is not JSON, and the error should be about the text as it came.
    JSON.parse(text);
    throw error;
  }
}

function boxed(text: string, bounds: readonly number[]): string {
  let whole = '';
  let parts: string[] = [];
  for (let at = 0; at < bounds.length; at += 2) {
    parts.push(
      text.slice(at > 0 ? bounds[at - 1] : 0, bounds[at]),
      BOX_START,
      text.slice(bounds[at], bounds[at + 1]),
      '"}',
    );
    // Until they are joined, short strings take many times their length in memory.
    if (parts.length >= 4096) [whole, parts] = [whole + parts.join(''), []];
  }
  return whole + parts.join('') + text.slice(bounds.at(-1));
}

function unbox(value: JsonValue): JsonValue {
  if (Array.isArray(value)) return value.map(unbox);
  if (!isJsonObject(value)) return value;
  const digits = value[BOX];
  if (typeof digits === 'string') return new LosslessNumber(digits);
  for (const key in value) if (typeof value[key] === 'object') value[key] = unbox(value[key]);
  return value;
}

/**
 * As `JSON.stringify`, but an `ExactNumber` keeps all its digits.
 *
 * @example
 * ```ts
 * import { ExactNumber, stringifyJson } from '@weir-data/weir';
 *
 * stringifyJson({ id: new ExactNumber('9007199254740993') }); // {"id":9007199254740993}
 * ```
 */
export function stringifyJson(value: JsonValue): string {
  if (!holdsExact(value)) return JSON.stringify(value) ?? 'null';
  // The library joins many short strings, which V8 keeps apart at several times their length. The copy is one string.
  return Buffer.from(stringify(value) ?? 'null').toString();
}

/** What a hook or a config gave, as it would be written: a date becomes text, a bigint a number, and `undefined` goes. */
export function toJson(value: unknown): JsonValue {
  return parseJson(stringifyJson(value as JsonValue));
}

/** A copy with the nearest JavaScript number for each exact one, for code that compares but never writes. */
export function approximate(value: JsonValue): JsonValue {
  if (value instanceof LosslessNumber) return Number(value.value);
  if (Array.isArray(value)) return value.map(approximate);
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, approximate(inner)]));
}

/** A string as it is, and anything else as JSON. */
export function textOf(value: JsonValue): string {
  return typeof value === 'string' ? value : stringifyJson(value);
}

export function holdsExact(value: unknown): boolean {
  if (typeof value !== 'object') return typeof value === 'bigint';
  if (value === null) return false;
  if (value instanceof LosslessNumber) return true;
  if (Array.isArray(value)) return value.some(holdsExact);
  for (const key in value) if (holdsExact((value as JsonObject)[key])) return true;
  return false;
}

const [QUOTE, BACKSLASH, MINUS, PLUS, DOT, ZERO, NINE] = [0x22, 0x5c, 0x2d, 0x2b, 0x2e, 0x30, 0x39];
const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT, LOWER_E, UPPER_E] = [0x5b, 0x5d, 0x7b, 0x7d, 0x65, 0x45];
const COMMA = 0x2c;
const SAFE_DIGITS = 15;

/**
 * The start and end of each number that would not keep its digits. Refuses deep nesting, and too many values, before
 * memory is spent on them.
 */
function survey(text: string, values: PartLimit | undefined): number[] {
  const inexact: number[] = [];
  let depth = 0;
  // Every value but the outermost follows a comma or an opening bracket.
  let room = values?.most ?? Infinity;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if ((code === COMMA || code === OPEN_ARRAY || code === OPEN_OBJECT) && values && --room < 0)
      throw values.exceeded();
    if (code === QUOTE) at = closingQuote(text, at);
    else if (code === CLOSE_ARRAY || code === CLOSE_OBJECT) depth--;
    else if (code === OPEN_ARRAY || code === OPEN_OBJECT) {
      if (++depth > MAX_NESTING)
        throw new NestingError(`JSON is nested deeper than the limit of ${MAX_NESTING} levels`);
    } else if (code === MINUS || isDigit(code)) {
      const start = at;
      let isDecimal = true;
      for (let next = text.charCodeAt(at + 1); inNumber(next); next = text.charCodeAt(++at + 1))
        isDecimal &&= isDigit(next) || next === DOT;
      if (isDecimal && isSurelyKept(text, start, at + 1)) continue;
      const digits = text.slice(start, at + 1);
      if (String(Number(digits)) !== digits) inexact.push(start, at + 1);
    }
  }
  return inexact;
}

/** Of a number with no exponent. JavaScript changes a short one only if it is `-0`, tiny, or a fraction that ends in 0. */
function isSurelyKept(text: string, start: number, end: number): boolean {
  if (end - start > SAFE_DIGITS) return false;
  if (text.charCodeAt(end - 1) === ZERO)
    for (let at = start; at < end; at++) if (!isDigit(text.charCodeAt(at))) return false;
  const first = text.charCodeAt(start) === MINUS ? start + 1 : start;
  return text.charCodeAt(first) !== ZERO || !text.startsWith('0.000000', first);
}

function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(at - 1 - backslashes) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}

function isDigit(code: number): boolean {
  return code >= ZERO && code <= NINE;
}

function inNumber(code: number): boolean {
  return isDigit(code) || code === DOT || code === LOWER_E || code === UPPER_E || code === PLUS || code === MINUS;
}
