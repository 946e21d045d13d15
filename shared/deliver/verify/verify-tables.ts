// Compares a source's tables with its shards, value by value, as of the commit that the tables hold. It changes nothing.
//
// The tables are read first, in one snapshot, so that the database is not kept waiting for the shards. Each side's rows
// go as digests into a scratch database, which spills to disk.
import type Sqlite from 'better-sqlite3';
import { counted } from '../../base/display.js';
import { WeirError } from '../../base/errors.js';
import { parseJson } from '../../base/records/json.js';
import { tableNameOf } from '../../base/sql-names.js';
import type { DestinationConfig } from '../../config/destinations.js';
import type { Row } from '../../output/read-commits.js';
import { readLines } from '../../output/read-rows.js';
import { type Commit, lastTotals } from '../../output/shard-index.js';
import { commitKey, partition } from '../../store/layout.js';
import type { Store } from '../../store/ports/store.js';
import { withScratch } from '../../store/sqlite/scratch.js';
import type { Cells } from '../load/database.js';
import { createFlattener, type FlattenOptions } from '../load/flatten.js';
import type { Layout, Table } from '../load/layout.js';
import { type LoadOptions, reasonOf } from '../load/load.js';
import { refuseForeignPosition } from '../load/load-source.js';
import { type Position, readPosition, START } from '../load/position.js';
import { driverOf } from '../load/registry.js';
import { findTables } from '../load/tables.js';
import { storableKey } from '../load/values.js';
import { rowDigester } from './row-digest.js';

const PATIENCE_MS = 60_000;
const ROWS_AT_ONCE = 2_000;

export interface TableVerdict {
  source: string;
  destination: string;
  /** `unchecked` if the destination could not be read, or must be loaded first. */
  status: 'same' | 'differs' | 'unchecked';
  /** The commit that the tables hold, and their rows, those of child tables included. */
  commit: number;
  rows: number;
  /** Sealed rows that are not loaded yet, which is no fault. */
  rowsBehind: number;
  /** Each kind of difference in each table, or why they were not checked. */
  messages: string[];
}

/** `wanted` and `found` count a row's copies in the shards and in the table. `latest` has each key's last row. */
const SCRATCH = `
  CREATE TABLE rows (
    tbl TEXT, seq INTEGER, item INTEGER, key TEXT, wanted INTEGER DEFAULT 0, found INTEGER DEFAULT 0,
    wantedDigest TEXT, foundDigest TEXT, PRIMARY KEY (seq, tbl, item, key)
  ) WITHOUT ROWID;
  CREATE TABLE latest (key TEXT PRIMARY KEY, seq INTEGER) WITHOUT ROWID`;

/** A table keeps the rows that retention drops from the shards. */
const DIFFERENCES = `
  SELECT tbl, kind, count(*) AS count, min(key) AS key FROM (
    SELECT tbl, rows.key, CASE
      WHEN found > 1 THEN 'repeated'
      WHEN latest.seq > rows.seq THEN iif(found, 'outdated', NULL)
      WHEN rows.seq <= :expired THEN NULL
      WHEN NOT found THEN 'missing'
      WHEN NOT wanted THEN 'unknown'
      WHEN wantedDigest <> foundDigest THEN 'changed'
    END AS kind FROM rows LEFT JOIN latest USING (key)
  ) WHERE kind IS NOT NULL GROUP BY tbl, kind`;

const KINDS = {
  missing: 'lacks % of the shards',
  repeated: 'has % more than once',
  outdated: 'has % that the shards have since replaced or deleted',
  unknown: 'has % that the shards lack',
  changed: 'has % with other values than the shards',
};

type Difference = { tbl: string; kind: keyof typeof KINDS; count: number; key: string };

/** Notes rows of one table for one side, and gives their number. */
function addRows(scratch: Sqlite.Database, side: 'wanted' | 'found', table: Table, rows: Iterable<Cells>): number {
  const digestOf = rowDigester(table.columns);
  const add = scratch.prepare(`INSERT INTO rows (tbl, seq, item, key, ${side}, ${side}Digest) VALUES (?, ?, ?, ?, 1, ?)
    ON CONFLICT DO UPDATE SET ${side} = ${side} + 1, ${side}Digest = excluded.${side}Digest`);
  let count = 0;
  for (const cells of rows) {
    // Every table begins with the key and the `seq`, and a child table's third column is the item's place.
    const [key = '', seq = 0, item = 0] = table.path.length > 0 ? cells : cells.slice(0, 2);
    add.run(table.name, Number(seq), Number(item), key, digestOf(cells));
    count++;
  }
  return count;
}

interface Check extends Pick<LoadOptions, 'folder'> {
  store: Store;
  destination: DestinationConfig;
  source: string;
  scratch: Sqlite.Database;
}

type Tables = { position: Position; rows: number; options?: FlattenOptions };

async function readTables({ store, destination, source, folder, scratch }: Check): Promise<Tables> {
  const driver = await driverOf(destination);
  if (await driver.isAbsent?.(destination, folder)) return { position: START, rows: 0 };
  const db = await driver.open(destination, { folder, patienceMs: PATIENCE_MS });
  try {
    await db.beginSnapshot();
    const position = await readPosition(db, source);
    const found = await findTables(db, position.layout);
    await refuseForeignPosition({ store, db, destination, source }, position, found);
    let rows = 0;
    for (const table of position.layout?.tables ?? [])
      for await (const cells of db.scan(table.name, table.columns)) rows += addRows(scratch, 'found', table, cells);
    return { position, rows, options: { limits: db.limits, found, otherTables: destination.sources.map(tableNameOf) } };
  } finally {
    await db.close();
  }
}

async function readShards(check: Check, layout: Layout, lastSeq: number, options: FlattenOptions): Promise<void> {
  const { store, source, scratch } = check;
  const flattener = createFlattener(layout, options);
  const setLatest = scratch.prepare('INSERT OR REPLACE INTO latest VALUES (?, ?)');
  function flush(): void {
    const taken = flattener.take();
    for (const [at, table] of layout.tables.entries()) if (taken[at]) addRows(scratch, 'wanted', table, taken[at]);
  }
  for await (const lines of readLines(store, source)) {
    for (const [at, line] of lines.entries()) {
      const row = parseJson(line) as Row;
      const { key, seq, op } = row._weir;
      if (seq > lastSeq) return flush();
      if (layout.mode === 'latest') setLatest.run(storableKey(key), seq);
      if (layout.mode === 'history' || op !== 'delete') flattener.add(row);
      if (at % ROWS_AT_ONCE === 0) flush();
    }
    flush();
  }
}

async function compare(check: Check): Promise<Omit<TableVerdict, 'source' | 'destination'>> {
  const { store, source, scratch } = check;
  const { position, rows, options } = await readTables(check);
  if (position.layout && options) await readShards(check, position.layout, position.seq, options);

  // These are read last, so that they cover an erasure or retention that ran beside the check.
  const totals = await lastTotals(store, source);
  const later = { after: commitKey(source, position.commit).sk };
  for await (const page of store.table.scan<Commit>(partition(source, 'commits'), later))
    if (position.layout && page.some(({ value }) => value.kind === 'erase'))
      throw new WeirError('An erasure has yet to reach it. Run `weir load`, and verify again.');
  const expired = totals.expired?.seq ?? 0;
  const messages = (scratch.prepare(DIFFERENCES).all({ expired }) as Difference[]).map(
    ({ tbl, kind, count, key }) =>
      `The table ${tbl} ${KINDS[kind].replace('%', counted(count, 'row'))}, as for the key ${JSON.stringify(key)}.`,
  );
  const status = messages.length > 0 ? 'differs' : 'same';
  return { status, commit: position.commit, rows, rowsBehind: totals.rows - position.seq, messages };
}

export async function verifyTables(
  store: Store,
  destination: DestinationConfig,
  source: string,
  { folder, redactor }: Pick<LoadOptions, 'folder' | 'redactor'>,
): Promise<TableVerdict> {
  const about = { source, destination: destination.name };
  try {
    return {
      ...about,
      ...(await withScratch(SCRATCH, (scratch) => compare({ store, destination, source, folder, scratch }))),
    };
  } catch (error) {
    return { ...about, ...UNCHECKED, messages: [redactor.text(reasonOf(error))] };
  }
}

export const UNCHECKED = { status: 'unchecked', commit: 0, rows: 0, rowsBehind: 0 } as const;
