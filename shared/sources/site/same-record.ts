// Whether two pages' records say the same, judged by their words. Addresses are left out, since copies differ in them.
import { type JsonObject, stringifyJson } from '../../base/records/json.js';

const ADDRESS = /https?:\/\/[^\s"]*/g;
/** In scripts that put no space between words, each character counts as one. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/gu;
const WORD = /[\p{L}\p{M}\p{N}]+/gu;
/** Any two long texts share many words, so from this length on, pairs of words are compared. */
const LONG_TEXT_WORDS = 50;

function wordsOf(record: JsonObject): string[] {
  const texts = Object.values(record).map((value) => (typeof value === 'string' ? value : stringifyJson(value ?? '')));
  return texts.join(' ').replace(ADDRESS, ' ').replace(UNSPACED, ' $& ').toLowerCase().match(WORD) ?? [];
}

const pairsOf = (words: string[]): string[] => words.slice(1).map((word, i) => `${words[i]} ${word}`);

export function hasSameWords(copy: JsonObject, original: JsonObject): boolean {
  const words = wordsOf(copy);
  return words.length > 0 && words.join(' ') === wordsOf(original).join(' ');
}

/** Whether at least half of what `copy` says is in `original` too. */
export function isMostlyIn(copy: JsonObject, original: JsonObject): boolean {
  const words = wordsOf(copy);
  const partsOf = words.length < LONG_TEXT_WORDS ? (all: string[]): string[] => all : pairsOf;
  const [own, other] = [new Set(partsOf(words)), new Set(partsOf(wordsOf(original)))];
  return 2 * [...own].filter((part) => other.has(part)).length >= own.size;
}
