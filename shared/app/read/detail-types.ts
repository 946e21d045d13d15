// What the page shows of one source. Unlike `--json`, this may change with any release.
import type { FailedTask, RunSummary } from '../../engine/state/summary.js';

export type { FailedTask, RunSummary };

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
