import { UsageError } from '../../base/errors.js';
import { greatest, wholeNumber } from '../../base/records/ids.js';
import type { JsonObject } from '../../base/records/json.js';
import type { CursorTools, Walk, WalkEvidence } from '../source.js';
import { type GapGroup, type IdsCursor, readGaps, writeGaps } from './gaps.js';
import { merge, outside, type Range, readRanges, within } from './ranges.js';
import type { IdsOptions } from './schema.js';

/** What one task found out. */
export interface IdsEvidence {
  highest?: string | undefined;
  gaps?: string | undefined;
}

/** The id after which an incremental walk starts. */
export function highestAsked(options: IdsOptions, walk: Walk): bigint {
  return greatest(options.from - 1n, wholeNumber((walk.cursor as IdsCursor | undefined)?.highest) ?? -1n);
}

function storedGaps(walk: Walk): GapGroup[] {
  return readGaps((walk.cursor ?? {}) as IdsCursor);
}

/** The ids that every walk asks for again, whatever their age. */
export function openGaps(walk: Walk): Range[] {
  return merge(storedGaps(walk).flatMap(({ ranges }) => ranges));
}

export async function nextCursor(
  options: IdsOptions,
  walk: Walk,
  evidence: WalkEvidence<IdsEvidence>,
): Promise<IdsCursor | undefined> {
  const before = highestAsked(options, walk);
  const { reached, found } = await evidence.fold(
    { reached: options.from - 1n, found: [] as Range[] },
    (state, tasks) => {
      for (const task of tasks) {
        state.reached = greatest(state.reached, wholeNumber(task.highest) ?? state.reached);
        for (const range of readRanges(task.gaps ?? '')) state.found.push(range);
      }
    },
  );
  const highest = greatest(before, reached);
  if (highest < options.from) return undefined;
  const gaps = merge(found);
  const old = storedGaps(walk).map(({ since, ranges }) => {
    // A full walk asks only up to `latest`, which may have fallen.
    const unasked = walk.mode === 'full' ? within(ranges, [reached + 1n, highest]) : [];
    // A gap that is still there keeps its age, until it has been asked for at an age of `recheck`.
    const isYoung = walk.startedAt - since < options.recheck;
    const stillThere = isYoung ? ranges.flatMap((range) => within(gaps, range)) : [];
    return { since, ranges: merge([...stillThere, ...unasked]) };
  });
  const fresh = within(gaps, [before + 1n, highest]);
  return { highest: String(highest), gaps: writeGaps([...old, { since: walk.startedAt, ranges: fresh }]) };
}

export function cursorTools(options: IdsOptions, idOf: (record: JsonObject) => bigint | undefined): CursorTools {
  return {
    parse(text) {
      try {
        const cursor: IdsCursor = text.trim().startsWith('{') ? JSON.parse(text) : { highest: text.trim() };
        const highest = wholeNumber(cursor.highest);
        if (highest !== undefined) return { highest: String(highest), gaps: writeGaps(readGaps(cursor)) };
      } catch {
        // Whatever is wrong with it, the advice is the same.
      }
      throw new UsageError(
        'The cursor is the highest id already asked for, or the JSON that `weir cursor show` prints.',
      );
    },
    async rebuild(rows, now): Promise<IdsCursor | undefined> {
      const seen: Range[] = [];
      for await (const { value } of rows) {
        const id = idOf(value);
        const last = seen.at(-1);
        if (last && id === last[1] + 1n) last[1] = id;
        else if (id !== undefined) seen.push([id, id]);
      }
      const held = merge(seen);
      const highest = held.at(-1)?.[1];
      if (highest === undefined) return undefined;
      return {
        highest: String(highest),
        gaps: writeGaps([{ since: now, ranges: outside(held, [options.from, highest]) }]),
      };
    },
  };
}
