// What the server tells the page, beside each source's status. Unlike `--json`, this may change with any release.

import type { SourceStatus } from '../../shared/app/status/report.js';
import type { FailedTask, RunSummary } from '../../shared/engine/state/summary.js';

export interface RetryState {
  working: boolean;
  /** How the last one from this page ended. */
  outcome?: string | undefined;
}

export interface Overview {
  project: string;
  place: string;
  pollMs: number;
  /** Progress comes a batch at a time, so a live rate is taken over this long. */
  smoothMs: number;
  sources: (SourceStatus & { retry: RetryState })[];
}

export interface Cause {
  cause: string;
  failed: number;
  waiting: number;
  examples: FailedTask[];
}

export interface ShardLine {
  path: string;
  rows: number;
  bytes: number;
  sealedAt: string;
}

export interface Sample {
  columns: string[];
  /** Null for a field that is null or absent. */
  rows: (string | null)[][];
  error?: string | undefined;
}

/** Each list has its newest, or largest, first. */
export interface Detail {
  runs: RunSummary[];
  causes: Cause[];
  /** How many tasks the causes were drawn from. */
  grouped: number;
  shards: ShardLine[];
  sample: Sample;
}
