// From a feed's bytes to text that the parser takes, mending the faults that published feeds commonly have.
import { isAscii, isUtf8 } from 'node:buffer';
import { excerpt } from '../../excerpt.js';
import { decodeText, encodingOf } from '../../http/decode.js';
import type { HttpResponse } from '../../http/exchange.js';
import { Failure } from '../../http/failures.js';

const ROOT = /<((?:[\w-]{1,40}:)?(?:rss|feed|rdf))[\s>]/i;
/** A CDATA section, which stays as it is, or else an `&` or `<` that starts no entity or tag. */
const STRAY = /<!\[CDATA\[[\s\S]*?(?:\]\]>|$)|&(?!#?\w{1,32};)|<(?![A-Za-z_/!?])/g;

/** A feed's label is wrong more often than other text is valid UTF-8 by chance, so the bytes are asked first. */
export function decodeFeed(response: HttpResponse): string {
  const { body } = response;
  if (isUtf8(body) && !isAscii(body)) return decodeText(response, 'utf-8');
  const prolog = { headers: {}, body: body.subarray(Math.max(0, body.subarray(0, 1024).indexOf('<?xml'))) };
  const labelled = [encodingOf(response), encodingOf(prolog)].find((encoding) => encoding !== 'utf-8');
  if (labelled) return decodeText(response, labelled);
  const text = decodeText(response, 'utf-8');
  // One broken character among good ones is still UTF-8.
  return /[\u0080-\ufffc]/.test(text) ? text : decodeText(response, 'windows-1252');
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
