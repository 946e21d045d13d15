import { digest } from '../../base/digest.js';
import type { HttpRequest } from '../../base/http.js';
import { isJsonObject, type JsonValue, stringifyJson, textOf } from '../../base/records/json.js';
import { compilePath, withValueAt } from '../../base/records/path.js';
import { harmlessHeaders } from '../../net/wire/harmless-headers.js';
import { withQuery } from '../../net/wire/query.js';
import type { RequestOptions } from './schema.js';

export interface Param {
  in: 'query' | 'json' | 'form';
  /** In a JSON body, a path. */
  name: string;
  value: JsonValue;
}

type Pair = [name: string, values: string[]];

/** The configured request with `params` set in it, the later over the earlier. A `link` stands in for the whole URL. */
export function buildRequest(options: RequestOptions, params: readonly Param[] = [], link?: string): HttpRequest {
  const query = pairsOf(options.params);
  let form = options.form && pairsOf(options.form);
  let json = options.json;
  for (const { in: place, name, value } of params) {
    if (place === 'query') query.push(...queryPairs(name, value));
    else if (place === 'form') form = [...(form ?? []), ...queryPairs(name, value)];
    else json = withValueAt(json, compilePath(name).steps ?? [], value);
  }
  const body = bodyOf(json, form, options.body);
  const headers = { ...(body && { 'content-type': body.type }), ...options.headers };
  const { origin } = new URL(options.url);
  const elsewhere = link !== undefined && new URL(link).origin !== origin;
  return {
    url: link ?? withQuery(options.url, query),
    method: options.method,
    headers: elsewhere ? harmlessHeaders(headers) : headers,
    body: body?.text,
    home: { origin, headers },
  };
}

/** Short, free of secrets, and different for requests that differ in method, URL or body, or in their `place` in a walk. */
export function identityOf({ method, url, body }: HttpRequest, place: unknown): string {
  return digest(JSON.stringify([method, url, body, place]));
}

function bodyOf(
  json: JsonValue | undefined,
  form: Pair[] | undefined,
  raw: string | undefined,
): { type: string; text: string } | undefined {
  if (json !== undefined) return { type: 'application/json', text: stringifyJson(json) };
  if (form !== undefined) return { type: FORM_TYPE, text: encoded(form) };
  return raw === undefined ? undefined : { type: 'text/plain; charset=utf-8', text: raw };
}

export const FORM_TYPE = 'application/x-www-form-urlencoded';

export const formBody = (fields: Record<string, JsonValue>): string => encoded(pairsOf(fields));

function encoded(form: Pair[]): string {
  const fields = [...new Map(form)].flatMap(([name, values]) => values.map((value): [string, string] => [name, value]));
  return new URLSearchParams(fields).toString();
}

function pairsOf(fields: Record<string, JsonValue>): Pair[] {
  return Object.entries(fields).flatMap(([name, value]) => queryPairs(name, value));
}

/** A list repeats the name, an object nests it as `created[gte]`, and `null` leaves it out. */
function queryPairs(name: string, value: JsonValue): Pair[] {
  if (isJsonObject(value)) return Object.entries(value).flatMap(([key, inner]) => queryPairs(`${name}[${key}]`, inner));
  return [[name, (Array.isArray(value) ? value : [value]).filter((item) => item !== null).map(textOf)]];
}
