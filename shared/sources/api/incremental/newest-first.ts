// `stopAtCursor`, for a list that is newest first and takes no filter. Paging ends at a page that lies wholly behind
// the filter that would have been sent. That is safe only while the list is in order, so every page is checked:
//
//   Within a page, no record may be newer than the one before it.
//   A page may start with a newer record than the last page ended with only if it repeats an *anchor*: a record from
//   the end of an earlier page. New records push old ones onto later pages, and offset pages overlap on purpose.
//
// A burst of new records can look like disorder across pages, so that is believed only when a second pass finds it too.
import type { DisorderedList } from '../../../base/doubts/lists.js';
import { type JsonObject, textOf } from '../../../base/records/json.js';
import { unpack } from '../../rest/packed.js';
import type { Walk } from '../../source.js';
import { MARK_LENGTH, marksFor, splitMarks } from '../paging/marks.js';
import type { ApiConfig } from '../schema.js';
import type { Cursor, Incremental } from './incremental.js';

/** What the pages of one sweep have shown of the list's order. It travels in each task. */
export interface Descent {
  sweep: number;
  /** The places of the sweep's first record, and of the last one read. */
  top: Cursor;
  last: Cursor;
  /** The marks of the anchors, joined. */
  anchors: string;
}

export interface OrderVerdict {
  descent: Descent | undefined;
  disorder?: DisorderedList | undefined;
  /** Nothing that the walk needs lies beyond this page. */
  isLast: boolean;
  /** The page's records that do not lie behind the filter. */
  wanted: JsonObject[];
}

export interface NewestFirst {
  judge(records: JsonObject[], list: { filter?: unknown }, before: Descent | undefined, sweep: number): OrderVerdict;
  /** Gives the test that a server would have made: whether a record lies before `start`, or before `--from`. */
  tooOld(walk: Walk): (record: JsonObject) => boolean;
}

const ANCHORS_A_PAGE = 2;
const MAX_ANCHORS = 40;

const shown = ({ time, id }: Cursor): string => textOf(unpack(time ?? id ?? null));

export function newestFirst(config: ApiConfig, incremental: Incremental | undefined): NewestFirst | undefined {
  const options = config.incremental;
  const { placeOf, precedes } = incremental ?? {};
  if (!options || options.type === 'token' || !options.stopAtCursor || !incremental || !placeOf || !precedes)
    return undefined;
  const marks = marksFor(config);
  const isNewer = (place: Cursor, other: Cursor): boolean => incremental.later(other, place) !== other;
  const disorder = (within: DisorderedList['within'], first: Cursor, second: Cursor): DisorderedList => ({
    field: options.field,
    within,
    first: shown(first),
    second: shown(second),
  });

  function repeatsAnchor(records: JsonObject[], { anchors }: Descent): boolean {
    const known = new Set(splitMarks(anchors));
    return records.some((record) => known.has(marks.version(record)));
  }

  return {
    judge(records, { filter }, earlier, sweep) {
      const before = earlier?.sweep === sweep ? earlier : undefined;
      const placed = records.map((record) => ({ record, place: placeOf(record) }));
      const wanted = placed.filter(({ place }) => !place || !precedes(place, filter)).map(({ record }) => record);
      const places = placed.flatMap(({ place }) => place ?? []);
      const [first, last] = [places[0], places.at(-1)];
      const verdict = { descent: before, isLast: false, wanted };
      if (!first || !last) return verdict;

      let previous = first;
      for (const place of places) {
        if (isNewer(place, previous)) return { ...verdict, disorder: disorder('page', previous, place) };
        previous = place;
      }
      if (before && isNewer(first, before.last) && !repeatsAnchor(records, before))
        return { ...verdict, disorder: disorder('pages', before.last, first) };

      const added = records.slice(-ANCHORS_A_PAGE).map(marks.version).join('');
      const anchors = ((before?.anchors ?? '') + added).slice(-MAX_ANCHORS * MARK_LENGTH);
      // One page, or pages that all bear one time, cannot show which way the list runs.
      const isLast = wanted.length === 0 && before !== undefined && isNewer(before.top, last);
      return { descent: { sweep, top: before?.top ?? first, last, anchors }, isLast, wanted };
    },

    tooOld(walk) {
      const [filter] = incremental.filters(walk.mode === 'backfill' ? walk : { ...walk, mode: 'full' });
      return (record) => {
        const place = placeOf(record);
        return place !== undefined && precedes(place, filter);
      };
    },
  };
}
