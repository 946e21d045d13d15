import { SENT } from '../store/ports/events.js';
import type { Store } from '../store/ports/store.js';
import { sendOrKeep } from './outbox.js';
import type { Commit } from './shard-index.js';

/**
 * The event's `detail`. Fields may be added, but these keep their names and meanings.
 *
 * @example
 * ```ts
 * import type { ShardSealed } from '@weir-data/weir';
 *
 * const describe = ({ rows, location }: ShardSealed) => `${rows} rows in ${location}`;
 * ```
 */
export interface ShardSealed {
  /** `weir-<name>-<stage>`. */
  stack: string;
  /** The source's name. */
  source: string;
  /** The number of the commit that holds the shard. */
  commit: number;
  /** The run's id. */
  run: string;
  /** When the commit was made, in ISO 8601. */
  sealedAt: string;
  /** From the root, as in the commit's file. */
  path: string;
  /** The shard's `s3://` URL. */
  location: string;
  /** Rows in the shard. */
  rows: number;
  /** The size of the shard's file. */
  bytes: number;
  /** The shard's checksum, as in the commit's file. */
  checksum: string;
  /** The `_weir.seq` of the first row. */
  firstSeq: number;
  /** The `_weir.seq` of the last row. */
  lastSeq: number;
}

/** Comes before the write that marks the commit as sealed, so a crash repeats an event and loses none. */
export async function announceShards(store: Store, source: string, commit: Commit): Promise<void> {
  const facts = { source, commit: commit.number, run: commit.run, sealedAt: new Date(commit.at).toISOString() };
  await sendOrKeep(
    store,
    source,
    commit.shards.map((shard) => {
      const detail: Omit<ShardSealed, 'stack'> = { ...shard, ...facts, location: store.blobs.locate(shard.path) };
      return { type: SENT.shardSealed, detail };
    }),
  );
}
