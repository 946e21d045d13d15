// Looks for a key in a response that was not read into records, or not under today's `key`.
import { gunzipSync } from 'node:zlib';
import { decodeHTML } from 'entities/decode';
import { decodeText, lostBytes } from '../../base/decode-text.js';
import type { HttpResponse } from '../../base/http.js';
import { declaredEncoding } from '../../net/wire/charset.js';

/** JSON in an HTML attribute in a URL is three layers of escapes. */
const MAX_LAYERS = 4;
const MAX_UNPACKED_BYTES = 2 ** 28;
const CONTROLS: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' };

const LAYERS: ((text: string) => string)[] = [
  (text) =>
    text.replace(/\\(?:u([\da-fA-F]{4})|x([\da-fA-F]{2})|([^ux]))/g, (_all, unit, byte, letter: string) =>
      letter === undefined ? String.fromCharCode(Number.parseInt(unit ?? byte, 16)) : (CONTROLS[letter] ?? letter),
    ),
  (text) => decodeHTML(text),
  (text) => text.replace(/(?:%[\da-f]{2})+/gi, (run) => Buffer.from(run.replaceAll('%', ''), 'hex').toString()),
];

/** The text as it is, and after each layer of escapes is taken off, since a key may itself look like an escape. */
function spellingsOf(text: string): string[] {
  const spellings = [text];
  for (let layer = 0, last = text; layer < MAX_LAYERS; layer++) {
    for (const unescaped of LAYERS) {
      const next = unescaped(last);
      if (next !== last) spellings.push(next);
      last = next;
    }
  }
  return spellings.map((spelling) => spelling.normalize());
}

/** Unpacks a gzip file. Gives nothing if it cannot be unpacked. */
function unpacked(body: Buffer): Buffer | undefined {
  if (body[0] !== 0x1f || body[1] !== 0x8b) return body;
  try {
    return gunzipSync(body, { maxOutputLength: MAX_UNPACKED_BYTES });
  } catch {
    // It is damaged or too large, so nobody can tell what it holds.
    return undefined;
  }
}

/** A composite key is the JSON array of its parts. */
function partsOf(key: string, isComposite: boolean): string[] {
  if (!isComposite) return [key];
  const parts = key.match(/"(?:[^"\\]|\\.)*"|[^[\],]+/g) ?? [];
  return parts.map((part) => (part.startsWith('"') ? (LAYERS[0]?.(part.slice(1, -1)) ?? part) : part));
}

/** Whether the text has the part, and not just within a longer word or number. */
function hasWord(text: string, part: string): boolean {
  return text.includes(part) && new RegExp(`(?<!\\w)${part.replace(/\W/g, '\\$&')}(?!\\w)`).test(text);
}

/** Whether the text has each part of one of the keys, however it is escaped. */
export function textMentions(text: string, keys: Iterable<string>, keyPaths: string[] | undefined): boolean {
  const spellings = spellingsOf(text);
  const isThere = (part: string): boolean => spellings.some((spelling) => hasWord(spelling, part.normalize()));
  return [...keys].some((key) => partsOf(key, (keyPaths?.length ?? 0) > 1).every(isThere));
}

/** A response that cannot be read at all is taken to mention every key. */
export function mentions(response: HttpResponse, keys: Iterable<string>, keyPaths: string[] | undefined): boolean {
  const body = unpacked(response.body);
  if (body === undefined) return true;
  const encoding = declaredEncoding({ headers: response.headers, body });
  const text = decodeText(body, encoding);
  const all = [...keys];
  // The source's `encoding` is not known here, and under it the lost bytes may spell any key that is not ASCII.
  if (lostBytes(text, body, encoding) && all.some((key) => /\P{ASCII}/u.test(key))) return true;
  return textMentions(text, all, keyPaths);
}
