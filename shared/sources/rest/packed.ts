// Task data and cursors are plain JSON, which would round a long number. A value that holds one is kept as text.
import { holdsExact, isJsonObject, type JsonValue, parseJson, stringifyJson } from '../../base/records/json.js';

export type Packed = null | boolean | number | string | Packed[] | { [key: string]: Packed };

export function pack(value: JsonValue): Packed {
  return holdsExact(value) || isWrapper(value) ? { $json: stringifyJson(value) } : (value as Packed);
}

export function unpack(packed: Packed): JsonValue {
  return isWrapper(packed) ? parseJson(packed.$json) : packed;
}

function isWrapper(value: unknown): value is { $json: string } {
  return isJsonObject(value) && typeof value.$json === 'string';
}
