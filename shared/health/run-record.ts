// What the end of a run adds to a source's health.
import { digest } from '../digest.js';
import type { Engine } from '../engine/engine.js';
import type { Job } from '../engine/frontier.js';
import type { Ending } from '../engine/head.js';
import { readProgress } from '../engine/progress.js';
import type { RunKind, RunSummary } from '../engine/summary.js';
import { liveKeys, NO_TOTALS } from '../output/shard-index.js';
import { recordFill } from './fill-history.js';

/** Kept in the head, so that `status` never has to search the history. */
export interface Track {
  firstStart: number;
  /** Of the last run that a schedule could have started. */
  lastStart?: number | undefined;
  lastSuccess?: { id: string; end: number } | undefined;
  /** Runs in a row with no new row, and when the first of them ended. */
  empty?: { runs: number; since: number } | undefined;
}

/** Whether it does what a scheduled run would. */
export const isRegular = ({ kind }: { kind: RunKind }): boolean => kind === 'run' || kind === 'full';

/** `concluded`: the run made its walk whole, which a retry of the last failed task does too. */
export function nextTrack(old: Track | undefined, summary: RunSummary, concluded: boolean): Track {
  const { id, mode, status, rows } = summary;
  const [start, end] = [Date.parse(summary.start), Date.parse(summary.end)];
  const regular = isRegular(summary);
  const succeeded = status === 'complete' && mode !== 'backfill' && (regular || concluded);
  const isEmpty = regular && status !== 'cancelled' && rows === 0;
  const unchanged = rows > 0 && mode !== 'backfill' ? undefined : old?.empty;
  return {
    firstStart: old?.firstStart ?? start,
    lastStart: regular ? start : old?.lastStart,
    lastSuccess: succeeded ? { id, end } : old?.lastSuccess,
    empty: isEmpty ? { runs: (old?.empty?.runs ?? 0) + 1, since: old?.empty?.since ?? end } : unchanged,
  };
}

/** The summary's word on the fields, and on the cursor that the run leaves. */
export async function healthOfRun(
  engine: Engine,
  { runtime, run, walk }: Job,
  { counts }: Ending,
  cursor: unknown,
): Promise<Pick<RunSummary, 'emptiedFields' | 'cursorTime'>> {
  const { name, source, options } = runtime;
  // Pages that failed before, and records of long ago, are no fair sample.
  const isFair = run.request.kind !== 'retry' && walk.mode !== 'backfill';
  const emptied = await recordFill(engine, name, {
    run,
    tally: isFair ? (await readProgress(engine, name, run.number)).fill : undefined,
    rules: digest(`${runtime.rules} ${options.hooks.parse} ${options.hooks.record}`).slice(0, 10),
    declared: engine.config.sources[name]?.type === 'site' && options.hooks.parse === undefined,
    liveKeys: liveKeys(run.before ?? NO_TOTALS),
    unchanged: counts.unchanged ?? 0,
  });
  const time = cursor === undefined ? undefined : source.cursors?.time?.(cursor);
  return {
    ...(emptied.length > 0 && { emptiedFields: emptied }),
    ...(time !== undefined && { cursorTime: new Date(time).toISOString() }),
  };
}
