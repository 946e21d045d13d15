// What users are told about runs and tasks: these shapes are printed by `--json`, so their names are fixed.
import type { DoubtKind } from '../../base/doubts/doubt.js';
import type { RunCost } from '../../store/meter/usage.js';

/**
 * What was asked for. `retry` works only what is waiting or failed, and `add` only what was added.
 *
 * @example
 * ```ts
 * import type { RunKind } from '@weir-data/weir';
 *
 * const readsWholeSource = (kind: RunKind) => kind === 'full';
 * ```
 */
export type RunKind = 'run' | 'full' | 'backfill' | 'retry' | 'add';

/**
 * How far an open run has come.
 *
 * @example
 * ```ts
 * import { openWeir, type RunProgress } from '@weir-data/weir';
 *
 * const weir = await openWeir();
 * await weir.run('pages', { onProgress: ({ done, queued }: RunProgress) => console.log(done, queued) });
 * ```
 */
export interface RunProgress {
  /** The source's name. */
  source: string;
  /** The run's id. */
  id: string;
  /** What was asked for. */
  kind: RunKind;
  /** Always `open`, which tells this from a `RunSummary`. */
  status: 'open';
  /** Whether the source is paused. */
  paused: boolean;
  /** When the run was asked for, in ISO 8601. */
  start: string;
  /** These four are estimates, and move a batch at a time. */
  requests: number;
  /** Tasks that are done. */
  done: number;
  /** Tasks still to be worked. */
  queued: number;
  /** Tasks that have failed. */
  failed: number;
  /** How many tasks the run has in all, if its source can tell. `queued` counts only those that were found so far. */
  total?: number | undefined;
}

/** A field that was nearly always filled, and now mostly is not. The shares run from 0 to 1. */
export interface EmptiedField {
  field: string;
  fill: number;
  usualFill: number;
  sinceRun: string;
}

/**
 * What ended a run early: a command, one of the three budgets, the lack of proxies, or a fault in opening it.
 *
 * @example
 * ```ts
 * import type { StopKind } from '@weir-data/weir';
 *
 * const wasOverBudget = (why: StopKind) => why === 'requests' || why === 'time' || why === 'usd';
 * ```
 */
export type StopKind = 'cancelled' | 'requests' | 'time' | 'usd' | 'proxies' | 'refused' | 'failed';

/**
 * One kind of reason why a run cannot show that it read its source.
 *
 * @example
 * ```ts
 * import type { DoubtReport } from '@weir-data/weir';
 *
 * const explain = ({ message, remedy }: DoubtReport) => `${message} ${remedy}`;
 * ```
 */
export interface DoubtReport {
  /** Also the name of the doubt's entry in the runbook. */
  kind: DoubtKind;
  /** How many tasks raised it. The message is about one of them. */
  times: number;
  /** What was seen. */
  message: string;
  /** The command or config key that ends it. */
  remedy: string;
}

/**
 * What a run did, and how it ended.
 *
 * @example
 * ```ts
 * import { openWeir, type RunSummary } from '@weir-data/weir';
 *
 * const weir = await openWeir();
 * const summary: RunSummary = await weir.run('pages');
 * if (summary.status !== 'complete') console.error(summary.reasons.join('\n'));
 * ```
 */
export interface RunSummary {
  /** The source's name. */
  source: string;
  /** The run's id. */
  id: string;
  /** What was asked for. */
  kind: RunKind;
  /** `refused` did no work, or no more, for the reason given: the config no longer fits what is stored. */
  status: 'complete' | 'partial' | 'cancelled' | 'refused';
  /** Why it is not complete, for people. Programs read `stoppedBy`, `doubts`, `failures` and `waiting`. */
  reasons: string[];
  /** What ended the run early, if anything did. */
  stoppedBy?: { why: StopKind; message: string } | undefined;
  /** Why the run cannot show that it read its source. Empty if it can. */
  doubts: DoubtReport[];
  /** How the source was read. */
  mode?: 'full' | 'incremental' | 'backfill' | 'added' | undefined;
  /** When the run was asked for, in ISO 8601. */
  start: string;
  /** When the run closed, in ISO 8601. */
  end: string;
  /** Requests sent, retries included. */
  requests: number;
  /** Tries that went wrong, whether or not a later one went well. */
  errors: number;
  /** Tasks that ended `done`, `failed` and `waiting`. */
  successes: number;
  /** Tasks that ended `failed`. */
  failures: number;
  /** Tasks that wait in a delay tier. */
  waiting: number;
  /** Rows written: the inserts, updates and deletes together. */
  rows: number;
  /** Rows for keys that were not live. */
  inserts: number;
  /** Rows for keys whose record changed. */
  updates: number;
  /** Rows for keys that are gone. */
  deletes: number;
  /** Shards sealed. */
  shards: number;
  /** Whatever else was counted, such as `notFound`, `robots`, `conflicts` or `drift`. */
  counts: Record<string, number>;
  /** What the run cost on AWS. */
  cost: RunCost;
  /** Absent if there are none. */
  emptiedFields?: EmptiedField[] | undefined;
  /** Where the run moved the cursor to, if that is a time. */
  cursorTime?: string | undefined;
}

/**
 * A task that has failed, or that waits for another attempt, as `weir failed --json` prints it.
 *
 * @example
 * ```ts
 * import type { FailedTask } from '@weir-data/weir';
 *
 * const describe = ({ url, attempts, error }: FailedTask) => `${url}, after ${attempts} attempts: ${error}`;
 * ```
 */
export interface FailedTask {
  /** The source's name. */
  source: string;
  /** The URL, with credentials masked. */
  url: string;
  /** A `waiting` task is tried again by itself, and a `failed` one by `weir retry`. */
  state: 'waiting' | 'failed';
  /** How many times it has been tried. */
  attempts: number;
  /** What went wrong the last time. */
  error: string;
  /** When a waiting task is tried next. */
  due?: string | undefined;
}
