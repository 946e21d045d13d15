// Decides, from one page of a feed, whether to read the next, and whether entries may have slipped by.
import type { Doubt } from '../../base/doubts/doubt.js';
import { excerpt } from '../../base/excerpt.js';
import { fitsUrlLimit } from '../../base/url-limits.js';
import type { LastReading } from '../source.js';
import { keyPart, meetsSketch, shortDigest } from './marks.js';
import type { Remembered, SharedIds } from './shared-ids.js';

/** What a page passes to the next. */
export interface FeedData {
  /**
   * Present until the walk reaches an entry that it had before. It holds the number of entries so far, and the first
   * page's last reading.
   */
  unmet?: { entries: number; last: LastReading } | undefined;
  /** A digest of the page before, and how many pages in a row were empty or the same as their predecessor. */
  previous: string;
  idle: number;
  earlier: Remembered['earlier'];
  shared?: SharedIds | undefined;
}

/** A shorter feed often replaces all of its entries between two runs, and loses none by it. */
const LEAST_ENTRIES_TO_OVERLAP = 5;
const MAX_IDLE_PAGES = 4;
const MAX_PAGES = 10_000;

/**
 * Gives `unmet` for the next page, or nothing if this page has a known entry. An entry is known from the cursor or from
 * the last reading, since a run that is in doubt moves no cursor.
 */
export function stillUnmet(
  unmet: FeedData['unmet'],
  marks: readonly string[],
  known: ReadonlySet<string> = new Set(),
): FeedData['unmet'] {
  const keys = new Set([...known].map(keyPart));
  if (!unmet || meetsSketch(marks, unmet.last.text) || marks.some((mark) => keys.has(keyPart(mark)))) return undefined;
  return { ...unmet, entries: unmet.entries + marks.length };
}

/**
 * On the last page, gives a doubt if no entry was known, since some may have come and gone between two runs. A feed
 * that has become shorter was emptied instead.
 */
export function overflowDoubt(unmet: FeedData['unmet']): Doubt | undefined {
  if (!unmet || unmet.entries < Math.max(LEAST_ENTRIES_TO_OVERLAP, unmet.last.records)) return undefined;
  return { kind: 'feed-overflow', facts: { entries: unmet.entries } };
}

/**
 * Whether paging can stop: the page's last entry is known and unchanged. A known entry higher up proves nothing, as it
 * may be pinned.
 */
export function reachesKnown(marks: readonly string[], known: ReadonlySet<string> | undefined): boolean {
  return known?.has(marks.at(-1) ?? '') === true;
}

export function progressOf(marks: string[], from: FeedData | undefined): Pick<FeedData, 'previous' | 'idle'> {
  const previous = shortDigest(marks);
  const isIdle = marks.length === 0 || previous === from?.previous;
  return { previous, idle: isIdle ? (from?.idle ?? 0) + 1 : 0 };
}

/** Some servers offer a next page after every page, so several empty pages in a row are taken for the end. */
export const hasRunDry = (marks: readonly string[], idle: number): boolean =>
  marks.length === 0 && idle >= MAX_IDLE_PAGES;

/** Why the link on page number `page` is not to be followed, if so. */
export function pagingDoubt(link: string, page: number, idle: number): Doubt | undefined {
  if (!/^https?:$/.test(URL.parse(link)?.protocol ?? '') || !fitsUrlLimit(link))
    return { kind: 'feed-paging', facts: { cause: 'link', page, link: excerpt(link) } };
  if (idle >= MAX_IDLE_PAGES) return { kind: 'feed-paging', facts: { cause: 'repeats', page } };
  return page >= MAX_PAGES ? { kind: 'feed-paging', facts: { cause: 'limit', page } } : undefined;
}
