// Decides when a page's cached result (its keys and links, stored as `memo` in its task's row) may stand for the page.
import { digest } from '../../base/digest.js';
import type { ResponseHead } from '../../base/http.js';
import type { Job } from '../context/job.js';
import type { PageCache, Task } from '../state/task.js';

const MAX_VALIDATOR_CHARS = 300;
/** A year, a month or a day. Midnight is how many sites pad a day into a time. */
const WHOLE_DAYS = /^(\d{4})(?:[-/]?(\d\d?)(?:[-/]?(\d\d?)(?:[T ]00:00(?::00(?:\.0+)?)?)?)?)? ?(?:Z|[+-]\d\d:?\d\d)?$/;
const LAST_ZONE_MS = 12 * 3_600_000;

export function rulesDigest(rules: string, task: Task): string {
  return task.data === undefined ? rules : digest(rules + JSON.stringify(task.data)).slice(0, 10);
}

export function validator(header: string | undefined): string | undefined {
  return header && header.length <= MAX_VALIDATOR_CHARS ? header : undefined;
}

export function validatorsOf({
  etag,
  lastModified,
}: Pick<PageCache, 'etag' | 'lastModified'> = {}): Record<string, string> | undefined {
  if (!etag && !lastModified) return undefined;
  return { ...(etag && { 'if-none-match': etag }), ...(lastModified && { 'if-modified-since': lastModified }) };
}

/** `Last-Modified` counts whole seconds, so it is not kept if the page could still be edited within that second. */
export function lastModifiedOf({ headers }: ResponseHead, askedAt: number): string | undefined {
  const lastModified = validator(headers['last-modified']);
  if (lastModified === undefined) return undefined;
  const readAt = Date.parse(headers.date ?? '') || askedAt;
  return Date.parse(lastModified) + 1_000 > readAt ? undefined : lastModified;
}

/** A sitemap's `lastmod` with no time of day is trusted only once that day is over in every time zone. */
export function trustedModified(modified: string | undefined, readAt: number): string | undefined {
  const [, year, month, day] = WHOLE_DAYS.exec(modified ?? '') ?? [];
  if (year === undefined) return modified;
  const end = day ? Date.UTC(+year, Number(month) - 1, +day + 1) : Date.UTC(+year, Number(month ?? 12));
  return readAt >= end + LAST_ZONE_MS ? modified : undefined;
}

export interface CacheConditions {
  rules: string | undefined;
  maxDepth: number | undefined;
  /**
   * A cache from before this walk is not used. This is the last walk that was to read everything again, or the last whole,
   * full one, which may have deleted the keys of a page that it did not reach.
   */
  validFrom: number;
  /** A page that was archived before this is fetched in full, so that retention never drops its only copy. */
  archivedSince: number;
}

export function cacheConditions({ runtime, walk }: Job, lastFull: number, now: number): CacheConditions {
  return {
    rules: runtime.pageRulesDigest,
    maxDepth: runtime.source.traits.maxDepth,
    validFrom: Math.max(lastFull, walk.reread?.walk ?? 0),
    archivedSince: now - (runtime.options.retention.archive ?? Number.POSITIVE_INFINITY) / 2,
  };
}

export function usableCache(
  task: Task,
  { rules, maxDepth, validFrom, archivedSince }: CacheConditions,
): PageCache | undefined {
  const cache = task.memo;
  if (cache === undefined || rules === undefined || cache.rules !== rulesDigest(rules, task) || cache.walk < validFrom)
    return undefined;
  if (cache.archived !== undefined && cache.archived < archivedSince) return undefined;
  const reachesSameLinks =
    maxDepth === undefined || task.depth === cache.depth || (task.depth < cache.depth && !cache.counts?.cutOff);
  return reachesSameLinks ? cache : undefined;
}

/** Whether the cache will probably stand for the page again. */
export function isLikelyUnchanged(task: Task, conditions: CacheConditions): boolean {
  const cache = usableCache(task, conditions);
  if (cache === undefined) return false;
  if (task.modified !== undefined) return task.modified === cache.modified;
  return !cache.changed && (cache.etag ?? cache.lastModified) !== undefined;
}
