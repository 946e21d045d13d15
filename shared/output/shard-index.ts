// The shard index: one row for each commit, numbered from 1 without gaps. Creating row N is the commit point.
//
// A rewrite (`compact`, `erase`, retention) revises the rows of earlier commits, one at a time. So a reader first fixes
// the commit that it reads at, and takes from each row what the row said then.

import { allOf } from '../base/collections.js';
import { WeirError } from '../base/errors.js';
import { readRow } from '../store/change-row.js';
import { commitKey, partition } from '../store/layout.js';
import type { Store } from '../store/ports/store.js';
import type { StoredRow } from '../store/ports/table.js';

export interface Shard {
  /** The shard's path, relative to the store's root. */
  path: string;
  rows: number;
  bytes: number;
  /** `sha256:` and the hex digest of the stored file, compressed if the shard is. */
  checksum: string;
  /** The shard's range of `seq`. Only a rewritten shard may have gaps within that range. */
  firstSeq: number;
  lastSeq: number;
  /** For a rewritten shard: when its newest row was first sealed. */
  sealedAt?: string | undefined;
}

/** All that a source has written up to a commit. `rows` is also the last `seq`. */
export interface Totals {
  rows: number;
  shards: number;
  inserts: number;
  updates: number;
  deletes: number;
  missed: number;
  /** Rows that `erase` and retention have taken out. */
  removed?: number | undefined;
  /** Keys that were live when they were erased. */
  erased?: number | undefined;
  /** Retention has dropped every row up to `seq`, and so all that was filed before `commit`. */
  expired?: { seq: number; commit: number } | undefined;
}

export function liveKeys({ inserts, deletes, erased = 0 }: Totals): number {
  return inserts - deletes - erased;
}

export const NO_TOTALS: Totals = { rows: 0, shards: 0, inserts: 0, updates: 0, deletes: 0, missed: 0 };

export type RewriteKind = 'compact' | 'erase' | 'retention';

export interface Commit {
  number: number;
  run: string;
  at: number;
  /** The shards filed under this commit: those that it sealed, until a rewrite replaces them. */
  shards: Shard[];
  totals: Totals;
  /** Set if the commit is a rewrite, which adds no row and so seals no shard of its own. */
  kind?: RewriteKind | undefined;
  /** The rewrite has revised the index, and only has old files left to remove. */
  switched?: boolean | undefined;
  /**
   * The last rewrite that changed this row, the value that `shards` had before, and the rewrite that had set that value
   * (or 0).
   */
  revised?: { by: number; was: Shard[]; before: number } | undefined;
  /** A digest of what the commit's file under `commits/` lists. It is set when `shards` differs from that list. */
  listed?: string | undefined;
  /** The receipts of the staged entries that it settled, joined. See `receipts.ts`. */
  receipts?: string | undefined;
  /** The manifest's path, until every step in it is carried out and the commit is sealed. */
  manifest?: string | undefined;
}

export async function lastCommit({ table }: Store, source: string): Promise<StoredRow<Commit> | undefined> {
  return (await allOf(table.scan<Commit>(partition(source, 'commits'), { descending: true, limit: 1 })))[0];
}

export async function lastTotals(store: Store, source: string): Promise<Totals> {
  return (await lastCommit(store, source))?.value.totals ?? NO_TOTALS;
}

export interface ShardEntry extends Shard {
  commit: number;
  run: string;
  sealedAt: string;
}

/**
 * Two rewrites have changed an index row since the reader began. The row keeps only one earlier value, so the reader
 * must start again.
 */
export class IndexMoved extends WeirError {}

/** The newest commit whose shards are all in place: the last commit, or the one before it. */
export async function visibleCommit(
  store: Store,
  source: string,
  row: StoredRow<Commit> | undefined,
): Promise<Commit | undefined> {
  const last = row?.value;
  if (last === undefined || last.manifest === undefined || last.switched) return last;
  return (await readRow<Commit>(store, commitKey(source, last.number - 1)))?.value;
}

function shardsAsOf(source: string, { shards, revised }: Commit, number: number): Shard[] {
  if (revised === undefined || revised.by <= number) return shards;
  if (revised.before <= number) return revised.was;
  throw new IndexMoved(`The shards of ${source} were rewritten while they were being listed. Try again.`);
}

function entriesOf(source: string, commit: Commit, at: Commit): ShardEntry[] {
  return shardsAsOf(source, commit, at.number).map((shard) => {
    const sealedAt = shard.sealedAt ?? new Date(commit.at).toISOString();
    return { ...shard, commit: commit.number, run: commit.run, sealedAt };
  });
}

/** The shards that were live at a commit, by `firstSeq`, from those filed under commit `from` onward. */
export async function* shardsAt(
  { table }: Store,
  source: string,
  at: Commit | undefined,
  from = 1,
): AsyncIterable<ShardEntry> {
  if (at === undefined) return;
  const after = commitKey(source, Math.max(from, at.totals.expired?.commit ?? 1) - 1).sk;
  for await (const page of table.scan<Commit>(partition(source, 'commits'), { after })) {
    for (const { value: commit } of page) {
      if (commit.number > at.number) return;
      yield* entriesOf(source, commit, at);
    }
  }
}

/** As `shardsAt`, but backwards from those filed under commit `from`. */
export async function* shardsBackFrom(
  { table }: Store,
  source: string,
  at: Commit,
  from = at.number,
): AsyncIterable<ShardEntry> {
  let number = Math.min(from, at.number) + 1;
  // Most readers want only a few shards, so the reads start small. A compaction leaves many commits with none.
  for (let limit = 16; ; limit = Math.min(1_000, limit * 4)) {
    const options = { descending: true, limit, after: commitKey(source, number).sk };
    const rows = await allOf(table.scan<Commit>(partition(source, 'commits'), options));
    for (const { value: commit } of rows) {
      number = commit.number;
      if (number < (at.totals.expired?.commit ?? 1)) return;
      yield* entriesOf(source, commit, at).reverse();
    }
    if (rows.length < limit) return;
  }
}

/** The live shards, in `seq` order. */
export async function* listShards(store: Store, source: string): AsyncIterable<ShardEntry> {
  yield* shardsAt(store, source, await visibleCommit(store, source, await lastCommit(store, source)));
}
