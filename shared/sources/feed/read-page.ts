// Turns the entries and the next link of one page into a reading.
import type { JsonObject, JsonValue } from '../../base/records/json.js';
import { compilePath } from '../../base/records/path.js';
import type { FeedReading } from '../../formats/feed/entries.js';
import type { LastReading, Reading, TaskSpec, Walk } from '../source.js';
import { cursorOf, type FeedEvidence, joinShared, marksToKeep } from './cursor.js';
import { markOf, shortDigest, sketchOf, unpackMarks } from './marks.js';
import {
  type FeedData,
  hasRunDry,
  overflowDoubt,
  pagingDoubt,
  progressOf,
  reachesKnown,
  stillUnmet,
} from './paging.js';
import { separateIds, suffixOf } from './shared-ids.js';

export interface FeedPage extends FeedReading {
  next?: string | undefined;
}

interface PageOptions {
  key?: readonly string[] | undefined;
  overlap: boolean;
  /** The records are a `parse` hook's. */
  hooked: boolean;
}

/** How many entries of the pages before it a page is compared with. */
const MAX_EARLIER_ENTRIES = 100;

export const keyDigest = (key: PageOptions['key']): string => shortDigest([...(key ?? ['id'])]);

type PageReader = (
  task: TaskSpec<FeedData>,
  page: FeedPage,
  walk: Walk,
  last?: LastReading,
) => Reading<FeedData, FeedEvidence>;

export function feedPageReader({ key = ['id'], overlap, hooked }: PageOptions): PageReader {
  const paths = key.map(compilePath);
  const isKeyedByGuid = !hooked && key.join() === 'id';

  /**
   * The key's fields may be missing until the `record` hook adds them. The id is used then, or else the whole record.
   */
  function keyOf(record: JsonObject): JsonValue {
    const parts = paths.map((path) => path.get(record) ?? null);
    if (parts.includes(null)) return record.id ?? record;
    return parts.length === 1 ? (parts[0] ?? null) : parts;
  }
  const markFor = (record: JsonObject): string => markOf(keyOf(record), record);

  return (task, page, walk, last) => {
    const { depth, data } = task;
    const cursor = cursorOf(walk, keyDigest(key));
    const known = cursor && new Set(unpackMarks(cursor.marks));
    const remembered = { shared: { ...cursor?.shared, ...data?.shared }, known, earlier: data?.earlier ?? [] };
    const { entries, shared } = isKeyedByGuid
      ? separateIds(page.records, remembered)
      : { entries: page.records, shared: {} };
    const marks = entries.map(markFor);

    const mustOverlap = depth === 0 && overlap && !walk.accepts && known?.size && last;
    const toFind = mustOverlap ? { entries: 0, last } : data?.unmet;
    const unmet = stillUnmet(toFind, marks, known);

    const listed = isKeyedByGuid ? page.records.map(markFor) : marks;
    const progress = progressOf(listed, data);
    const next = hasRunDry(listed, progress.idle) ? undefined : page.next;
    const stops = next !== undefined && !walk.rereads && !walk.accepts && reachesKnown(marks, known);
    const doubt =
      next === undefined ? overflowDoubt(unmet) : stops ? undefined : pagingDoubt(next, depth + 1, progress.idle);
    const tasks: TaskSpec<FeedData>[] = [];
    if (next !== undefined && !stops && !doubt) {
      const own = isKeyedByGuid ? entries.map((entry, at) => [marks[at] as string, suffixOf(entry)] as const) : [];
      const earlier = [...remembered.earlier, ...own].slice(-MAX_EARLIER_ENTRIES);
      const passed = { ...progress, unmet, earlier, shared: joinShared(shared, data?.shared) };
      tasks.push({ identity: next, url: next, depth: depth + 1, data: passed });
    }

    return {
      // Of two entries with one key the later wins, and a feed lists its newest first.
      records: entries.toReversed().map((value) => ({ value })),
      tasks,
      doubt: page.doubt ?? doubt,
      summary: depth === 0 && marks.length > 0 ? { records: marks.length, links: 0, text: sketchOf(marks) } : undefined,
      evidence: {
        depth,
        marks: depth < 2 ? marksToKeep(marks, depth > 0 || next !== undefined) : undefined,
        next: next === undefined ? undefined : stops ? 'left' : 'followed',
        shared: joinShared(shared),
      },
      // A 304 gives no evidence for `review`. So only the first page is cached, and only if the cursor already records
      // whether it has a next link.
      uncacheable: depth > 0 || (next !== undefined && !(stops && cursor?.paged)),
    };
  };
}
