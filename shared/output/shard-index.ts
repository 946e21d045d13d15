// The shard index: one row for each commit, numbered from 1 without gaps. Creating row N is the commit point.
import { allOf } from '../batches.js';
import { sortable } from '../digest.js';
import { partition, rowKey } from '../layout.js';
import type { Store } from '../ports/store.js';
import type { Row, RowKey } from '../ports/table.js';

export interface Shard {
  /** From the root. */
  path: string;
  rows: number;
  bytes: number;
  /** `sha256:` and the hex digest of the file as it lies. */
  checksum: string;
  firstSeq: number;
  lastSeq: number;
}

/** All that a source has written up to a commit. `rows` is also the last `seq`. */
export interface Totals {
  rows: number;
  shards: number;
  inserts: number;
  updates: number;
  deletes: number;
  missed: number;
}

export const NO_TOTALS: Totals = { rows: 0, shards: 0, inserts: 0, updates: 0, deletes: 0, missed: 0 };

export interface Commit {
  number: number;
  run: string;
  at: number;
  shards: Shard[];
  totals: Totals;
  /** The manifest's path, until every step in it is carried out and the commit is sealed. */
  manifest?: string | undefined;
}

export function commitKey(source: string, number: number): RowKey {
  return rowKey(source, 'commits', sortable(number, 12));
}

export async function lastCommit({ table }: Store, source: string): Promise<Row<Commit> | undefined> {
  return (await allOf(table.scan<Commit>(partition(source, 'commits'), { descending: true, limit: 1 })))[0];
}

export interface ShardEntry extends Shard {
  commit: number;
  run: string;
  sealedAt: string;
}

/** The sealed shards, in `seq` order. */
export async function* listShards({ table }: Store, source: string): AsyncIterable<ShardEntry> {
  for await (const page of table.scan<Commit>(partition(source, 'commits'))) {
    for (const { value: commit } of page) {
      if (commit.manifest !== undefined) return;
      const sealedAt = new Date(commit.at).toISOString();
      for (const shard of commit.shards) yield { ...shard, commit: commit.number, run: commit.run, sealedAt };
    }
  }
}
