// Merges small shards. A commit takes a *window* of neighbours in `seq` order, and merges those of each folder. The
// merged shards of one window may overlap, and a reader must hold them together, so a window is bounded.
import { posix } from 'node:path';
import pMap, { pMapIterable } from 'p-map';
import type { Store } from '../../store/ports/store.js';
import { mergeLines, readShard } from '../read-rows.js';
import { type SeqRange, seqRangesOf } from '../seq-ranges.js';
import { type ShardEntry, shardsAt } from '../shard-index.js';
import { type Draft, rewrite } from './rewrite.js';

const COMPACT_ROWS = 100_000;

/**
 * Limits on a window's stored bytes, and on its uncompressed text, whose size is known only once the shards are read.
 */
const WINDOW = { shards: 5_000, bytes: 32 * 2 ** 20, chars: 32 * 2 ** 20 };
const READ_AHEAD = 4;

export interface Compacted {
  /** How many shards were merged, and how many resulted. */
  merged: number;
  into: number;
  commits: number[];
}

export interface CompactOptions {
  rows?: number | undefined;
  /** Wraps each commit, so that the caller can keep the sealer waiting for just that long. */
  turn?: <T>(work: () => Promise<T>) => Promise<T>;
}

/** Where the next window begins. */
interface Place {
  commit: number;
  afterSeq: number;
}

function mergeable(window: readonly SeqRange[]): ShardEntry[][] {
  const groups = new Map<string, ShardEntry[]>();
  for (const shard of window.flatMap(({ shards }) => shards)) {
    const name = posix.dirname(shard.path) + posix.extname(shard.path);
    const group = groups.get(name) ?? [];
    groups.set(name, group);
    group.push(shard);
  }
  return [...groups.values()].filter((group) => group.length > 1);
}

async function nextWindow(ranges: AsyncIterable<SeqRange>, afterSeq: number, mostRows: number): Promise<SeqRange[]> {
  let window: SeqRange[] = [];
  let held = { shards: 0, rows: 0, bytes: 0 };
  const plus = ({ shards }: SeqRange): typeof held =>
    shards.reduce(
      (sum, { rows, bytes }) => ({ shards: sum.shards + 1, rows: sum.rows + rows, bytes: sum.bytes + bytes }),
      held,
    );
  for await (const range of ranges) {
    if (range.lastSeq <= afterSeq) continue;
    const { shards, rows, bytes } = plus(range);
    if (shards > WINDOW.shards || rows > mostRows || bytes > WINDOW.bytes) {
      if (mergeable(window).length > 0) return window;
      [window, held] = [[], { shards: 0, rows: 0, bytes: 0 }];
    }
    window.push(range);
    held = plus(range);
  }
  return mergeable(window).length > 0 ? window : [];
}

/** Gives the place where the next window begins, or `undefined` after the last window. */
async function mergeWindow(
  store: Store,
  source: string,
  draft: Draft,
  from: Place,
  rows: number,
): Promise<Place | undefined> {
  const window = await nextWindow(seqRangesOf(shardsAt(store, source, draft.base, from.commit)), from.afterSeq, rows);
  const read = async (range: SeqRange): Promise<[SeqRange, string[][]]> => [
    range,
    await pMap(range.shards, (shard) => readShard(store, source, shard), { concurrency: 1 }),
  ];

  const lines = new Map<ShardEntry, string[] | undefined>();
  const taken: SeqRange[] = [];
  let chars = 0;
  for await (const [range, texts] of pMapIterable(window, read, { concurrency: READ_AHEAD })) {
    for (const line of texts.flat()) chars += line.length;
    if (chars > WINDOW.chars && taken.length > 0) break;
    for (const [i, shard] of range.shards.entries()) lines.set(shard, texts[i]);
    taken.push(range);
  }
  for (const group of mergeable(taken))
    await draft.replaceShards(group, mergeLines(group.map((shard) => lines.get(shard) ?? [])));
  const last = taken.at(-1);
  return last && { commit: last.shards[0].commit, afterSeq: last.lastSeq };
}

export async function compact(
  store: Store,
  source: string,
  { rows = COMPACT_ROWS, turn = (work) => work() }: CompactOptions = {},
): Promise<Compacted> {
  const result: Compacted = { merged: 0, into: 0, commits: [] };
  for (let place: Place | undefined = { commit: 1, afterSeq: 0 }; place !== undefined; ) {
    const from: Place = place;
    const { planned, commit } = await turn(() =>
      rewrite(store, source, 'compact', async (draft) => ({
        next: await mergeWindow(store, source, draft, from, rows),
        replaced: draft.manifest.replaced,
      })),
    );
    for (const { old } of planned.replaced) result.merged += old.length;
    result.into += planned.replaced.length;
    if (commit !== undefined) result.commits.push(commit);
    place = planned.next;
  }
  return result;
}
