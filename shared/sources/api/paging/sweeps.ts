// A sweep is one pass over a list. Two things send a list round again:
//
// - A sweep by page number skips a row only when one that it has already read is deleted, and the next sweep then
//   lacks that one. So such a sweep is whole if the next holds every key of it.
// - The sweeps so far hold fewer distinct keys than the server's own count.
import { markValues } from './marks.js';

export const MAX_SWEEPS = 5;
/** A list that is short of its count gets this many sweeps, and more only while they find new keys. */
const LEAST_SWEEPS_WHEN_SHORT = 3;

/** What one page adds to a sweep. */
export interface Swept {
  sweep: number;
  /** The marks of its keys, joined. */
  keys: string;
  /** Characters in a mark, if not the usual number. */
  width?: number | undefined;
  /** From the second sweep on, where a list may hold several versions of a record: the marks of those. */
  versions?: string | undefined;
  /** The number of items that count as found but have no mark. */
  unmarked?: number | undefined;
}

export interface SweepVerdict {
  sweeps: number;
  /** How many keys of the previous sweep the latest sweep lacks. */
  lost: number;
  /** Keys that came or went between any two sweeps. */
  drift: number;
  /** Distinct keys in all sweeps together. */
  found: number;
  /** How many keys may have gone uncounted because their short marks collided. */
  slack: number;
  /** Another sweep may yet find more. */
  isGaining: boolean;
}

const distinct = (sorted: Float64Array): Float64Array => sorted.filter((mark, at) => mark !== sorted[at - 1]);

function union(a: Float64Array, b: Float64Array): Float64Array {
  const both = new Float64Array(a.length + b.length);
  both.set(a);
  both.set(b, a.length);
  return distinct(both.sort());
}

/**
 * How many keys may share a mark, by the birthday bound. It is 0 until one list in 5,000 of that size would have a
 * collision.
 */
function slackOf(keys: number, width: number): number {
  const expected = keys ** 2 / 2 / 64 ** width;
  return expected < 2e-4 ? 0 : Math.ceil(2 * expected + 1);
}

/** Judges all the pages of one list. Marks are held as sorted numbers, which take 8 bytes a key. */
export function judgeSweeps(pages: readonly Swept[], width: number): SweepVerdict {
  const sweeps = pages.reduce((most, { sweep }) => Math.max(most, sweep), 1);
  const verdict = { sweeps, lost: 0, drift: 0, found: 0 };
  const sortedMarks = (joined: string[]): Float64Array => markValues(joined, width).sort();
  let [all, earlier]: [Float64Array, Float64Array] = [new Float64Array(), new Float64Array()];
  let gained = 0;
  for (let sweep = 1; sweep <= sweeps; sweep++) {
    const own = pages.filter((page) => page.sweep === sweep);
    const listed = sortedMarks(own.map(({ keys }) => keys));
    const [before, now] = [distinct(earlier), distinct(listed)];
    if (sweep > 1) {
      const either = union(before, now).length;
      verdict.lost = either - now.length;
      verdict.drift += verdict.lost + either - before.length;
    }
    // A record that is edited during a sweep comes in two versions too, so versions count only if the list stood still.
    const stoodStill = listed.length === earlier.length && listed.every((mark, at) => mark === earlier[at]);
    const versions = stoodStill ? distinct(sortedMarks(own.map((page) => page.versions ?? ''))).length : 0;
    all = union(all, now);
    const found = Math.max(all.length, versions) + own.reduce((sum, { unmarked = 0 }) => sum + unmarked, 0);
    gained = found - verdict.found;
    verdict.found = Math.max(verdict.found, found);
    earlier = listed;
  }
  return { ...verdict, slack: slackOf(all.length, width), isGaining: gained > 0 || sweeps < LEAST_SWEEPS_WHEN_SHORT };
}
