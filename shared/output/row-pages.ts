// Finds rows by `seq`, run or key, newest first, without reading a source's output from its start.
//
// The commit that holds a `seq` is found by bisection, and the index is read backwards from there. Rows are in `seq`
// order within a shard, but the shards that `compact` makes may overlap, and `erase` leaves gaps.
import { quoted } from '../base/records/quoted.js';
import { readRow } from '../store/change-row.js';
import { commitKey, partition } from '../store/layout.js';
import type { Store } from '../store/ports/store.js';
import { readShard } from './read-rows.js';
import { weirOf } from './shard-file.js';
import { type Commit, type ShardEntry, shardsBackFrom } from './shard-index.js';

/** Shards overlap only within one window of `compact`, which has at most this many. */
const MOST_OVERLAPPING = 5_000;
/** The machine that closed a run and the one that sealed its rows may disagree about the time. */
const CLOCK_SLACK_MS = 60_000;
const MOST_LATER_COMMITS = 1_000;

/** A source's output as of one commit. */
export interface Output {
  store: Store;
  source: string;
  at: Commit;
}

export interface NumberedLine {
  seq: number;
  line: string;
}

/** The first whole number from `low` to `high` that `isPast`, or `high + 1`. */
async function bisect(low: number, high: number, isPast: (at: number) => boolean | Promise<boolean>): Promise<number> {
  let [from, to] = [low, high + 1];
  while (from < to) {
    const middle = Math.floor((from + to) / 2);
    if (await isPast(middle)) to = middle;
    else from = middle + 1;
  }
  return from;
}

function firstCommit({ store, source, at }: Output, isPast: (commit: Commit) => boolean): Promise<number> {
  return bisect(at.totals.expired?.commit ?? 1, at.number, async (number) => {
    const row = await readRow<Commit>(store, commitKey(source, number));
    return row !== undefined && isPast(row.value);
  });
}

/** The shards that begin at or before `seq`, by falling `firstSeq`. */
async function* shardsUpTo(output: Output, seq: number): AsyncIterable<ShardEntry> {
  const { store, source, at } = output;
  // `recover` may file the later of two overlapping shards under the next commit.
  const from = seq >= at.totals.rows ? at.number : (await firstCommit(output, ({ totals }) => totals.rows >= seq)) + 1;
  for await (const shard of shardsBackFrom(store, source, at, from)) if (shard.firstSeq <= seq) yield shard;
}

const numbered = (line: string): NumberedLine => ({ seq: weirOf(line).seq, line });
const newestFirst = (a: NumberedLine, b: NumberedLine): number => b.seq - a.seq;

/** The newest `limit` lines whose `seq` is from `lowest` to `highest`. */
export async function linesBack(
  output: Output,
  { lowest, highest, limit }: { lowest: number; highest: number; limit: number },
): Promise<NumberedLine[]> {
  let kept: NumberedLine[] = [];
  let passed = 0;
  if (highest < lowest) return kept;
  for await (const shard of shardsUpTo(output, highest)) {
    if (shard.lastSeq < (kept[limit - 1]?.seq ?? lowest)) {
      if (++passed > MOST_OVERLAPPING) break;
      continue;
    }
    const lines = await readShard(output.store, output.source, shard);
    const end = await bisect(0, lines.length - 1, (index) => weirOf(lines[index] as string).seq > highest);
    const found = lines.slice(Math.max(0, end - limit), end).map(numbered);
    kept = [...kept, ...found.filter(({ seq }) => seq >= lowest)].sort(newestFirst).slice(0, limit);
    const wanted = Math.min(limit, highest - lowest + 1);
    const hasNoGap = kept[wanted - 1]?.seq === highest - wanted + 1;
    if (hasNoGap) break;
  }
  return kept;
}

/** The last `seq` that a run sealed, given when it ended. */
export async function lastSeqOfRun(output: Output, run: string, end: number): Promise<number | undefined> {
  const { store, source } = output;
  const after = commitKey(source, await firstCommit(output, ({ at }) => at > end + CLOCK_SLACK_MS)).sk;
  const options = { descending: true, after, limit: MOST_LATER_COMMITS };
  for await (const page of store.table.scan<Commit>(partition(source, 'commits'), options)) {
    const own = page.find(({ value }) => value.run === run);
    if (own) return own.value.totals.rows;
  }
  return undefined;
}

export interface KeyLines {
  lines: NumberedLine[];
  /** Set if the search stopped early. It goes on with this as `from`. */
  next?: number | undefined;
}

/**
 * A key's lines in the shards that begin at or before `from`. Nothing indexes a key's earlier rows, so this searches the
 * shards' text, until `isEnough` says that the caller should hear of it.
 */
export async function linesOfKey(
  output: Output,
  key: string,
  from: number,
  isEnough: (found: readonly NumberedLine[]) => boolean,
): Promise<KeyLines> {
  // A shard has these line separators escaped. One of release 0.1.0 may not, so the search looks for what precedes them.
  const [mark = ''] = `"_weir":{"key":${quoted(key)},`.split(/[\u0085\u2028\u2029]/);
  const lines: NumberedLine[] = [];
  let [lowest, passed] = [0, 0];
  for await (const shard of shardsUpTo(output, from)) {
    if (shard.lastSeq < lowest) {
      if (++passed > MOST_OVERLAPPING) break;
      continue;
    }
    for (const line of await readShard(output.store, output.source, shard)) {
      const facts = line.includes(mark) ? weirOf(line) : undefined;
      if (facts?.key !== key) continue;
      lines.push({ seq: facts.seq, line });
      // Only a key that was deleted has rows before an insert.
      if (facts.op === 'insert' && output.at.totals.deletes === 0) lowest = facts.seq;
    }
    if (lowest === 0 && shard.firstSeq > 1 && isEnough(lines))
      return { lines: lines.sort(newestFirst), next: shard.firstSeq - 1 };
  }
  return { lines: lines.sort(newestFirst) };
}
