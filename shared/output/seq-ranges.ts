import type { ShardEntry } from './shard-index.js';

/** Shards whose `seq` ranges overlap. Only `compact` makes shards overlap, and few enough to fit in memory. */
export interface SeqRange {
  shards: [ShardEntry, ...ShardEntry[]];
  lastSeq: number;
}

export async function* seqRangesOf(shards: AsyncIterable<ShardEntry>): AsyncIterable<SeqRange> {
  let range: SeqRange | undefined;
  for await (const shard of shards) {
    if (range && shard.firstSeq <= range.lastSeq) {
      range.shards.push(shard);
      range.lastSeq = Math.max(range.lastSeq, shard.lastSeq);
    } else {
      if (range) yield range;
      range = { shards: [shard], lastSeq: shard.lastSeq };
    }
  }
  if (range) yield range;
}
