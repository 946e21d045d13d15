import { digest } from '../../base/digest.js';
import type { HttpRequest } from '../../base/http.js';
import { isJsonObject, type JsonValue, stringifyJson, textOf } from '../../base/records/json.js';
import { compilePath, withValueAt } from '../../base/records/path.js';
import { harmlessHeaders } from '../../net/wire/harmless-headers.js';
import { withQuery } from '../../net/wire/query.js';
import type { RequestOptions } from './schema.js';

export interface Param {
  in: 'query' | 'json';
  /** In a body, a path. */
  name: string;
  value: JsonValue;
}

/** The configured request with `params` set in it, the later over the earlier. A `link` stands in for the whole URL. */
export function buildRequest(options: RequestOptions, params: readonly Param[] = [], link?: string): HttpRequest {
  const query = Object.entries(options.params).flatMap(([name, value]) => queryPairs(name, value));
  let json = options.json;
  for (const { in: place, name, value } of params) {
    if (place === 'query') query.push(...queryPairs(name, value));
    else json = withValueAt(json, compilePath(name).steps ?? [], value);
  }
  const headers = {
    ...(json === undefined ? {} : { 'content-type': 'application/json' }),
    ...options.headers,
  };
  const { origin } = new URL(options.url);
  const elsewhere = link !== undefined && new URL(link).origin !== origin;
  return {
    url: link ?? withQuery(options.url, query),
    method: options.method,
    headers: elsewhere ? harmlessHeaders(headers) : headers,
    body: json === undefined ? undefined : stringifyJson(json),
    home: { origin, headers },
  };
}

/** Short, free of secrets, and different for requests that differ in method, URL or body, or in their `place` in a walk. */
export function identityOf({ method, url, body }: HttpRequest, place: unknown): string {
  return digest(JSON.stringify([method, url, body, place]));
}

/** A list repeats the name, an object nests it as `created[gte]`, and `null` leaves it out. */
function queryPairs(name: string, value: JsonValue): [string, string[]][] {
  if (isJsonObject(value)) return Object.entries(value).flatMap(([key, inner]) => queryPairs(`${name}[${key}]`, inner));
  return [[name, (Array.isArray(value) ? value : [value]).filter((item) => item !== null).map(textOf)]];
}
