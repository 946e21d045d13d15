// A record's values as text that every database accepts for the column's type, so that no value can fail a load.
/// <reference lib="es2024.string" />
import { hash } from 'node:crypto';
import { splitNumber } from 'lossless-json';
import { ExactNumber, isJsonObject, type JsonValue, stringifyJson } from '../../base/records/json.js';

/** UTF-8 cannot store half of a surrogate pair, and PostgreSQL cannot store NUL. */
const isStorable = (text: string): boolean => text.isWellFormed() && !text.includes('\0');

export const storableText = (text: string): string =>
  isStorable(text) ? text : text.toWellFormed().replaceAll('\0', '\uFFFD');

/** An entry of a PostgreSQL index takes 2,704 bytes. */
const KEY_BYTES = 2_600;
const KEY_PREFIX_CHARS = 400;
export const DIGEST_MARK = '#sha256:';

/** A key that cannot be stored or indexed becomes its start, escaped, and then its digest. So keys stay distinct. */
export function storableKey(key: string): string {
  const isShort = key.length * 3 <= KEY_BYTES || Buffer.byteLength(key) <= KEY_BYTES;
  if (isShort && isStorable(key)) return key;
  return JSON.stringify(key.slice(0, KEY_PREFIX_CHARS)).slice(1, -1) + DIGEST_MARK + hash('sha256', key);
}

export interface Digits {
  /** The number with no exponent. */
  text: string;
  /** How many digits it has before the point, and after it without the zeros at the end. */
  whole: number;
  scale: number;
}

/** Such as a price, in which every digit counts. */
const PLAIN_FRACTION = /^-?[1-9]\d*\.\d*[1-9]$/;

/** Gives nothing for a number that would be longer than `most` digits when written out. */
export function digitsOf(number: string, most: number): Digits | undefined {
  if (number.length <= most && PLAIN_FRACTION.test(number)) {
    const point = number.indexOf('.');
    return { text: number, whole: number[0] === '-' ? point - 1 : point, scale: number.length - point - 1 };
  }
  const { sign, digits, exponent } = splitNumber(number);
  const [whole, scale] = [Math.max(exponent + 1, 0), Math.max(digits.length - 1 - exponent, 0)];
  if (whole + scale > most) return undefined;
  if (number.length <= most && !/e/i.test(number)) return { text: number, whole, scale };
  const all = digits.padStart(exponent < 0 ? scale : 0, '0').padEnd(whole, '0');
  return { text: `${sign}${all.slice(0, whole) || '0'}${scale > 0 ? '.' : ''}${all.slice(whole)}`, whole, scale };
}

const ISO_TIME =
  /^(?!0000)(\d{4})-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])[T ]((?:[01]\d|2[0-3]):[0-5]\d)(?:(:[0-5]\d)(?:[.,](\d{1,6})\d*)?)?(?:Z|([+-](?:0\d|1[0-5]))(?::?([0-5]\d))?)$/i;

/**
 * An ISO 8601 time with a zone, cut to microseconds, or nothing for any other text. It is moved to UTC, since DuckDB's
 * appender passes over an offset.
 */
export function timestampOf(text: string): string | undefined {
  const match = ISO_TIME.exec(text);
  if (match === null) return undefined;
  const [, year, month, day, time, seconds = ':00', fraction = '0', hours = '+00', minutes = '00'] = match;
  if (Number(day) > 28 && Number(day) > new Date(Date.UTC(Number(year), Number(month), 0)).getUTCDate())
    return undefined;
  const local = `${year}-${month}-${day}T${time}${seconds}`;
  if (hours === '+00' && minutes === '00') return `${local}.${fraction}Z`;
  const utc = new Date(`${local}${hours}:${minutes}`).toISOString();
  return /^(?!0000)\d{4}/.test(utc) ? `${utc.slice(0, 19)}.${fraction}Z` : undefined;
}

/** Matches all JSON text that `jsonb` would refuse, and a little more. */
const ODD_JSON = /\\u(?:0000|d[89a-f])|\d[eE][+-]?\d{4}|(?<!\d)\d{4000}/;

function storableValue(value: JsonValue): JsonValue {
  if (typeof value === 'string') return storableText(value);
  if (value instanceof ExactNumber) return ODD_JSON.test(value.value) ? value.value : value;
  if (Array.isArray(value)) return value.map(storableValue);
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, inner]) => [storableText(name), storableValue(inner)]));
}

/** The JSON text with its strings made storable, and with any number of thousands of digits as a string. */
export function storableJson(value: JsonValue, text: string): string {
  return ODD_JSON.test(text) ? stringifyJson(storableValue(value)) : text;
}
