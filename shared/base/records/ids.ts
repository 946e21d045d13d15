import { ExactNumber, type JsonValue, textOf } from './json.js';

export function isId(value: JsonValue | undefined): value is string | number | ExactNumber {
  return typeof value === 'number' || value instanceof ExactNumber || (typeof value === 'string' && value !== '');
}

export function wholeNumber(value: JsonValue | undefined): bigint | undefined {
  return isId(value) && /^\d{1,40}$/.test(textOf(value)) ? BigInt(textOf(value)) : undefined;
}

/** By length and then by character, which orders whole numbers of any size and base, ULIDs and the like. */
export function compareIds(a: JsonValue, b: JsonValue): number {
  const [left, right] = [textOf(a), textOf(b)];
  const byValue = typeof a !== 'string' && typeof b !== 'string' ? Number(left) - Number(right) : 0;
  return byValue || left.length - right.length || Number(left > right) - Number(left < right);
}

export const least = (a: bigint, b: bigint): bigint => (a < b ? a : b);
export const greatest = (a: bigint, b: bigint): bigint => (a > b ? a : b);
