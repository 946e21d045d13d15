// A feed's cursor: the newest entries that complete runs gave. Everything older has been read, so paging can stop there.
import type { Verdict, Walk, WalkEvidence } from '../source.js';
import { endsOf, packMarks, unpackMarks } from './marks.js';
import type { SharedIds } from './shared-ids.js';

export interface FeedCursor {
  /** A digest of the source's `key`. Marks that were made under another key match nothing. */
  key: string;
  marks: string;
  /** The first page has a next link. */
  paged?: boolean | undefined;
  shared?: SharedIds | undefined;
}

export interface FeedEvidence {
  depth: number;
  /** Only the first two pages give theirs. */
  marks?: string | undefined;
  /** It has a next link, and whether that was left alone. */
  next?: 'followed' | 'left' | undefined;
  shared?: SharedIds | undefined;
}

/** A feed of one page needs only enough marks to show an overlap. A paged one needs a whole page's. */
const MARKS_AT_EACH_END = 50;
const MAX_PAGED_MARKS = 1000;
const MAX_SHARED_IDS = 2000;

export function cursorOf(walk: Walk, key: string): FeedCursor | undefined {
  const cursor = walk.cursor as FeedCursor | undefined;
  return cursor?.key === key ? cursor : undefined;
}

export function marksToKeep(marks: readonly string[], paged: boolean): string {
  return packMarks(paged ? marks.slice(0, MAX_PAGED_MARKS) : endsOf(marks, MARKS_AT_EACH_END));
}

/** Past the limit, the guids that have gone unseen the longest are forgotten. */
export function joinShared(newer: SharedIds = {}, older: SharedIds = {}): SharedIds | undefined {
  const joined = [...Object.entries(newer), ...Object.entries(older).filter(([name]) => !Object.hasOwn(newer, name))];
  return joined.length > 0 ? Object.fromEntries(joined.slice(0, MAX_SHARED_IDS)) : undefined;
}

export async function reviewFeed(
  key: string,
  before: FeedCursor | undefined,
  evidence: WalkEvidence<FeedEvidence>,
): Promise<Verdict<never>> {
  const initial = { pages: [] as (FeedEvidence | undefined)[], shared: {} as SharedIds, stoppedEarly: false };
  const { pages, shared, stoppedEarly } = await evidence.fold(initial, (state, batch) => {
    for (const page of batch) {
      if (page.marks !== undefined) state.pages[page.depth] = page;
      state.stoppedEarly ||= page.next === 'left';
      Object.assign(state.shared, page.shared);
    }
  });
  const [first, second] = pages;
  // The first page answered 304, so the feed is as the cursor describes it.
  if (!first) return { stoppedEarly: before?.paged };

  const paged = first.next !== undefined;
  const [onFirst, old] = [unpackMarks(first.marks), unpackMarks(before?.marks)];
  const read = [...onFirst, ...unpackMarks(second?.marks)];
  // Older marks stay while a later page may end with one, and while the feed is empty.
  const room = paged ? Math.max(2 * onFirst.length, read.length, old.length) : read.length || old.length;
  const marks = packMarks([...new Set([...read, ...old])].slice(0, Math.min(room, MAX_PAGED_MARKS)));
  const cursor: FeedCursor = { key, marks, paged: paged || undefined, shared: joinShared(shared, before?.shared) };
  return { cursor, stoppedEarly };
}
