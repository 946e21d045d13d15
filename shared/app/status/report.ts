// What `weir status --json` prints, and the page, Prometheus and the alarms are fed from. These names are fixed.
// Times are ISO 8601, shares run from 0 to 1, and what is not known is null.
import type { DoubtKind } from '../../base/doubts/doubt.js';
import type { EmptiedField, RunKind, RunSummary } from '../../engine/state/summary.js';

/** Each is also the heading of its entry in the runbook. */
export const CHECKS = [
  'stalled-run',
  'missed-schedule',
  'failed-tasks',
  'incomplete-run',
  'shrunk',
  'cut-off',
  'emptied-fields',
  'error-rate',
  'stuck-workers',
  'lag',
  'backlog',
  'empty-runs',
  'unsent-events',
  'destination-behind',
  'unsent-notifications',
] as const;

export type Check = (typeof CHECKS)[number];

export interface Finding {
  check: Check;
  /** For an `incomplete-run` that is in doubt. There is one finding for each kind. */
  doubt?: DoubtKind;
  /** A notice leaves the source healthy. */
  level: 'problem' | 'notice';
  message: string;
  advice: string;
}

export interface OpenRun {
  id: string;
  kind: RunKind;
  start: string;
  /** When a batch last reported. */
  movedAt: string;
  requests: number;
  errors: number;
  done: number;
  queued: number;
  failed: number;
}

export interface HostReport {
  host: string;
  /** Requests a second. */
  rate: number | null;
  allowedRate: number | null;
  latencyMs: number | null;
  errorShare: number | null;
  measuredAt: string | null;
  heldUntil: string | null;
  slowedBy: string | null;
}

/** As the last load left it. The destination itself is not asked. */
export interface DestinationReport {
  destination: string;
  state: 'current' | 'behind' | 'failed' | 'refused';
  /** The last commit that it holds. */
  commit: number;
  rowsBehind: number;
  /** The age of the oldest commit that it needs, or 0. */
  lagMs: number;
  loadedAt: string | null;
  /** Rows that retention dropped before they were loaded. */
  expiredRows: number;
  error: string | null;
}

export interface SourceStatus {
  source: string;
  at: string;
  state: 'new' | 'idle' | 'running' | 'paused';
  healthy: boolean;
  findings: Finding[];
  run: OpenRun | null;
  /** Tasks and added URLs that are still to be fetched. */
  backlog: number;
  waitingTasks: number;
  failedTasks: number;
  /** Rows that are staged. Fewer may be written, since the sealer drops those that are unchanged. */
  unsealedRows: number;
  /** Every row that has been sealed. */
  rows: number;
  lastSuccess: { id: string; end: string } | null;
  nextRun: string | null;
  skippedRuns: number;
  cursorLagMs: number | null;
  /** Of the open run, weighted to its last minutes; otherwise of the last run. */
  errorShare: number | null;
  /** Newest first. */
  recentRuns: Pick<RunSummary, 'id' | 'kind' | 'status' | 'end' | 'requests' | 'errors' | 'rows'>[];
  emptyRuns: number;
  emptiedFields: EmptiedField[];
  /** The worst first. */
  hosts: HostReport[];
  destinations: DestinationReport[];
  stuckWorkers: { worker: string; since: string; error: string | null }[];
}

/** The cursor's lag, or where the cursor is no time, the age of the last success. */
export function lagOf({
  at,
  cursorLagMs,
  lastSuccess,
}: Pick<SourceStatus, 'at' | 'cursorLagMs' | 'lastSuccess'>): number | null {
  return cursorLagMs ?? (lastSuccess && Math.max(0, Date.parse(at) - Date.parse(lastSuccess.end)));
}
