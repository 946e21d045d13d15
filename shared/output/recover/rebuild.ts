// Builds a source's keys and shard index again from `data/` and `commits/`.
//
// All the files are read and checked before anything is changed. What is then done to them leaves output that gives
// the same result, so a rebuild that is cut short is simply done again.

import { batchesOf } from '../../base/collections.js';
import { commitKey, commitPath, folder, partition } from '../../store/layout.js';
import type { Store } from '../../store/ports/store.js';
import type { StoredRow } from '../../store/ports/table.js';
import { rewrittenBy } from '../../store/shard-name.js';
import { withScratch } from '../../store/sqlite/scratch.js';
import { listArchive } from '../archive/objects.js';
import { markErasedByDigest } from '../erased-keys.js';
import { commitFile } from '../finish-commit.js';
import { MAX_SHARDS } from '../plan-commit.js';
import { digestOfListed } from '../revise-index.js';
import type { RowFacts } from '../shard-file.js';
import { type Commit, NO_TOTALS, type Shard, type Totals } from '../shard-index.js';
import { CATALOG_SCHEMA, type Catalog, numberOf } from './catalog.js';
import { readCommitFiles } from './commit-files.js';
import { listShardFiles, type RowReader, readShards } from './shards.js';

const WRITE_BATCH = 1_000;

export interface Rebuilt {
  commits: number;
  shards: number;
  rows: number;
  /** The number of live keys. */
  keys: number;
  /** Live keys that today's config would not give their records. */
  miskeyed: number;
  /** The `seq` after which the next row comes. */
  lastSeq: number;
  /** Shards that no commit file listed, and that have one now. */
  unlistedShards: number;
  /** Rows that `erase`, retention or the loss itself have taken out. */
  removedRows: number;
}

export interface RebuildSteps {
  readRow: RowReader;
  /** Called once the files are known to be sound, before the first change. */
  beforeChanges(): Promise<void>;
}

function shardsUnder({ db }: Catalog, commit: number): Shard[] {
  const filed = db.prepare<[number], string>('SELECT json FROM shards WHERE filedUnder = ? ORDER BY firstSeq').pluck();
  return filed.all(commit).map((json) => JSON.parse(json));
}

/** Writes commit files for the shards that have none, and gives the last commit. */
async function commitUnlisted(catalog: Catalog, known: Commit | undefined): Promise<Commit | undefined> {
  const { store, source, db } = catalog;
  // A rewritten file has its commit's number in its name, and a later rewrite must never give the same name again.
  let lastRewrite = numberOf(catalog, 'SELECT max(rewrittenBy) FROM files WHERE path NOT IN obsolete');
  for await (const { path } of listArchive(store, source)) lastRewrite = Math.max(lastRewrite, rewrittenBy(path));

  const file = db.prepare(`UPDATE shards SET filedUnder = ? WHERE path IN
    (SELECT path FROM shards WHERE filedUnder IS NULL ORDER BY firstSeq LIMIT ${MAX_SHARDS})`);
  const addCommit = db.prepare('INSERT INTO commits VALUES (?, ?)');
  for (let last = known; ; ) {
    const number = (last?.number ?? 0) + 1;
    if (file.run(number).changes === 0 && number > lastRewrite) return last;
    const shards = shardsUnder(catalog, number);
    const before = last?.totals ?? NO_TOTALS;
    const rows = Math.max(before.rows, ...shards.map(({ lastSeq }) => lastSeq));
    const totals = { ...before, rows, shards: before.shards + shards.length };
    last = { number, run: 'recover', at: store.clock.now(), shards, totals, listed: digestOfListed({ shards }) };
    await store.blobs.put(commitPath(source, number), commitFile(source, last, {}));
    addCommit.run(number, JSON.stringify(last));
  }
}

/** The totals of the last commit, which the next one goes on from. */
function finalTotals(catalog: Catalog, last: Totals, ops: Record<RowFacts['op'], number>, lastName: number): Totals {
  const erased = numberOf(catalog, 'SELECT count(*) FROM erased');
  const expired = (numberOf(catalog, 'SELECT min(firstSeq) FROM shards') || last.rows + 1) - 1;
  return {
    rows: last.rows,
    shards: Math.max(last.shards, lastName),
    // Chosen so that `liveKeys` is right, since the inserts of expired and erased keys can no longer be counted.
    inserts: numberOf(catalog, 'SELECT sum(live) FROM keys') + ops.delete + erased,
    updates: ops.update,
    deletes: ops.delete,
    missed: 0,
    removed: last.rows - ops.insert - ops.update - ops.delete || undefined,
    erased: erased || undefined,
    expired: expired > 0 ? { seq: expired, commit: 1 } : undefined,
  };
}

/** Removes what is left of the old state. An erased key's state stays, in case its commit file is lost. */
async function clearState({ store: { table, keys, blobs }, source, db }: Catalog): Promise<void> {
  for await (const rows of table.scan(partition(source, 'commits'))) await table.remove(rows);
  await keys.clear(source, { keepErased: true });
  // The entries in these files have versions from walks that are forgotten, which would outrank every new record.
  for (const name of ['staging', 'pending', 'rivals', 'links', 'checkpoints', 'downloads'] as const) {
    for await (const entries of batchesOf(blobs.list(folder(source, name)), WRITE_BATCH))
      await blobs.remove(entries.map(({ path }) => path));
  }
  for await (const paths of batchesOf(db.prepare<[], string>('SELECT * FROM obsolete').pluck().iterate(), WRITE_BATCH))
    await blobs.remove(paths);
}

async function createRows({ table, random }: Store, rows: Iterable<Omit<StoredRow, 'rev'>>): Promise<void> {
  const rev = random.token();
  for await (const batch of batchesOf(rows, WRITE_BATCH))
    await table.write(batch.map((row) => ({ put: { ...row, rev }, over: null })));
}

async function createKeys({ store, source, db }: Catalog): Promise<void> {
  const rev = store.random.token();
  const all = db.prepare<[], { key: string; json: string }>('SELECT key, json FROM keys').iterate();
  for await (const batch of batchesOf(all, WRITE_BATCH))
    await store.keys.advance(
      source,
      rev,
      batch.map(({ key, json }) => [JSON.parse(key), null, JSON.parse(json)]),
    );
}

function* indexRows(catalog: Catalog, last: Commit): Iterable<Omit<StoredRow<Commit>, 'rev'>> {
  const stored = catalog.db.prepare<[number], string>('SELECT json FROM commits WHERE number = ?').pluck();
  for (let number = 1; number <= last.number; number++) {
    const commit: Commit = number === last.number ? last : JSON.parse(stored.get(number) as string);
    yield { ...commitKey(catalog.source, number), value: { ...commit, shards: shardsUnder(catalog, number) } };
  }
}

/** Nothing else may write to the source from `beforeChanges` on. */
export function rebuildFromOutput(store: Store, source: string, steps: RebuildSteps): Promise<Rebuilt> {
  return withScratch(CATALOG_SCHEMA, async (db) => {
    const catalog: Catalog = { store, source, db };
    const lastName = await listShardFiles(catalog);
    const known = await readCommitFiles(catalog);
    const ops = await readShards(catalog, steps.readRow);
    const unlistedShards = numberOf(catalog, 'SELECT count(*) FROM shards WHERE filedUnder IS NULL');

    await steps.beforeChanges();
    await clearState(catalog);
    const last = await commitUnlisted(catalog, known);
    const totals = finalTotals(catalog, last?.totals ?? NO_TOTALS, ops, lastName);
    await createKeys(catalog);
    for await (const digests of batchesOf(
      db.prepare<[], string>('SELECT * FROM erased').pluck().iterate(),
      WRITE_BATCH,
    ))
      await markErasedByDigest(store, source, digests);
    if (last) await createRows(store, indexRows(catalog, { ...last, totals }));

    return {
      commits: last?.number ?? 0,
      shards: numberOf(catalog, 'SELECT count(*) FROM shards'),
      rows: totals.rows - (totals.removed ?? 0),
      keys: numberOf(catalog, 'SELECT sum(live) FROM keys'),
      miskeyed: numberOf(catalog, 'SELECT sum(miskeyed) FROM keys'),
      lastSeq: totals.rows,
      unlistedShards,
      removedRows: totals.removed ?? 0,
    };
  });
}
