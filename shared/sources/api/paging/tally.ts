// Sums up a page's keys, so that `sweeps.ts` can judge whether a pass over the list was whole.
import { canonicalJson } from '../../../base/records/fingerprint.js';
import type { JsonObject } from '../../../base/records/json.js';
import { compilePath } from '../../../base/records/path.js';
import type { ApiConfig } from '../schema.js';
import { MARK_LENGTH, markOf, marksFor } from './marks.js';
import type { Page } from './paginator.js';
import type { Swept } from './sweeps.js';

/** Above this count, two of a list's keys would too often share a mark of the usual length. */
const MOST_KEYS_FOR_SHORT_MARKS = 4_000;
const LONG_MARK = 8;
/** More marks than this would not fit in a task's row, so a longer page records only its number of distinct keys. */
const MOST_MARKS = 15_000;

export interface Tally {
  /** Distinct records on the page, with each version of a record counted. */
  count(page: Page): number;
  /** `mustMark` is for a sweep that is compared with the next, key by key. */
  swept(page: Page, place: { sweep: number; width: number | undefined; mustMark: boolean }): Swept;
}

/** The `width` for the marks of a list with this count. */
export function markWidth(total: number | undefined): number | undefined {
  return (total ?? 0) > MOST_KEYS_FOR_SHORT_MARKS ? LONG_MARK : undefined;
}

/** Where the config says that a response counts the whole list, if anywhere. */
export function totalPlace({ paginate }: ApiConfig): { path: string } | { header: string } | undefined {
  const { totalPath: path, totalHeader: header } = paginate || {};
  if (path !== undefined) return { path };
  return header === undefined ? undefined : { header };
}

export function tallyFor(config: ApiConfig): Tally {
  const { incremental, conflicts, hooks } = config;
  const marks = marksFor(config);
  const field = incremental && incremental.type !== 'token' ? compilePath(incremental.field) : undefined;
  // A hook may give different keys to records that share one here.
  const anyEditCounts = incremental?.type === 'token' || conflicts === 'last' || hooks.record !== undefined;
  const countsVersions = totalPlace(config) !== undefined && (anyEditCounts || field !== undefined);
  const versionOf = (record: JsonObject): string =>
    marks.key(record, LONG_MARK) + (anyEditCounts ? marks.version(record) : canonicalJson(field?.get(record) ?? null));
  const count = ({ records, length }: Page): number => new Set(records.map(versionOf)).size + length - records.length;

  return {
    count,
    swept(page, { sweep, width, mustMark }) {
      const { records, length } = page;
      if (records.length > MOST_MARKS && !mustMark) return { sweep, width, keys: '', unmarked: count(page) };
      const joined = (mark: (record: JsonObject) => string): string => records.map(mark).join('');
      return {
        sweep,
        width,
        keys: joined((record) => marks.key(record, width)),
        versions:
          countsVersions && sweep > 1 ? joined((record) => markOf(versionOf(record), width ?? MARK_LENGTH)) : undefined,
        unmarked: length - records.length || undefined,
      };
    },
  };
}
