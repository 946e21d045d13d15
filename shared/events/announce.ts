// Each of these is called before the write that marks its step as done, so a crash repeats an event and loses none.
import type { RunSummary } from '../engine/summary.js';
import type { Commit } from '../output/shard-index.js';
import type { Store } from '../ports/store.js';
import { SENT } from './names.js';
import type { ShardSealed } from './types.js';

/** An event that EventBridge refused for its size would keep its run open for ever. */
const REASONS = { count: 20, length: 1_000 };

export async function announceShards({ events, blobs }: Store, source: string, commit: Commit): Promise<void> {
  const facts = { source, commit: commit.number, run: commit.run, sealedAt: new Date(commit.at).toISOString() };
  await events?.publish(
    commit.shards.map((shard) => {
      const detail: Omit<ShardSealed, 'stack'> = { ...shard, ...facts, location: blobs.locate(shard.path) };
      return { type: SENT.shardSealed, detail };
    }),
  );
}

export async function announceRun({ events }: Store, summary: RunSummary): Promise<void> {
  const reasons = summary.reasons.slice(0, REASONS.count).map((reason) => reason.slice(0, REASONS.length));
  await events?.publish([{ type: SENT.runFinished, detail: { ...summary, reasons } }]);
}
