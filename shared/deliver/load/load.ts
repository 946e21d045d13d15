// Loads one destination over one connection, and reports on each of its sources. A failure is a result and not an
// exception, since the other sources and destinations go on.

import { messageOf } from '../../base/errors.js';
import type { Redactor } from '../../base/options/source-options.js';
import type { DestinationConfig } from '../../config/destinations.js';
import type { Store } from '../../store/ports/store.js';
import { type Database, LoadRefused } from './database.js';
import { loadNext } from './load-source.js';
import { type LoadNote, noteLoad } from './notes.js';
import { ensurePositions } from './position.js';
import { driverOf } from './registry.js';

const LOCK_WAIT_MS = 60_000;
const CUT_OFF = 'A transaction did not end in the time that was left, and was rolled back.';

/**
 * What a load did for one source in one destination.
 *
 * @example
 * ```ts
 * import type { LoadResult } from '@weir-data/weir';
 *
 * const describe = ({ destination, source, rows }: LoadResult) => `${rows} rows of ${source} reached ${destination}`;
 * ```
 */
export interface LoadResult {
  /** The destination's name. */
  destination: string;
  /** The source's name. */
  source: string;
  /** `stopped` by a signal or a deadline, with commits left. `refused` lasts until the user acts, and `failed` may pass. */
  status: 'loaded' | 'stopped' | 'refused' | 'failed';
  /** The rows that this load applied, deletes included. */
  rows: number;
  /** The last commit that the destination holds, if that is known. */
  commit?: number;
  /** The rows that this load found dropped by retention, and that the destination so never gets. */
  expired: number;
  /** Values that could not be stored as they are. */
  warnings: string[];
  /** Why it was refused or failed, with credentials masked. */
  error?: string;
}

export interface LoadOptions {
  /** Only these of the destination's sources. */
  sources?: readonly string[] | undefined;
  /** Replace the tables' rows, from the first commit on. */
  reload?: boolean | undefined;
  /** By the store's clock. No transaction begins that would end after it, going by the longest so far. */
  deadline?: number | undefined;
  /** Stops the load once its transaction has ended. */
  signal?: AbortSignal | undefined;
  /** Breaks the load off at once, which rolls its transaction back. */
  cutOff?: AbortSignal | undefined;
  /** The folder that a relative path starts from. */
  folder: string;
  redactor: Pick<Redactor, 'text'>;
}

export function reasonOf(error: unknown): string {
  // A connection that was tried at several addresses fails with no message of its own.
  if (error instanceof AggregateError) return error.errors.map(messageOf).join('; ');
  // PostgreSQL names the view that is in the way only in `detail`. For other errors it may quote a row there.
  const { code, detail } = error as { code?: string; detail?: string };
  return code === '2BP01' ? `${messageOf(error)}: ${detail}` : messageOf(error);
}

export async function loadDestination(
  store: Store,
  destination: DestinationConfig,
  options: LoadOptions,
): Promise<LoadResult[]> {
  const {
    sources = destination.sources,
    reload = false,
    deadline = Infinity,
    signal,
    cutOff,
    folder,
    redactor,
  } = options;
  const { clock } = store;
  const results = destination.sources
    .filter((source) => sources.includes(source))
    .map(
      (source): LoadResult => ({
        destination: destination.name,
        source,
        status: 'stopped',
        rows: 0,
        expired: 0,
        warnings: [],
      }),
    );
  /** The commit that each source must reach. It is fixed at the start, or a busy source would never be done. */
  const goals = new Map<LoadResult, number>();
  let db: Database | undefined;
  let longest = 0;
  const hasTime = (): boolean => !signal?.aborted && !cutOff?.aborted && clock.now() + longest < deadline;
  const unfinished = (): LoadResult[] => results.filter(({ status }) => status === 'stopped');

  async function close(): Promise<void> {
    const open = db;
    db = undefined;
    await open?.close();
  }

  /** The load has happened even if the store will not take its note. */
  async function note(result: LoadResult, news: Partial<LoadNote>): Promise<void> {
    await noteLoad(store, destination, result.source, news).catch((error: unknown) => {
      result.warnings.push(`\`weir status\` will not show this load: ${messageOf(error)}`);
    });
  }

  async function fail(result: LoadResult, error: unknown): Promise<void> {
    const status = error instanceof LoadRefused ? 'refused' : 'failed';
    result.status = status;
    result.error = cutOff?.aborted ? CUT_OFF : redactor.text(reasonOf(error));
    await note(result, { trouble: { status, error: result.error, at: clock.now() } });
  }

  async function advance(result: LoadResult, open: Database): Promise<void> {
    const began = clock.now();
    const step = await loadNext({ store, db: open, destination, source: result.source }, reload && !goals.has(result));
    longest = Math.max(longest, clock.now() - began);
    const goal = goals.get(result) ?? step.newest;
    goals.set(result, goal);
    result.commit = step.position.commit;
    result.rows += step.rows;
    result.expired += step.expired;
    result.warnings = [...new Set([...result.warnings, ...step.warnings])];
    if (result.commit >= Math.min(goal, step.newest)) result.status = 'loaded';
    const { commit, seq, expired } = step.position;
    await note(result, { commit, seq, expired, loadedAt: clock.now() });
  }

  // Closing the connection makes the statement that is waiting on it fail.
  const breakOff = (): void => void db?.close();
  cutOff?.addEventListener('abort', breakOff);
  try {
    // The sources take turns, so that one with a long backlog does not use up the time of the others.
    while (unfinished().length > 0 && hasTime()) {
      for (const result of unfinished()) {
        if (!hasTime()) break;
        if (db === undefined) {
          const patienceMs = Math.max(1, Math.min(LOCK_WAIT_MS, deadline - clock.now()));
          db = await (await driverOf(destination)).open(destination, { folder, patienceMs, signal });
          await ensurePositions(db);
        }
        await advance(result, db).catch(async (error: unknown) => {
          await fail(result, error);
          await close();
        });
      }
    }
  } catch (error) {
    for (const result of unfinished()) await fail(result, error);
  } finally {
    cutOff?.removeEventListener('abort', breakOff);
    await close();
  }
  return results;
}
