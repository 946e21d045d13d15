// Appends a source's relative URLs to its `baseUrl`. The result is a source as if it had been written with whole URLs.

import { mapValues } from '../base/collections.js';
import { isHttpUrl } from '../base/options/values.js';
import { formatPath, isMapping, type Mapping, mapStrings, valueAt } from '../base/tree.js';

/** The keys of a source that hold a URL, or a list of them. */
const URL_KEYS = new Set([
  ...['request.url', 'latest.url', 'url', 'start', 'start.url', 'sitemaps', 'job.poll', 'job.download'],
  ...['auth.url', 'auth.tokenUrl', 'auth.request.url'],
]);

/** It has a scheme, or starts with a secret that is not read yet, or with a placeholder that may be a whole URL. */
const NOT_RELATIVE = /^(?:[a-z][a-z\d+.-]*:\/|\/\/|\$\{|\{\+|\{job[.[])/i;

const startsWithParent = (url: string): boolean => url.startsWith('{+parent');

/** Stands in for a base that is wrong or not yet read, so that the problem is reported at `baseUrl` alone. */
const UNKNOWN_BASE = 'https://base.invalid';

/** Works on the text, since parsing a URL would escape its placeholders. The base keeps its path and its query. */
export function appendToBase(base: string, relative: string): string {
  const [, basePath = '', baseQuery] = /^([^?#]*)(?:\?([^#]*))?/.exec(base) ?? [];
  const [, path = '', query, fragment = ''] = /^([^?#]*)(?:\?([^#]*))?(.*)$/s.exec(relative) ?? [];
  const joined = path === '' ? basePath : `${basePath.replace(/\/$/, '')}/${path.replace(/^\.?\//, '')}`;
  const queries = [baseQuery, query].filter(Boolean).join('&');
  return `${joined}${queries && `?${queries}`}${fragment}`;
}

/** A URL's origin, or the reference that it starts with. A host with a placeholder has neither. */
const WRITTEN_ORIGIN = /^(?:https?:\/\/(?:\$\{[^}]*\}|[^/?#{])+|\$\{[^}]*\})(?=[/?#]|$)/i;

/**
 * Gives a `baseUrl` to each child whose URL comes from its parent's records and that has none: that of the nearest
 * ancestor that names an origin. This is done on the written text, so that the child uses any reference in it.
 */
export function withParentOrigins(sources: Mapping): Mapping {
  const urlOf = (source: unknown): string =>
    String(valueAt(source, ['request', 'url']) ?? valueAt(source, ['url']) ?? '').trim();
  return mapValues(sources, (source) => {
    if (!isMapping(source) || source.baseUrl !== undefined || !startsWithParent(urlOf(source))) return source;
    const line = new Set<Mapping>([source]);
    for (const ancestor of line) {
      const baseUrl = WRITTEN_ORIGIN.exec(urlOf(ancestor))?.[0] ?? ancestor.baseUrl;
      if (baseUrl !== undefined) return { ...source, baseUrl };
      const parent = valueAt(sources, [String(ancestor.parent)]);
      if (startsWithParent(urlOf(ancestor)) && isMapping(parent)) line.add(parent);
    }
    return source;
  });
}

export function withBaseUrl(source: unknown): unknown {
  if (!isMapping(source) || source.baseUrl === undefined) return source;
  const written = String(source.baseUrl).trim();
  const base = isHttpUrl(written) ? written : UNKNOWN_BASE;
  return mapStrings(source, (text, path) => {
    const key = formatPath(path.filter((step) => typeof step === 'string'));
    return URL_KEYS.has(key) && !NOT_RELATIVE.test(text.trim()) ? appendToBase(base, text.trim()) : text;
  });
}
