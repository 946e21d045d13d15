import type { ShardEntry } from './shard-index.js';

/** Shards whose `seq` ranges overlap. Only `compact` makes a stretch of several, and keeps it small enough to hold. */
export interface SeqRange {
  shards: [ShardEntry, ...ShardEntry[]];
  lastSeq: number;
}

export async function* seqRangesOf(shards: AsyncIterable<ShardEntry>): AsyncIterable<SeqRange> {
  let stretch: SeqRange | undefined;
  for await (const shard of shards) {
    if (stretch && shard.firstSeq <= stretch.lastSeq) {
      stretch.shards.push(shard);
      stretch.lastSeq = Math.max(stretch.lastSeq, shard.lastSeq);
    } else {
      if (stretch) yield stretch;
      stretch = { shards: [shard], lastSeq: shard.lastSeq };
    }
  }
  if (stretch) yield stretch;
}
