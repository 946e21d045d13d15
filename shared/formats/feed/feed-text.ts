// From a feed's bytes to text that the parser takes, mending the faults that published feeds commonly have.
import { isAscii, isUtf8 } from 'node:buffer';
import { encodingNamed } from '../../base/decode-text.js';
import { excerpt } from '../../base/excerpt.js';
import { Failure } from '../../base/failures.js';
import type { HttpResponse } from '../../base/http.js';
import { declaredEncoding } from '../../net/wire/charset.js';

const ROOT = /<((?:[\w-]{1,40}:)?(?:rss|feed|rdf))[\s>]/i;
/** A CDATA section, which stays as it is, or else an `&` or `<` that starts no entity or tag. */
const STRAY = /<!\[CDATA\[[\s\S]*?(?:\]\]>|$)|&(?!#?\w{1,32};)|<(?![A-Za-z_/!?])/g;

/** Enough text to tell an encoding by. The detector is slow on more. */
const SAMPLE_BYTES = 128 * 1024;

/** A feed's label is wrong more often than other text is valid UTF-8 by chance, so the bytes are asked first. */
export async function feedEncoding(response: HttpResponse): Promise<{ encoding: string; guessed?: boolean }> {
  const { body } = response;
  if (isUtf8(body) && !isAscii(body)) return { encoding: 'utf-8' };
  const prolog = { headers: {}, body: body.subarray(Math.max(0, body.subarray(0, 1024).indexOf('<?xml'))) };
  const declared = [declaredEncoding(response), declaredEncoding(prolog)].find((encoding) => encoding !== 'utf-8');
  if (declared || isUtf8(body)) return { encoding: declared ?? 'utf-8' };
  const { analyse } = await import('chardet');
  const start = Math.max(0, body.findIndex((byte) => byte > 0x7f) - 1024);
  const likely = analyse(body.subarray(start, start + SAMPLE_BYTES)).flatMap(({ name }) => encodingNamed(name) ?? []);
  // The detector lists UTF-8 with a few broken characters, but ranks it low.
  return { encoding: likely.includes('utf-8') ? 'utf-8' : (likely[0] ?? 'utf-8'), guessed: true };
}

/** The root element alone, without a script's warnings before it or a DOCTYPE, and with stray markup escaped. */
export function mendXml(text: string): string {
  const root = ROOT.exec(text);
  if (!root) throw notAFeed(text);
  const closing = [...text.matchAll(new RegExp(`</${root[1]}\\s*>`, 'gi'))].at(-1);
  // The parser would take the entries that are there, and half of the last.
  if (!closing) throw new Failure('parse', `The feed is cut short: it has no </${root[1]}>.`);
  return text
    .slice(root.index, closing.index + closing[0].length)
    .replace(STRAY, (found) => (found === '&' ? '&amp;' : found === '<' ? '&lt;' : found));
}

export function notAFeed(text: string): Failure {
  return new Failure('parse', `The body is not an RSS, Atom or JSON feed. It starts: ${excerpt(text)}`);
}
