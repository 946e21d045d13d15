import type { SourceRecord } from '../../../base/records/identify.js';
import type { JsonObject } from '../../../base/records/json.js';
import type { Packed } from '../../rest/packed.js';
import type { Walk } from '../../source.js';
import type { Combination } from '../for-each.js';
import type { Page, Paginator } from '../paging/paginator.js';

/** A place in a source's history, with values as the server wrote them. It is stored, and `weir cursor` shows it. */
export interface Cursor {
  time?: Packed | undefined;
  id?: Packed | undefined;
  token?: Packed | undefined;
  /** The last row of the parent source that has been followed. */
  parent?: { seq: number; key?: string | undefined } | undefined;
  /** With `forEach`, in place of `time`, `id` and `token`: an entry for each combination that has been read. */
  each?: EachCursor[] | undefined;
}

export interface EachCursor extends Pick<Cursor, 'time' | 'id' | 'token'> {
  for: Combination;
}

export interface Observation {
  records: SourceRecord[];
  newest?: Cursor | undefined;
  /** Records whose field is absent or unreadable. They are kept, as are those where it is null. */
  unread: number;
}

/** One kind of cursor. A `Filter` is the part of the history that one list covers, as plain JSON. */
export interface Incremental<Filter = unknown> {
  /** The lists that together cover what the walk must read. */
  filters(walk: Walk): Iterable<Filter>;
  /** Whether a backfill reaches behind `start`, where no full walk goes. */
  precedesStart?(walk: Walk): boolean;
  ask(filter: Filter): ReturnType<Paginator['ask']>;
  /** Narrower filters that cover this one, if it can be cut. */
  split?(filter: Filter, newest: Cursor | undefined, walk: Walk): Filter[] | undefined;
  /** What to ask instead if the server no longer knows the filter's token. */
  afterExpiry?(filter: Filter): Filter | undefined;
  /** `lastToken` is the paginator's, at the end of its list. */
  observe(page: Page, walk: Walk, lastToken: Packed | undefined): Observation;
  later(earlier: Cursor | undefined, next: Cursor | undefined): Cursor | undefined;
  /** The cursor to store, given the latest of the old one and all that was seen by a walk that began at `startedAt`. */
  settle(latest: Cursor, startedAt: number): Cursor;
  /** A record's own place, where a cursor can be rebuilt from records. */
  placeOf?(record: JsonObject): Cursor | undefined;
  /** Whether a record at this place lies before the filter's lower bound. */
  precedes?(place: Cursor, filter: Filter): boolean;
  /** Throws a `UsageError` if the text is no cursor. */
  parse(text: string): Cursor;
  timeOf?(cursor: Cursor): number | undefined;
}

export function cursorOf(walk: Pick<Walk, 'cursor'>): Cursor {
  return (walk.cursor ?? {}) as Cursor;
}
