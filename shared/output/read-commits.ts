import { UsageError, WeirError } from '../base/errors.js';
import { type JsonObject, parseJson } from '../base/records/json.js';
import { readRow } from '../store/change-row.js';
import { commitKey, partition } from '../store/layout.js';
import type { Store } from '../store/ports/store.js';
import { type Marks, readMarks, refuseIfReset } from './fence.js';
import { readLines } from './read-rows.js';
import type { RowFacts } from './shard-file.js';
import { type Commit, lastCommit, visibleCommit } from './shard-index.js';
import { refuseStaleIndex } from './stale-index.js';
import { storeIdOf } from './store-id.js';

/**
 * A record's fields, with Weir's facts about it under `_weir`.
 *
 * @example
 * ```ts
 * import { openWeir, type Row } from '@weir-data/weir';
 *
 * const weir = await openWeir();
 * const latest = new Map<string, Row>();
 * for await (const { rows } of weir.read('pages')) for (const row of rows) latest.set(row._weir.key, row);
 * ```
 */
export type Row = JsonObject & { _weir: RowFacts };

/**
 * One commit, with its rows.
 *
 * @example
 * ```ts
 * import type { CommitRows } from '@weir-data/weir';
 *
 * const describe = ({ commit, rows }: CommitRows) => `commit ${commit} has ${rows.length} rows`;
 * ```
 */
export interface CommitRows {
  /** Changes when the source is reset, after which commits count from 1 again. */
  storeId: string;
  /** The commit's number. A source's commits count up from 1. */
  commit: number;
  /** The run's id. */
  run: string;
  /** When the commit was made, in ISO 8601. */
  sealedAt: string;
  /** In `seq` order, less any that have been erased or have expired. There may be none. */
  rows: Row[];
}

/** Gives a function that takes the next rows up to a `seq`. A shard is read only when its rows are needed. */
function rowTaker(store: Store, source: string, afterSeq: number, since: Marks): (lastSeq: number) => Promise<Row[]> {
  const batches = readLines(store, source, { afterSeq, since })[Symbol.asyncIterator]();
  let [lines, at, reached]: [string[], number, number] = [[], 0, afterSeq];
  return async (lastSeq) => {
    const rows: Row[] = [];
    while (reached < lastSeq) {
      const line = lines[at];
      if (line === undefined) {
        const next = await batches.next();
        if (next.done) break;
        [lines, at] = [next.value, 0];
        continue;
      }
      const row = parseJson(line) as Row;
      if (row._weir.seq > lastSeq) break;
      rows.push(row);
      [at, reached] = [at + 1, row._weir.seq];
    }
    return rows;
  };
}

/** The last `seq` of the commits before this one, which may be the next that the source will make. */
export async function seqBefore(store: Store, source: string, commit: number): Promise<number> {
  if (commit === 1) return 0;
  const previous = await readRow<Commit>(store, commitKey(source, commit - 1));
  if (previous) return previous.value.totals.rows;
  const next = ((await lastCommit(store, source))?.value.number ?? 0) + 1;
  throw new WeirError(
    `${source} cannot be read from commit ${commit}, since its next is ${next}. If it was reset, read it from 1.`,
  );
}

/**
 * A commit's rows are found by their range of `seq`, which still holds after `compact` has moved them to other shards.
 */
export async function* readCommits(
  store: Store,
  source: string,
  from: number,
  expectedId?: string,
): AsyncIterable<CommitRows> {
  if (!Number.isSafeInteger(from) || from < 1)
    throw new UsageError(`Commits are numbered from 1, and ${from} is none.`);
  const since = await readMarks(store, source);
  const checkNotReset = async (): Promise<void> => refuseIfReset(source, since, await readMarks(store, source));
  const last = await lastCommit(store, source);
  if (!since.resetting) await refuseStaleIndex(store, source);
  const storeId = (await storeIdOf(store, source, since)) ?? '';
  if (expectedId !== undefined && expectedId !== storeId)
    throw new WeirError(
      `${source} was reset, or this is another store. Drop what was read from it, and read it from 1.`,
    );
  const newest = (await visibleCommit(store, source, last))?.number ?? 0;
  const previous = commitKey(source, from - 1);
  const takeUpTo = rowTaker(store, source, await seqBefore(store, source, from), since);
  for await (const page of store.table.scan<Commit>(partition(source, 'commits'), { after: previous.sk })) {
    for (const { number, run, at, totals } of page.map(({ value }) => value)) {
      if (number > newest) return checkNotReset();
      const rows = await takeUpTo(totals.rows);
      // A commit with no rows has read no shard, and so has not been checked yet.
      if (rows.length === 0) await checkNotReset();
      yield { storeId, commit: number, run, sealedAt: new Date(at).toISOString(), rows };
    }
  }
  await checkNotReset();
}
