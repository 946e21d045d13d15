import { SENT } from '../store/ports/events.js';
import type { Store } from '../store/ports/store.js';
import type { Commit } from './shard-index.js';

/** The event's `detail`. Fields may be added, but these keep their names and meanings. */
export interface ShardSealed {
  /** `weir-<name>-<stage>`. */
  stack: string;
  source: string;
  commit: number;
  run: string;
  sealedAt: string;
  /** From the root, as in the commit's file. */
  path: string;
  /** The shard's `s3://` URL. */
  location: string;
  rows: number;
  bytes: number;
  checksum: string;
  firstSeq: number;
  lastSeq: number;
}

/** Comes before the write that marks the commit as sealed, so a crash repeats an event and loses none. */
export async function announceShards({ events, blobs }: Store, source: string, commit: Commit): Promise<void> {
  const facts = { source, commit: commit.number, run: commit.run, sealedAt: new Date(commit.at).toISOString() };
  await events?.publish(
    commit.shards.map((shard) => {
      const detail: Omit<ShardSealed, 'stack'> = { ...shard, ...facts, location: blobs.locate(shard.path) };
      return { type: SENT.shardSealed, detail };
    }),
  );
}
