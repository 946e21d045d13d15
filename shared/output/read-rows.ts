import pMap from 'p-map';
import { WeirError } from '../base/errors.js';
import { type JsonObject, parseJson } from '../base/records/json.js';
import type { SealedRow } from '../sources/source.js';
import type { Store } from '../store/ports/store.js';
import { type Marks, readMarks, refuseIfReset } from './fence.js';
import { seqRangesOf } from './seq-ranges.js';
import { checksumOf, unpackShard, weirOf } from './shard-file.js';
import { IndexMoved, listShards, type Shard } from './shard-index.js';
import { refuseStaleIndex } from './stale-index.js';

export interface ReadOptions {
  afterSeq?: number | undefined;
  /** The source's marks when the reader began, if it has read something already. A reset since then is an error. */
  since?: Marks | undefined;
}

export class ShardFault extends WeirError {
  constructor(
    readonly path: string,
    message: string,
  ) {
    super(message);
  }
}

/** A shard's stored bytes, checked against the index. */
export async function readShardFile({ blobs }: Store, source: string, { path, checksum }: Shard): Promise<Buffer> {
  const content = await blobs.get(path);
  if (content !== undefined && checksumOf(content) === checksum) return content;
  const fault = content === undefined ? 'is missing' : 'has changed since it was sealed';
  throw new ShardFault(
    path,
    `The shard ${blobs.locate(path)} ${fault}. Put it back, or start over with \`weir reset ${source}\`.`,
  );
}

export async function readShard(store: Store, source: string, shard: Shard): Promise<string[]> {
  return unpackShard(shard.path, await readShardFile(store, source, shard));
}

/** The lines of several shards, in `seq` order. */
export function mergeLines(shards: readonly string[][]): string[] {
  if (shards.length === 1) return shards[0] ?? [];
  const numbered = shards.flat().map((line) => ({ line, seq: weirOf(line).seq }));
  return numbered.sort((a, b) => a.seq - b.seq).map(({ line }) => line);
}

/** A source's live lines in `seq` order, about a shard at a time. It throws `SourceReset` if a reset overtakes it. */
export async function* readLines(
  store: Store,
  source: string,
  { afterSeq = 0, since }: ReadOptions = {},
): AsyncIterable<string[]> {
  const began = since ?? (await readMarks(store, source));
  const checkNotReset = async (): Promise<void> => refuseIfReset(source, began, await readMarks(store, source));
  let done = afterSeq;
  let unreadable: string | undefined;
  for (;;) {
    try {
      await refuseStaleIndex(store, source);
      for await (const { shards, lastSeq } of seqRangesOf(listShards(store, source))) {
        if (lastSeq <= done) continue;
        const lines = mergeLines(await pMap(shards, (shard) => readShard(store, source, shard), { concurrency: 8 }));
        await checkNotReset();
        yield shards[0].firstSeq > done ? lines : lines.filter((line) => weirOf(line).seq > done);
        done = lastSeq;
      }
      return await checkNotReset();
    } catch (error) {
      await checkNotReset();
      // A rewrite may have replaced the shard since it was listed. It is lost only if the index still names it.
      if (error instanceof ShardFault && error.path !== unreadable) unreadable = error.path;
      else if (!(error instanceof IndexMoved)) throw error;
    }
  }
}

export interface ReadRow extends SealedRow {
  url: string | null;
  fetchedAt: string;
}

export function* rowsOf(lines: readonly string[]): Iterable<ReadRow> {
  for (const line of lines) {
    const { _weir, ...value } = parseJson(line) as JsonObject;
    const { seq, key, op, url, run, fetchedAt } = _weir as unknown as ReadRow;
    yield { seq, key, op, url, run, fetchedAt, value };
  }
}

export async function* readRows(store: Store, source: string, options: ReadOptions = {}): AsyncIterable<ReadRow> {
  for await (const lines of readLines(store, source, options)) yield* rowsOf(lines);
}
