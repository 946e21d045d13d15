// Tells what a URL gave by its content, since content types and file names are often wrong.
import { decodeText } from '../../base/decode-text.js';
import type { HttpResponse } from '../../base/http.js';
import type { Format } from '../../formats/data/formats.js';
import { declaredEncoding } from '../../net/wire/charset.js';
import { contentTypeOf, isHtml } from '../../net/wire/content-type.js';

export type Content = Format | 'page' | 'sitemap' | 'feed' | 'unknown';

/** Enough for the first two lines of NDJSON. */
export const SNIFFED_BYTES = 2 ** 20;

/** The declaration, a comment or a doctype, any of which may come before the root element. */
const BEFORE_ROOT = /\s*(?:<\?[\s\S]*?\?>|<!--[\s\S]*?-->|<!doctype[^>[]*(?:\[[^\]]*\]\s*)?>)/iy;

function rootOf(text: string): string | undefined {
  let at = 0;
  for (BEFORE_ROOT.lastIndex = 0; BEFORE_ROOT.test(text); ) at = BEFORE_ROOT.lastIndex;
  return /^\s*<(?:[\w-]+:)?([\w.-]+)/.exec(text.slice(at))?.[1]?.toLowerCase();
}

function markupIn(text: string, response: HttpResponse): Content {
  const root = rootOf(text);
  if (root === 'urlset' || root === 'sitemapindex') return 'sitemap';
  const isAtom = root === 'feed' && /w3\.org\/2005\/Atom|purl\.org\/atom|<entry[\s>]/.test(text);
  if (root === 'rss' || isAtom || (root === 'rdf' && /<(\w+:)?channel[\s>]/.test(text))) return 'feed';
  if (root === 'html' || /^<!doctype html/i.test(text)) return 'page';
  return !text.startsWith('<?xml') && isHtml(contentTypeOf(response), response.body) ? 'page' : 'xml';
}

function isJson(line: string): boolean {
  try {
    JSON.parse(line);
    return true;
  } catch {
    // That is the answer.
    return false;
  }
}

export function contentOf(response: HttpResponse): Content {
  const body = response.body.subarray(0, SNIFFED_BYTES);
  const text = decodeText(body, declaredEncoding({ ...response, body })).trim();
  const { type = '' } = contentTypeOf(response);
  const label = `${type} ${new URL(response.url).pathname} ${response.headers['content-disposition'] ?? ''}`;
  if (text === '' || /^%PDF-/.test(text) || text.slice(0, 4096).includes('\0')) return 'unknown';
  if (text.startsWith('<')) return markupIn(text, response);
  if (/^(\{|\[\s*[[{"\]\d-])/.test(text)) {
    if (/"version"\s*:\s*"https?:\\?\/\\?\/jsonfeed\.org/.test(text)) return 'feed';
    const [first = '', second] = text.split('\n', 2);
    return isJson(first) && (second !== undefined || /ndjson|jsonl|json-?lines/i.test(label)) ? 'ndjson' : 'json';
  }
  const isLabelled = /\b[ct]sv\b|separated-values/i.test(label);
  const lines = text.split(/[\r\n]+/, 30);
  if (!isLabelled && lines.every((line) => /^https?:\/\/\S+$/.test(line))) return 'sitemap';
  if (!isLabelled && type === 'text/html' && /<\/?[a-z][^<>]*>/i.test(text)) return 'page';
  // Unlabelled text is a table only if most of its lines have as many cells as one another.
  const isTable = [',', ';', '\t', '|'].some((delimiter) => {
    const widths = lines.map((line) => line.replace(/"[^"]*"/g, '').split(delimiter).length);
    const most = Math.max(...widths.map((width) => (width > 1 ? widths.filter((other) => other === width).length : 0)));
    return most > 1 && most > lines.length / 2;
  });
  return isLabelled || isTable ? 'csv' : 'unknown';
}
