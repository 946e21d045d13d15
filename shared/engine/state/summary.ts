// What users are told about runs and tasks: these shapes are printed by `--json`, so their names are fixed.
import type { DoubtKind } from '../../base/doubts/doubt.js';
import type { RunCost } from '../../store/meter/usage.js';

/** What was asked for. `retry` works only what is waiting or failed, and `add` only what was added. */
export type RunKind = 'run' | 'full' | 'backfill' | 'retry' | 'add';

export interface RunProgress {
  source: string;
  id: string;
  kind: RunKind;
  status: 'open';
  paused: boolean;
  start: string;
  /** These four are estimates, and move a batch at a time. */
  requests: number;
  done: number;
  queued: number;
  failed: number;
}

/** A field that was nearly always filled, and now mostly is not. The shares run from 0 to 1. */
export interface EmptiedField {
  field: string;
  fill: number;
  usualFill: number;
  sinceRun: string;
}

/** What ended a run early: a command, one of the three budgets, the lack of proxies, or a fault in opening it. */
export type StopKind = 'cancelled' | 'requests' | 'time' | 'usd' | 'proxies' | 'refused' | 'failed';

/** One kind of reason why a run cannot show that it read its source. */
export interface DoubtReport {
  kind: DoubtKind;
  /** How many tasks raised it. The message is about one of them. */
  times: number;
  /** What was seen. */
  message: string;
  /** The command or config key that ends it. */
  remedy: string;
}

export interface RunSummary {
  source: string;
  id: string;
  kind: RunKind;
  /** `refused` did no work, or no more, for the reason given: the config no longer fits what is stored. */
  status: 'complete' | 'partial' | 'cancelled' | 'refused';
  /** Why it is not complete, for people. Programs read `stoppedBy`, `doubts`, `failures` and `waiting`. */
  reasons: string[];
  stoppedBy?: { why: StopKind; message: string } | undefined;
  doubts: DoubtReport[];
  mode?: 'full' | 'incremental' | 'backfill' | 'added' | undefined;
  start: string;
  end: string;
  requests: number;
  /** Tries that went wrong, whether or not a later one went well. */
  errors: number;
  /** Tasks that ended `done`, `failed` and `waiting`. */
  successes: number;
  failures: number;
  waiting: number;
  rows: number;
  inserts: number;
  updates: number;
  deletes: number;
  shards: number;
  /** Whatever else was counted, such as `notFound`, `robots`, `conflicts` or `drift`. */
  counts: Record<string, number>;
  cost: RunCost;
  /** Absent if there are none. */
  emptiedFields?: EmptiedField[] | undefined;
  /** Where the run moved the cursor to, if that is a time. */
  cursorTime?: string | undefined;
}

export interface FailedTask {
  source: string;
  url: string;
  state: 'waiting' | 'failed';
  attempts: number;
  error: string;
  /** When a waiting task is tried next. */
  due?: string | undefined;
}
