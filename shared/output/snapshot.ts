// A source's rows as of one commit, to be read as often as need be while later commits land.
//
// The latest rows are worked out from the shards and not from the keys' states, which move on under a reader. Only an
// update or a delete outdates a row, so only their keys are noted, in a scratch database that spills to disk.
import type { Store } from '../store/ports/store.js';
import { type Marks, readMarks } from './fence.js';
import { type ReadOptions, readLines } from './read-rows.js';
import { weirOf } from './shard-file.js';
import { lastCommit, NO_TOTALS, visibleCommit } from './shard-index.js';

/** Each call reads the same lines again, in `seq` order, less any that were erased or expired meanwhile. After a reset it throws. */
export type Snapshot = () => AsyncIterable<string[]>;

export interface SnapshotOptions {
  /** Only the newest row of each key that is not deleted. */
  latest?: boolean | undefined;
  /** Only the rows after this `seq`, and the source's marks when that was looked up. */
  afterSeq?: number | undefined;
  since?: Marks | undefined;
}

const CHANGES = 'CREATE TABLE changes (key TEXT PRIMARY KEY, seq INTEGER NOT NULL) WITHOUT ROWID';

/** SQLite would store two lone surrogates as the same character. */
const storable = (key: string): string => JSON.stringify(key);

async function* linesUpTo(
  store: Store,
  source: string,
  lastSeq: number,
  options: ReadOptions,
): AsyncIterable<string[]> {
  for await (const lines of readLines(store, source, options)) {
    const last = lines.at(-1);
    if (last === undefined) continue;
    const { seq } = weirOf(last);
    yield seq <= lastSeq ? lines : lines.filter((line) => weirOf(line).seq <= lastSeq);
    if (seq >= lastSeq) return;
  }
}

export async function withSnapshot<T>(
  store: Store,
  source: string,
  { latest, afterSeq, since: earlier }: SnapshotOptions,
  use: (snapshot: Snapshot) => Promise<T>,
): Promise<T> {
  const since = earlier ?? (await readMarks(store, source));
  const totals = (await visibleCommit(store, source, await lastCommit(store, source)))?.totals ?? NO_TOTALS;
  const all: Snapshot = () => linesUpTo(store, source, totals.rows, { afterSeq, since });
  if (!latest || totals.updates + totals.deletes === 0) return use(all);

  const { withScratch } = await import('../store/sqlite/scratch.js');
  return withScratch(CHANGES, async (db) => {
    const note = db.prepare('INSERT OR REPLACE INTO changes VALUES (?, ?)');
    for await (const lines of all()) {
      for (const { key, op, seq } of lines.map(weirOf)) if (op !== 'insert') note.run(storable(key), seq);
    }
    const lastChange = db.prepare<[string], number>('SELECT seq FROM changes WHERE key = ?').pluck();
    const isLatest = (line: string): boolean => {
      const { key, op, seq } = weirOf(line);
      return op !== 'delete' && seq >= (lastChange.get(storable(key)) ?? 0);
    };
    return use(async function* () {
      for await (const lines of all()) yield lines.filter(isLatest);
    });
  });
}
