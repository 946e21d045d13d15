import { LosslessNumber, parse, stringify } from 'lossless-json';

/** A number that a JavaScript number would not write back digit for digit. */
export { LosslessNumber as ExactNumber };

export type JsonValue = null | boolean | number | LosslessNumber | string | JsonValue[] | JsonObject;

export interface JsonObject {
  [key: string]: JsonValue;
}

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof LosslessNumber);
}

export function exactNumber(digits: string): number | LosslessNumber {
  const number = Number(digits);
  return String(number) === digits ? number : new LosslessNumber(digits);
}

/** Parses JSON so that every number keeps its digits. */
export function parseJson(text: string): JsonValue {
  return parse(text, null, exactNumber) as JsonValue;
}

export function stringifyJson(value: JsonValue): string {
  return stringify(value) ?? 'null';
}
