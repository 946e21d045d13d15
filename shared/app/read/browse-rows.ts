// A page of a source's rows, and the history of one key. Neither reads more than a few shards at a time.
import { readHead } from '../../engine/state/head.js';
import { findRun } from '../../engine/state/run-history.js';
import { isLive, readStates } from '../../output/key-state.js';
import { ShardFault } from '../../output/read-rows.js';
import { lastSeqOfRun, linesBack, linesOfKey, type Output } from '../../output/row-pages.js';
import { IndexMoved, lastCommit, visibleCommit } from '../../output/shard-index.js';
import type { Workspace } from '../workspace/workspace.js';
import type { KeyHistory, RowPage } from './detail-types.js';

/** A page ends early once its rows are this long. It always has one row. */
const PAGE_CHARS = 4 * 2 ** 20;
/** One search for a key's rows ends after this long, or with this many rows. The caller may then ask for more. */
const SEARCH = { ms: 700, rows: 20 };

const NO_ROWS: RowPage = { lines: [], lowest: 1, highest: 0, older: null };

/** Gives nothing if the source has sealed nothing. `read` is called again if a rewrite replaces a shard under it. */
export async function withOutput<T>(
  workspace: Workspace,
  source: string,
  read: (output: Output) => Promise<T>,
): Promise<T | undefined> {
  const store = await workspace.existingStore();
  if (!store) return undefined;
  const attempt = async (): Promise<T | undefined> => {
    const at = await visibleCommit(store, source, await lastCommit(store, source));
    return at && read({ store, source, at });
  };
  return attempt().catch((error: unknown) => {
    if (error instanceof ShardFault || error instanceof IndexMoved) return attempt();
    throw error;
  });
}

/** The first and last `seq` that a run has sealed. The first is the higher if there is none. */
async function rangeOfRun(output: Output, id: string): Promise<[number, number]> {
  const { store, source, at } = output;
  const { open } = await readHead(store, source);
  if (open?.id === id && open.phase !== 'requested') return [open.before.rows + 1, at.totals.rows];
  const run = await findRun(store, source, id);
  if (!run || run.status === 'open' || run.rows === 0) return [1, 0];
  const last = await lastSeqOfRun(output, run.id, Date.parse(run.end));
  return last === undefined ? [1, 0] : [last - run.rows + 1, last];
}

export interface RowQuery {
  /** The highest `seq` wanted. By default, the newest. */
  from?: number | undefined;
  /** Only the rows that this run sealed. */
  run?: string | undefined;
  limit: number;
}

export async function readRowPage(workspace: Workspace, source: string, query: RowQuery): Promise<RowPage> {
  const { from = Number.POSITIVE_INFINITY, run, limit } = query;
  const page = await withOutput(workspace, source, async (output): Promise<RowPage> => {
    const { totals } = output.at;
    const [first, highest] = run === undefined ? [1, totals.rows] : await rangeOfRun(output, run);
    const lowest = Math.max(first, (totals.expired?.seq ?? 0) + 1);
    const found = await linesBack(output, { lowest, highest: Math.min(from, highest), limit });
    let chars = 0;
    const rows = found.filter(({ line }, index) => {
      chars += line.length;
      return index === 0 || chars <= PAGE_CHARS;
    });
    const oldest = rows.at(-1)?.seq ?? lowest;
    const hasMore = rows.length < found.length || (found.length === limit && oldest > lowest);
    return { lines: rows.map(({ line }) => line), lowest, highest, older: hasMore ? oldest - 1 : null };
  });
  return page ?? NO_ROWS;
}

/** Without `from`, this gives the key's newest row alone, which its stored state points at. */
export async function readKeyHistory(
  workspace: Workspace,
  source: string,
  { key, from }: { key: string; from?: number | undefined },
): Promise<KeyHistory> {
  const history = await withOutput(workspace, source, async (output): Promise<KeyHistory | undefined> => {
    const [stored] = await readStates(output.store, source, [key]);
    if (!stored) return undefined;
    if (stored.erased) return { state: 'erased', lines: [], older: null };
    const state = isLive(stored) ? 'live' : 'deleted';
    const { seq } = stored;
    if (from === undefined) {
      const newest = await linesBack(output, { lowest: seq, highest: seq, limit: 1 });
      return { state, lines: newest.map(({ line }) => line), older: seq };
    }
    const until = performance.now() + SEARCH.ms;
    const isEnough = (found: readonly unknown[]): boolean => found.length >= SEARCH.rows || performance.now() > until;
    const { lines, next = null } = await linesOfKey(output, key, from, isEnough);
    return { state, lines: lines.map(({ line }) => line), older: next };
  });
  return history ?? { state: 'unknown', lines: [], older: null };
}
