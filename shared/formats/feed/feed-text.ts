// From a feed's bytes to text that the parser takes, mending the faults that published feeds commonly have.
import { isAscii, isUtf8 } from 'node:buffer';
import { decodeText, encodingNamed } from '../../base/decode-text.js';
import { excerpt } from '../../base/excerpt.js';
import { Failure } from '../../base/failures.js';
import type { HttpResponse } from '../../base/http.js';
import { declaredEncoding } from '../../net/wire/charset.js';

const ROOT = /<((?:[\w-]{1,40}:)?(?:rss|feed|rdf))[\s>]/i;
/** A CDATA section, which stays as it is, or else an `&` or `<` that starts no entity or tag. */
const STRAY = /<!\[CDATA\[[\s\S]*?(?:\]\]>|$)|&(?!#?\w{1,32};)|<(?![A-Za-z_/!?])/g;

/** Enough text to tell an encoding by. The detector is slow on more. */
const SAMPLE_BYTES = 128 * 1024;

/** Whether at least half of the characters outside ASCII are sound UTF-8. Text in another encoding seldom comes near. */
function isMostlyUtf8(bytes: Buffer): boolean {
  let soundLessBroken = 0;
  for (const character of decodeText(bytes)) if (character > '\x7f') soundLessBroken += character === '\ufffd' ? -1 : 1;
  return soundLessBroken >= 0;
}

/**
 * Valid UTF-8 overrules a feed's label, since labels are wrong more often than other text is valid UTF-8 by chance. Only
 * a feed that names no other encoding, and is not UTF-8, goes to the detector.
 */
export async function feedEncoding(response: HttpResponse): Promise<{ encoding: string; guessed?: boolean }> {
  const { body } = response;
  if (isUtf8(body) && !isAscii(body)) return { encoding: 'utf-8' };
  const prolog = { headers: {}, body: body.subarray(Math.max(0, body.subarray(0, 1024).indexOf('<?xml'))) };
  const declared = [declaredEncoding(response), declaredEncoding(prolog)].find((encoding) => encoding !== 'utf-8');
  if (declared || isUtf8(body)) return { encoding: declared ?? 'utf-8' };
  // Publishers cut summaries in the middle of a character. chardet then rules UTF-8 out, unless the text has over ten
  // sound characters for each broken one.
  if (isMostlyUtf8(body)) return { encoding: 'utf-8' };
  const { analyse } = await import('chardet');
  const start = Math.max(0, body.findIndex((byte) => byte > 0x7f) - 1024);
  const likely = analyse(body.subarray(start, start + SAMPLE_BYTES)).flatMap(({ name }) => encodingNamed(name) ?? []);
  return { encoding: likely[0] ?? 'utf-8', guessed: true };
}

/** The root element alone, without a script's warnings before it or a DOCTYPE, and with stray markup escaped. */
export function mendXml(text: string): string {
  const root = ROOT.exec(text);
  if (!root) throw notAFeed(text);
  const closing = [...text.matchAll(new RegExp(`</${root[1]}\\s*>`, 'gi'))].at(-1);
  // Otherwise the parser would accept a cut feed, with only half of its last entry.
  if (!closing) throw new Failure('parse', `The feed is cut short: it has no </${root[1]}>.`);
  return text
    .slice(root.index, closing.index + closing[0].length)
    .replace(STRAY, (found) => (found === '&' ? '&amp;' : found === '<' ? '&lt;' : found));
}

export function notAFeed(text: string): Failure {
  return new Failure('parse', `The body is not an RSS, Atom or JSON feed. It starts: ${excerpt(text)}`);
}
