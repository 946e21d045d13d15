// The points of the three charts: live, from what this page has seen, or one for each run.

import type { RunSummary } from '../../../shared/app/read/detail-types.js';
import { lagOf, type SourceStatus } from '../../../shared/app/status/report.js';

const LIVE_MS = 15 * 60_000;

export interface Point {
  at: number;
  /** Requests a second. */
  rate: number;
  errorShare: number;
  lagMs: number | null;
}

interface Counts {
  requests: number;
  errors: number;
}

/** The result of one poll. Its counts accumulate across runs. */
export interface Look extends Counts {
  at: number;
  lagMs: number | null;
  runs: Map<string, Counts>;
}

export function withLook(looks: readonly Look[], status: SourceStatus): Look[] {
  const at = Date.parse(status.at);
  const runs = new Map<string, Counts>(
    [...status.recentRuns, ...(status.run ? [status.run] : [])].map((run) => [run.id, run]),
  );
  const last = looks.at(-1);
  const total = (name: keyof Counts): number =>
    last ? [...runs].reduce((sum, [id, run]) => sum + run[name] - (last.runs.get(id)?.[name] ?? 0), last[name]) : 0;
  const look = { at, runs, lagMs: lagOf(status), requests: total('requests'), errors: total('errors') };
  return [...looks.filter((old) => old.at > at - LIVE_MS), look];
}

const shareOf = ({ requests, errors }: Counts): number => (requests > 0 ? Math.min(1, errors / requests) : 0);

export function livePoints(looks: readonly Look[], smoothMs: number): Point[] {
  let from = 0;
  return looks.slice(1).map((look, before) => {
    while (from < before && (looks[from + 1]?.at ?? 0) <= look.at - smoothMs) from++;
    const first = looks[from] ?? look;
    const [requests, errors] = [look.requests - first.requests, look.errors - first.errors];
    const rate = (requests * 1000) / Math.max(smoothMs / 2, look.at - first.at);
    return { at: look.at, rate, errorShare: shareOf({ requests, errors }), lagMs: look.lagMs };
  });
}

/** A run's lag is how far behind the data was just as the run ended: its cursor, or else the success before it. */
export function runPoints(newestFirst: readonly RunSummary[]): Point[] {
  let cursor: number | undefined;
  let success: number | undefined;
  return newestFirst.toReversed().map((run) => {
    const at = Date.parse(run.end);
    if (run.cursorTime) cursor = Date.parse(run.cursorTime);
    const fresh = cursor ?? success;
    if (run.status === 'complete' && run.mode !== 'backfill') success = at;
    const rate = (run.requests * 1000) / Math.max(1, at - Date.parse(run.start));
    return { at, rate, errorShare: shareOf(run), lagMs: fresh === undefined ? null : Math.max(0, at - fresh) };
  });
}
