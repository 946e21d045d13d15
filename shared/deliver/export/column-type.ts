// The narrowest type that holds every value of a column without changing any.
import { splitNumber } from 'lossless-json';
import { ExactNumber, type JsonValue } from '../../base/records/json.js';

export type ScalarType =
  { kind: 'boolean' | 'integer' | 'double' | 'text' | 'time' } | { kind: 'decimal'; scale: number };

/** `mixed` holds scalars that no one type fits, and `json` holds objects, or lists that `list` does not fit. */
export type ColumnType = ScalarType | { kind: 'list'; of: ScalarType } | { kind: 'mixed' | 'json' };

export const DECIMAL_DIGITS = 38;

/** What has been seen in a column so far. */
export interface Seen {
  kinds: Set<'boolean' | 'number' | 'text' | 'list' | 'json'>;
  allInt64: boolean;
  allDouble: boolean;
  /** The most digits before, and after, the decimal point. */
  whole: number;
  scale: number;
  items?: Seen;
}

export function nothingSeen(): Seen {
  return { kinds: new Set(), allInt64: true, allDouble: true, whole: 0, scale: 0 };
}

export function isInt64(digits: string): boolean {
  return /^-?\d{1,19}$/.test(digits) && BigInt.asIntN(64, BigInt(digits)) === BigInt(digits);
}

/** Whether the nearest double prints as the same number. */
export function isDouble(number: number | ExactNumber): boolean {
  if (typeof number === 'number') return true;
  const nearest = Number(number.value);
  if (!Number.isFinite(nearest)) return false;
  const [exact, printed] = [splitNumber(number.value), splitNumber(String(nearest))];
  return exact.digits === printed.digits && exact.exponent === printed.exponent;
}

/** The number times ten to the `scale`, which must make it whole. */
export function scaled(number: string, scale: number): bigint {
  const { sign, digits, exponent } = splitNumber(number);
  return BigInt(sign + digits.padEnd(exponent + 1 + scale, '0'));
}

function seeNumber(seen: Seen, number: number | ExactNumber): void {
  seen.kinds.add('number');
  const text = String(number);
  if (Number.isSafeInteger(number)) {
    seen.whole = Math.max(seen.whole, text.length);
    return;
  }
  const { digits, exponent } = splitNumber(text);
  seen.allInt64 &&= isInt64(text);
  seen.allDouble &&= isDouble(number);
  seen.whole = Math.max(seen.whole, exponent + 1);
  seen.scale = Math.max(seen.scale, digits.length - 1 - exponent);
}

export function see(seen: Seen, value: JsonValue, isItem = false): void {
  if (value === null) return;
  if (typeof value === 'string') seen.kinds.add('text');
  else if (typeof value === 'boolean') seen.kinds.add('boolean');
  else if (typeof value === 'number' || value instanceof ExactNumber) seeNumber(seen, value);
  else if (isItem || !Array.isArray(value)) seen.kinds.add('json');
  else {
    seen.kinds.add('list');
    seen.items ??= nothingSeen();
    for (const item of value) see(seen.items, item, true);
  }
}

function scalarType({ kinds, allInt64, allDouble, whole, scale }: Seen): ScalarType | undefined {
  const [kind = 'text'] = kinds;
  if (kinds.size > 1 || kind === 'list' || kind === 'json') return undefined;
  if (kind !== 'number') return { kind };
  if (allInt64) return { kind: 'integer' };
  if (allDouble) return { kind: 'double' };
  return whole + scale <= DECIMAL_DIGITS ? { kind: 'decimal', scale } : undefined;
}

export function typeOf(seen: Seen): ColumnType {
  const of = seen.items && seen.kinds.size === 1 && scalarType(seen.items);
  if (of) return { kind: 'list', of };
  return scalarType(seen) ?? { kind: seen.kinds.has('list') || seen.kinds.has('json') ? 'json' : 'mixed' };
}
