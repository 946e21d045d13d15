import { percentEncodeAfterEncoding } from '@exodus/bytes/whatwg.js';
import '@exodus/bytes/encoding.js';

/** Resolves what a page wrote, or gives `undefined` if it is not a URL. */
export type ResolveUrl = (reference: string) => URL | undefined;

const QUERY_AS_UTF8 = new Set(['utf-8', 'utf-16le', 'utf-16be', 'replacement']);

/** A browser writes a path in UTF-8, but a query in the page's own encoding, and old servers depend on that. */
export function urlResolver(base: string, encoding: string): ResolveUrl {
  if (QUERY_AS_UTF8.has(encoding)) return (reference) => URL.parse(reference, base) ?? undefined;
  const encode = (text: string): string => percentEncodeAfterEncoding(encoding, text, '');
  return (reference) => {
    const encoded = reference.replace(
      /^([^?#]*\?)([^#]*)/,
      (_all, before: string, query: string) => before + query.replace(/[^\0-\x7f]+/g, encode),
    );
    return URL.parse(encoded, base) ?? undefined;
  };
}
