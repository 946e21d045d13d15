// `{id}`, `{parent.id}` and the like in a request. Any other text in braces, such as a GraphQL query's, is left alone.

import { mapValues } from '../../base/collections.js';
import { Failure } from '../../base/failures.js';
import { isJsonObject, type JsonValue, stringifyJson, textOf } from '../../base/records/json.js';
import type { RequestOptions } from './schema.js';

export type Values = Readonly<Record<string, JsonValue>>;

const PLACEHOLDER = /\{(id|from|to|parent[.[][^{}]*)\}/g;

export function placeholdersIn({ url, params, headers, json }: RequestOptions): string[] {
  const texts = [url, params, headers, json ?? null].flatMap(textsIn);
  return [...new Set(texts.flatMap((text) => [...text.matchAll(PLACEHOLDER)].map(([, name = '']) => name)))];
}

/** Each value is escaped for the place that it lands in, and is never read as a placeholder itself. */
export function fillRequest(request: RequestOptions, values: Values): RequestOptions {
  const fill = (text: string, write: (value: string, name: string) => string): string =>
    text.replace(PLACEHOLDER, (whole, name: string) => {
      const value = values[name];
      return value === undefined ? whole : write(textOf(value), name);
    });
  const fillJson = (value: JsonValue): JsonValue => {
    if (Array.isArray(value)) return value.map(fillJson);
    if (isJsonObject(value)) return mapValues(value, fillJson);
    if (typeof value !== 'string') return value;
    // A placeholder that stands alone keeps its value's type.
    const alone = /^\{([^{}]+)\}$/.exec(value)?.[1];
    if (alone !== undefined && Object.hasOwn(values, alone)) return values[alone] ?? null;
    return value.replace(PLACEHOLDER, (whole, name: string, at: number) => {
      const inner = values[name];
      if (inner === undefined) return whole;
      return isQuoted(value, at) ? stringifyJson(textOf(inner)).slice(1, -1) : textOf(inner);
    });
  };
  return {
    method: request.method,
    url: fill(request.url, forUrl),
    params: mapValues(request.params, fillJson),
    headers: mapValues(request.headers, (text) => fill(text, forHeader)),
    json: request.json === undefined ? undefined : fillJson(request.json),
  };
}

/** Inside a query's own string, as in `user(login: "{parent.login}")`, a value must not be able to end it. */
function isQuoted(text: string, at: number): boolean {
  return text.slice(0, at).replace(/\\./g, '').split('"').length % 2 === 0;
}

function forUrl(value: string, name: string): string {
  // Escaped or not, these would leave the path that the config gave.
  if (/^\.{0,2}$/.test(value)) throw new Failure('fatal', `{${name}} is "${value}", which cannot be part of a URL.`);
  return encodeURIComponent(Buffer.from(value).toString());
}

function forHeader(value: string, name: string): string {
  if (/^[\x20-\x7e]*$/.test(value)) return value;
  throw new Failure('fatal', `{${name}} holds characters that cannot go in a header.`);
}

function textsIn(value: JsonValue): string[] {
  if (typeof value === 'string') return [value];
  return Array.isArray(value) || isJsonObject(value) ? Object.values(value).flatMap(textsIn) : [];
}
