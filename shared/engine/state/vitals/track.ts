import type { RunKind, RunSummary } from '../summary.js';

/** Kept in the head, so that `status` never has to search the history. */
export interface Track {
  firstStart: number;
  /** Of the last run that a schedule could have started. */
  lastStart?: number | undefined;
  lastSuccess?: { id: string; end: number } | undefined;
  /** Runs in a row with no new row, and when the first of them ended. */
  empty?: { runs: number; since: number } | undefined;
}

/** Whether the run does what a scheduled run would. */
export const isRegular = ({ kind }: { kind: RunKind }): boolean => kind === 'run' || kind === 'full';

/**
 * `provedWalk` says that the run completed its walk with no doubt, which a retry of the last failed task can do too.
 */
export function nextTrack(old: Track | undefined, summary: RunSummary, provedWalk: boolean): Track {
  const { id, mode, status, rows } = summary;
  const [start, end] = [Date.parse(summary.start), Date.parse(summary.end)];
  const regular = isRegular(summary);
  const succeeded = status === 'complete' && mode !== 'backfill' && (regular || provedWalk);
  const isEmpty = regular && status !== 'cancelled' && rows === 0;
  const unchanged = rows > 0 && mode !== 'backfill' ? undefined : old?.empty;
  return {
    firstStart: old?.firstStart ?? start,
    lastStart: regular ? start : old?.lastStart,
    lastSuccess: succeeded ? { id, end } : old?.lastSuccess,
    empty: isEmpty ? { runs: (old?.empty?.runs ?? 0) + 1, since: old?.empty?.since ?? end } : unchanged,
  };
}
