// Writes some whole commits into a source's tables, inside a transaction that the caller holds.
import { batchesOf } from '../../base/collections.js';
import { parseJson } from '../../base/records/json.js';
import { tableNameOf } from '../../base/sql-names.js';
import type { DestinationOutline } from '../../config/destinations.js';
import type { Row } from '../../output/read-commits.js';
import type { Commit } from '../../output/shard-index.js';
import type { Store } from '../../store/ports/store.js';
import { type Batch, erasedDigests, erasedSeqs, readBatches } from './commit-log.js';
import type { Database } from './database.js';
import { createFlattener } from './flatten.js';
import type { Layout } from './layout.js';
import {
  applyChanges,
  deleteDigests,
  deleteKeys,
  deleteSeqs,
  type FoundTables,
  refuseChanges,
  schemaChanges,
} from './tables.js';
import { storableKey } from './values.js';

const SEQS_A_STATEMENT = 50_000;

export interface Load {
  store: Store;
  db: Database;
  destination: DestinationOutline;
  source: string;
}

export interface Write {
  commits: readonly Commit[];
  afterSeq: number;
  /** The layout that the database has, and its tables as they are. */
  stored: Layout | undefined;
  found: FoundTables;
  /** The layout to start from. It is extended in place. */
  layout: Layout;
  /** A change of schema is refused. */
  isFrozen: boolean;
  /** The tables have seen every earlier row, so they cannot hold the key of an `insert`. */
  hasEveryRow: boolean;
}

export interface Written {
  rows: number;
  warnings: Set<string>;
  /**
   * The schema had to change after rows were written, which DuckDB cannot do in one transaction. `layout` now fits all
   * the commits, and the caller must roll back and write them again from it.
   */
  isOutgrown: boolean;
}

/** Each key's last row, and the keys that the tables may hold already. */
function lastRows(rows: readonly Row[], areInsertsNew: boolean): { kept: Row[]; outdated: string[] } {
  const last = new Map<string, Row>();
  const outdated: string[] = [];
  for (const row of rows) {
    const { key, op } = row._weir;
    if (!last.has(key) && (op !== 'insert' || !areInsertsNew)) outdated.push(storableKey(key));
    last.set(key, row);
  }
  return { kept: [...last.values()].filter(({ _weir }) => _weir.op !== 'delete'), outdated };
}

async function applyErasures({ store, db, source }: Load, { commits, layout }: Write): Promise<void> {
  // What was erased before the first load began was never loaded.
  const erasures = commits.filter(({ kind, number }) => kind === 'erase' && number > (layout.firstLoad?.commit ?? 0));
  for (const { number, totals } of erasures)
    await deleteDigests(db, layout, await erasedDigests(store, source, number), totals.rows);
  if (erasures.length === 0) return;
  for await (const seqs of batchesOf(erasedSeqs(store, source), SEQS_A_STATEMENT)) await deleteSeqs(db, layout, seqs);
}

export async function writeCommits(load: Load, write: Write): Promise<Written> {
  const { store, db, destination, source } = load;
  const { commits, afterSeq, stored, found, layout, isFrozen, hasEveryRow } = write;
  const otherTables = destination.sources.map(tableNameOf);
  const flattener = createFlattener(layout, { limits: db.limits, found, otherTables });
  const written: Written = { rows: 0, warnings: flattener.warnings, isOutgrown: false };
  let applied: Layout | undefined;

  async function changeSchema(): Promise<void> {
    const changes = schemaChanges(db, applied ?? stored, layout);
    if (isFrozen) refuseChanges(changes, commits.at(-1)?.number ?? 0);
    if (applied) written.isOutgrown = changes.length > 0;
    else await applyChanges(db, layout, changes);
    applied ??= structuredClone(layout);
  }

  /** Gives the keys to delete first. It is a function of its own so that no parsed row is kept while the database works. */
  function flatten({ lines, isAsSealed }: Batch): string[] {
    const rows = lines.map((line) => parseJson(line) as Row);
    const { kept, outdated } =
      layout.mode === 'latest' ? lastRows(rows, hasEveryRow && isAsSealed) : { kept: rows, outdated: [] };
    for (const row of kept) flattener.add(row);
    return outdated;
  }

  for await (const batch of readBatches(store, source, afterSeq, commits, db.batchChars)) {
    const outdated = flatten(batch);
    const cells = flattener.take();
    written.rows += batch.lines.length;
    await changeSchema();
    if (written.isOutgrown) continue;
    if (outdated.length > 0) await deleteKeys(db, layout, outdated);
    for (const [at, { name, columns }] of layout.tables.entries())
      if (cells[at]) await db.append(name, columns, cells[at]);
  }
  await changeSchema();
  if (!written.isOutgrown) await applyErasures(load, write);
  return written;
}
