// A page's text in 23 characters, which is all that its task's row has room for. Two marks show whether a page is the
// same, was edited, or was replaced by something else.
import { crc32 } from 'node:zlib';
import { digest } from '../base/digest.js';
import type { Outline } from '../formats/html/outline.js';
import type { PageContent } from '../formats/html/page.js';

export interface TextMark {
  /** Equal for pages that read the same: a digest of the title and heading, and then one of the text below them. */
  digest: string;
  /** A digest of the title's words, and then one of the heading's. Numbers are left out. */
  headline: string;
  /** A MinHash of the opening words: the share of characters on which two sketches agree estimates the share of common words. */
  sketch: string;
  /** The text's length in steps of a quarter, so that a difference of 3 is about double. */
  size: number;
  /** Whether the title or the heading quotes the page's own path. */
  namesItself: boolean;
  hasSignInForm: boolean;
  /** How the text came to this URL: with the first reading, in place of another page, or else `settled`. */
  arrival: (typeof ARRIVALS)[number];
}

const ARRIVALS = ['settled', 'first', 'replaced'] as const;
const DIGITS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_';
const SKETCH_LENGTH = 10;
/** Where the second part begins in a mark's `digest`, and in its `headline`. */
const TEXT_DIGEST_AT = 3;
const HEADING_DIGEST_AT = 2;
/** With fewer characters than this outside its links, a page's text may be only what every page of the site has. */
const LEAST_OWN_PROSE = 40;
const EMPTY_BIN = 0xffff_ffff;
/** From here on come the scripts that put no spaces between words. Each of their characters counts as a word. */
const FIRST_IDEOGRAPH = 0x2e80;
/** Request ids are looked for only in a text this short. Walls are short, and the search is slow. */
const SHORT_TEXT = 2_000;
/** A sketch takes longer for each character than parsing does, so a long text is judged by this much of its start. */
const SKETCHED_CHARS = 2_000;
const IDS = /(?<![\w.:-])(?=[\w.:-]*\d)[\w.:-]{6,}/g;
const NUMBERS = /(?<![\w.:-])(?=[\w.:-]*\d)[\w.:-]+/g;
const LETTER = /\p{L}/u;

export function encodeMark(mark: TextMark): string {
  const flags = Number(mark.namesItself) + 2 * Number(mark.hasSignInForm) + 4 * ARRIVALS.indexOf(mark.arrival);
  return mark.digest + mark.headline + mark.sketch + DIGITS.charAt(mark.size) + DIGITS.charAt(flags);
}

export function decodeMark(text: string | undefined): TextMark | undefined {
  if (text?.length !== 23) return undefined;
  const flags = DIGITS.indexOf(text.charAt(22));
  return {
    digest: text.slice(0, 7),
    headline: text.slice(7, 11),
    sketch: text.slice(11, 21),
    size: DIGITS.indexOf(text.charAt(21)),
    namesItself: (flags & 1) > 0,
    hasSignInForm: (flags & 2) > 0,
    arrival: ARRIVALS[flags >> 2] ?? 'settled',
  };
}

/**
 * Up to five characters that change with the text. So few bits gain nothing from SHA-256, or from more than the low byte
 * of each character of a long text, which is much quicker to get than its UTF-8.
 */
function checksum(text: string, length: number): string {
  const sum = crc32(text.length > SHORT_TEXT ? Buffer.from(text, 'latin1') : text);
  let digits = '';
  for (let at = 0; at < length; at++) digits += DIGITS.charAt((sum >>> (6 * at)) & 63);
  return digits;
}

/** Hashes each word once, into one of the bins, and keeps each bin's least hash. Digits part words, as spaces do. */
function sketchOf(text: string): string {
  const least = new Uint32Array(SKETCH_LENGTH).fill(EMPTY_BIN);
  let word = 0;
  for (let at = 0; at <= text.length; at++) {
    const code = at < text.length ? text.charCodeAt(at) : 0;
    const isLetter = code > 64;
    if (isLetter) word = Math.imul(word ^ code, 0x01000193) + 1;
    if (word === 0 || (isLetter && code < FIRST_IDEOGRAPH)) continue;
    const mixed = Math.imul(word ^ (word >>> 15), 0x85ebca6b);
    const hash = (mixed ^ (mixed >>> 13)) >>> 0;
    const bin = (hash >>> 6) % SKETCH_LENGTH;
    if (hash < (least[bin] as number)) least[bin] = hash;
    word = 0;
  }
  return least.reduce((sketch, hash) => sketch + (hash === EMPTY_BIN ? '.' : DIGITS.charAt(hash & 63)), '');
}

function decoded(text: string): string {
  if (!/[%+]/.test(text)) return text;
  return new URLSearchParams(`_=${text.replaceAll('&', '%26')}`).get('_') ?? text;
}

/** The last part of the URL's path, as a page may quote it, in lower case. */
function namesOf({ pathname }: URL): string[] {
  const name = decoded(pathname.split('/').findLast(Boolean) ?? '');
  return name.length > 3 ? [name.toLowerCase(), name.toLowerCase().replace(/[-_]/g, ' ')] : [];
}

/** The ways in which a page may quote this URL, in lower case. All but its names hold a slash, plain or escaped. */
function spellingsOf(url: URL): string[] {
  const { origin, pathname, search } = url;
  const spellings = namesOf(url);
  for (const path of search ? [pathname + search, pathname] : [pathname]) {
    for (const spelt of [path, decoded(path), encodeURIComponent(path)]) spellings.push(origin + spelt, spelt);
  }
  return spellings.map((text) => text.toLowerCase()).filter(({ length }) => length > 1);
}

const headlineOf = ({ title, heading }: Outline): string => `${title}\n${heading}`;

/** Whether the two texts have under half of their words in common. */
export function hasOtherWords(before: TextMark, now: TextMark): boolean {
  const bins = [...now.sketch].map((bin, at) => [bin, before.sketch[at]]).filter(([a, b]) => a !== '.' || b !== '.');
  return bins.filter(([a, b]) => a === b).length < bins.length / 2;
}

export const isShorter = (before: TextMark, now: TextMark): boolean => now.size < before.size - 1;

const sizeOf = (length: number): number => Math.min(63, Math.round(Math.log(length + 40) / Math.log(1.25)));

export const isShort = ({ size }: TextMark): boolean => size <= sizeOf(SHORT_TEXT / 4);

/** Whether the page kept its own text, or its heading and all below it, and only got a new name. */
function wasRenamed(before: TextMark, now: TextMark, { heading, proseLength }: Outline): boolean {
  if (before.digest.slice(TEXT_DIGEST_AT) !== now.digest.slice(TEXT_DIGEST_AT)) return false;
  const keptItsHeading = before.headline.slice(HEADING_DIGEST_AT) === now.headline.slice(HEADING_DIGEST_AT);
  return proseLength >= LEAST_OWN_PROSE || (heading !== '' && keptItsHeading);
}

/**
 * Whether the page changed so much that something else may have answered in its place. A long page with the same
 * headline and length has not, however new its words are: lists and front pages change like that every day.
 */
export function wasReplaced(before: TextMark, now: TextMark, outline: Outline): boolean {
  if (before.digest === now.digest || wasRenamed(before, now, outline)) return false;
  if (before.headline !== now.headline || isShorter(before, now)) return true;
  return isShort(now) && hasOtherWords(before, now);
}

const wordsDigest = (text: string): string => checksum(text.replace(/[\d\s]+/g, ' '), HEADING_DIGEST_AT);

export function markOf(outline: Outline, url: URL, before: TextMark | undefined): TextMark {
  const { title, text, heading, hasSignInForm } = outline;
  const headline = headlineOf(outline);
  const lowered = headline.toLowerCase();
  const mark: TextMark = {
    digest: checksum(headline, TEXT_DIGEST_AT) + checksum(text.length <= SHORT_TEXT ? text.replace(IDS, '') : text, 4),
    headline: wordsDigest(title) + wordsDigest(heading),
    sketch: sketchOf([heading, text.slice(0, SKETCHED_CHARS)].join(' ')),
    size: sizeOf(text.length),
    namesItself: (/\/|%2f/.test(lowered) ? spellingsOf(url) : namesOf(url)).some((spelling) =>
      lowered.includes(spelling),
    ),
    hasSignInForm,
    arrival: 'first',
  };
  if (before === undefined) return mark;
  const stillReplaced = before.arrival === 'replaced' && before.digest === mark.digest;
  return { ...mark, arrival: stillReplaced || wasReplaced(before, mark, outline) ? 'replaced' : 'settled' };
}

/**
 * A digest that is equal for all copies of one wall, though each may quote its URL, a time or a request id. A page with no
 * text is known by its links.
 */
export function templateOf(
  { outline, links }: Pick<PageContent, 'outline' | 'links'>,
  urls: readonly URL[],
  before: TextMark,
  now: TextMark,
): string {
  const spellings = [...new Set(urls.flatMap(spellingsOf))].sort((a, b) => b.length - a.length);
  const without = (text: string, varying: RegExp | '' = ''): string =>
    spellings
      .reduce((rest, spelling) => rest.replaceAll(spelling, ''), text.toLowerCase())
      .replace(varying, '')
      .replace(/[\s/]+/g, '');
  // The URL stays in the digest if the page has always quoted it, and numbers stay if the page kept its words, since
  // those are then all that tells it from other pages.
  const keepsItsName = before.namesItself && now.namesItself;
  const isRewritten = hasOtherWords(before, now) || isShorter(before, now);
  const headline = keepsItsName || !isRewritten ? headlineOf(outline) : without(headlineOf(outline), IDS);
  const words = without(outline.text, isRewritten ? NUMBERS : IDS);
  const hasWords = LETTER.test(words) || LETTER.test(headline);
  const paths = (): string => [...links.followed].map((href) => href.split('?')[0]).join(' ');
  // Where no word is left, the numbers are the page's content, and not a request id beside a notice.
  const text = hasWords ? words : without(outline.text) || without(paths(), IDS);
  return digest(`${headline}\n${text}`).slice(0, 10);
}
