// A source's commits and rows as a loader reads them, from a position onward.
import { messageOf, WeirError } from '../../base/errors.js';
import { readLines, readShard, readShardFile, ShardFault } from '../../output/read-rows.js';
import { seqRangesOf } from '../../output/seq-ranges.js';
import { unpackInPieces, weirOf } from '../../output/shard-file.js';
import { type Commit, lastCommit, shardsAt, visibleCommit } from '../../output/shard-index.js';
import { commitKey, commitPath, partition } from '../../store/layout.js';
import type { Store } from '../../store/ports/store.js';

/** A transaction takes whole commits until it has this many rows, or commits. */
const TRANSACTION = { rows: 50_000, commits: 200 };
/** The most rows that are in memory as cells at one time. */
const BATCH_ROWS = 5_000;

/** The commits for one transaction: those after `from`, up to `lastCommit` at most. */
export async function nextCommits(
  { table }: Store,
  source: string,
  from: { commit: number; seq: number },
  lastCommit: number,
): Promise<Commit[]> {
  const commits: Commit[] = [];
  const range = {
    after: commitKey(source, from.commit).sk,
    limit: Math.min(TRANSACTION.commits, lastCommit - from.commit),
  };
  if (range.limit <= 0) return commits;
  for await (const page of table.scan<Commit>(partition(source, 'commits'), range)) {
    for (const { value } of page) {
      commits.push(value);
      if (value.totals.rows - from.seq >= TRANSACTION.rows) return commits;
    }
  }
  return commits;
}

export interface Batch {
  lines: string[];
  /** No rewrite has touched these rows, nor any others since the position. */
  isAsSealed: boolean;
}

/**
 * Reads each commit's own shards, which costs the same however long the source's history is. Once a rewrite has moved
 * or removed some, it finds the rest through the whole index.
 */
async function* shardsOf(
  store: Store,
  source: string,
  afterSeq: number,
  commits: readonly Commit[],
): AsyncIterable<Batch> {
  const lastSeq = commits.at(-1)?.totals.rows ?? afterSeq;
  let done = afterSeq;
  try {
    for (const shard of commits.flatMap(({ shards }) => shards)) {
      if (shard.firstSeq !== done + 1 || shard.lastSeq !== done + shard.rows || shard.lastSeq > lastSeq) break;
      for await (const lines of unpackInPieces(shard.path, await readShardFile(store, source, shard)))
        yield { lines, isAsSealed: shard.sealedAt === undefined };
      done = shard.lastSeq;
    }
  } catch (error) {
    // A rewrite may have replaced the shard just now. If it is really lost, `readLines` says so.
    if (!(error instanceof ShardFault)) throw error;
  }
  if (done >= lastSeq) return;
  for await (const lines of readLines(store, source, { afterSeq: done })) {
    const last = lines.at(-1);
    const reached = last === undefined ? done : weirOf(last).seq;
    yield {
      lines: reached <= lastSeq ? lines : lines.filter((line) => weirOf(line).seq <= lastSeq),
      isAsSealed: false,
    };
    if (reached >= lastSeq) return;
  }
}

/** The rows of these commits, in `seq` order. Small shards are joined and large ones are split. */
export async function* readBatches(
  store: Store,
  source: string,
  afterSeq: number,
  commits: readonly Commit[],
  batchChars: number,
): AsyncIterable<Batch> {
  let [lines, chars, isAsSealed]: [string[], number, boolean] = [[], 0, true];
  for await (const piece of shardsOf(store, source, afterSeq, commits)) {
    isAsSealed &&= piece.isAsSealed;
    for (const line of piece.lines) {
      lines.push(line);
      chars += line.length;
      if (lines.length < BATCH_ROWS && chars < batchChars) continue;
      yield { lines, isAsSealed };
      [lines, chars] = [[], 0];
    }
  }
  if (lines.length > 0) yield { lines, isAsSealed };
}

/** The SHA-256 digests, in hex, of the keys that an `erase` commit took. */
export async function erasedDigests({ blobs }: Store, source: string, commit: number): Promise<string[]> {
  const path = commitPath(source, commit);
  const content = await blobs.get(path);
  try {
    if (content === undefined) throw new Error('it is missing');
    const { erased = [] }: { erased?: string[] } = JSON.parse(content.toString());
    return erased.map((digest) => digest.replace('sha256:', ''));
  } catch (error) {
    throw new WeirError(
      `${blobs.locate(path)} lists erased keys, and cannot be read (${messageOf(error)}). Put it back, or run \`weir load --reload\`.`,
    );
  }
}

/**
 * Each `seq` that `erase` has taken, but for those that retention has passed. That covers a record's rows under a key from
 * before a `--rekey`, which no digest names if another record has rows under that key too.
 */
export async function* erasedSeqs(store: Store, source: string): AsyncIterable<number> {
  const newest = await visibleCommit(store, source, await lastCommit(store, source));
  let next = (newest?.totals.expired?.seq ?? 0) + 1;
  for await (const { shards, lastSeq } of seqRangesOf(shardsAt(store, source, newest))) {
    const { firstSeq } = shards[0];
    for (let seq = next; seq < firstSeq; seq++) yield seq;
    next = lastSeq + 1;
    if (shards.reduce((sum, { rows }) => sum + rows, 0) === next - firstSeq) continue;
    const left = new Set<number>();
    for (const shard of shards) for (const line of await readShard(store, source, shard)) left.add(weirOf(line).seq);
    for (let seq = firstSeq; seq <= lastSeq; seq++) if (!left.has(seq)) yield seq;
  }
  for (let seq = next; seq <= (newest?.totals.rows ?? 0); seq++) yield seq;
}
