// `{id}`, `{parent.id}` and the like in a request. Any other text in braces, such as a GraphQL query's, is left alone.
// With a plus, as in `{+parent.path}`, the value is not escaped.

import { mapValues } from '../../base/collections.js';
import { isJsonObject, type JsonValue, textOf } from '../../base/records/json.js';
import { bodyEscape, type Escape, forHeader, forQueryText, forUrl, type Slot } from './escapes.js';
import type { RequestOptions } from './schema.js';

/** By the placeholder's name, which is without its braces and its plus. */
export type Values = Readonly<Record<string, JsonValue>>;

const PLACEHOLDER = /\{(\+?)(id|from|to|(?:parent|each)[.[][^{}]*)\}/g;

export function placeholdersIn({ url, params, headers, json, form, body }: RequestOptions): string[] {
  return placeholdersInJson([url, params, headers, json ?? null, form ?? null, body ?? null]);
}

export function placeholdersInJson(value: JsonValue): string[] {
  return [...new Set(textsIn(value).flatMap((text) => [...text.matchAll(PLACEHOLDER)].map(([, , name = '']) => name)))];
}

/** Each value is escaped for the place that it lands in, and is never read as a placeholder itself. */
export function fillRequest(request: RequestOptions, values: Values): RequestOptions {
  const { method, url, params, headers, json, form, body } = request;
  const fillParam = (value: JsonValue): JsonValue => fillJson(value, values, forQueryText);
  return {
    method,
    url: fillUrl(url, values),
    params: mapValues(params, fillParam),
    headers: mapValues(headers, (text) => fillText(text, values, forHeader)),
    json: json === undefined ? undefined : fillParam(json),
    form: form && mapValues(form, fillParam),
    body: body && fillText(body, values, bodyEscape(headers['content-type'])),
  };
}

export function fillUrl(url: string, values: Values): string {
  return fillText(url, values, forUrl);
}

/** Whether a parent's record gives the URL's origin, as in `{+parent.url}/comments`. */
export function startsWithParent(url: string): boolean {
  return /^\{\+parent[.[]/.test(url);
}

/** Fills every string within `template`. A string that is only a placeholder takes the type of its value. */
export function fillJson(template: JsonValue, values: Values, write: Escape = textOf): JsonValue {
  if (Array.isArray(template)) return template.map((item) => fillJson(item, values, write));
  if (isJsonObject(template)) return mapValues(template, (item) => fillJson(item, values, write));
  if (typeof template !== 'string') return template;
  const alone = /^\{\+?([^{}]+)\}$/.exec(template)?.[1];
  if (alone !== undefined && Object.hasOwn(values, alone)) return values[alone] ?? null;
  return fillText(template, values, write);
}

function fillText(text: string, values: Values, write: Escape): string {
  return text.replace(PLACEHOLDER, (whole, plus: string, name: string, at: number) => {
    const value = values[name];
    const slot: Slot = { name, isRaw: plus !== '', before: text.slice(0, at), after: text.slice(at + whole.length) };
    return value === undefined ? whole : write(value, slot);
  });
}

function textsIn(value: JsonValue): string[] {
  if (typeof value === 'string') return [value];
  return Array.isArray(value) || isJsonObject(value) ? Object.values(value).flatMap(textsIn) : [];
}
