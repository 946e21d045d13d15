// A task's states, and every step between them. Each step is written over the revision that it was worked out from.
//
//      ┌───────── found again in a later walk, or `retry` ─────────┐
//      ▼                                                           │
//   pending ──claim──► fetching ──► done                           │
//      ▲  ▲              │ │ └────► failed ────────────────────────┤
//      │  └─ given back, ┘ └──────► waiting (a delay tier) ────────┘
//      │     or a quick retry          │
//      └────────── due ────────────────┘
//
// A claim lasts as long as its worker's lease on the lane. Whoever holds the lane next and finds a task `fetching`
// takes it over, which makes the first worker's later writes fail.

import type { Doubt } from '../../base/doubts/doubt.js';
import type { Failure } from '../../base/failures.js';
import type { Priority, Redactor, RetryOptions } from '../../base/options/source-options.js';
import type { LastReading, Replacement, TaskSpec } from '../../sources/source.js';

export type TaskState = 'pending' | 'fetching' | 'waiting' | 'done' | 'failed';

/** What is remembered of a page, so that a 304 can still lead to its links and keep its keys alive. */
export interface PageCache {
  /** A digest of the source's rules and the task's data: under others the page might give something else. */
  rules: string;
  /** The last walk in which it was found to hold, and the page's depth then. */
  walk: number;
  depth: number;
  /** With `archive`: when the response that it stands for was asked for. */
  archived?: number | undefined;
  etag?: string | undefined;
  lastModified?: string | undefined;
  modified?: string | undefined;
  owner?: string | undefined;
  counts?: Record<string, number> | undefined;
  /** Inline if small, else the path of an object that holds a batch's worth, by task id. */
  gave: PageResult | string;
}

/** The depths of `tasks` are relative to the page. */
export interface PageResult {
  keys: string[];
  tasks: TaskSpec[];
}

/**
 * Where a page stands whose text was replaced: `held` until the keeper judges it, and then `cleared` or a `wall`. A
 * `probe` is a page of an earlier walk that is read only as evidence. It keeps that walk's number, and gives nothing.
 */
export type Suspicion = { walk: number } & (
  | { stage: 'held'; replacement: Replacement }
  | { stage: 'wall'; replacement: Replacement; doubt: Doubt }
  | { stage: 'cleared' | 'probe'; replacement?: Replacement | undefined }
);

export interface Task {
  url: string;
  depth: number;
  data?: unknown;
  modified?: string | undefined;
  /** A host that the command line named, which may therefore be private. It passes to the tasks found from here. */
  named?: string | undefined;
  priority?: Priority | undefined;
  /** Added by itself, so its links are not followed. */
  leaf?: boolean | undefined;
  walk: number;
  lane: string;
  state: TaskState;
  /** When a quick retry or a tier is due. Until then the task is out of its lane. */
  due?: number | undefined;
  /** Claims that ended with their worker. */
  lost?: number | undefined;
  attempts?: number | undefined;
  /** How many of each class's delays are spent. */
  spent?: Partial<Record<keyof RetryOptions, number>> | undefined;
  /** Tries that ended at a proxy, in a way that may be the origin's doing. */
  dropped?: number | undefined;
  throttled?: { times: number; since: number } | undefined;
  error?: string | undefined;
  /** The URL without the secret that it holds, for commands that list failures and know no secrets. */
  shownUrl?: string | undefined;
  /** The run in which it last came to rest, and what it gave then. */
  run?: number | undefined;
  counts?: Record<string, number> | undefined;
  /** Read it with `readDoubt`. */
  doubt?: Doubt | string | undefined;
  evidence?: unknown;
  /** The receipts for what it has staged in that run, joined. See `output/receipts.ts`. */
  receipts?: string | undefined;
  memo?: PageCache | undefined;
  /** It outlives failures and walks, so that a wall is always compared with the last good reading. */
  last?: LastReading | undefined;
  suspicion?: Suspicion | undefined;
}

/** After this many lost claims a task may be what kills its workers, so it runs alone; after the second, it fails. */
export const LOST_TO_RUN_ALONE = 2;
export const LOST_TO_FAIL = 5;

const JITTER = 0.25;

export function isOpen({ state }: Task): boolean {
  return state === 'pending' || state === 'fetching';
}

export const isProbe = ({ suspicion }: Task): boolean => suspicion?.stage === 'probe';

/** The text for which the task's reading is held back, if it is. */
export function heldText(task: Task): Replacement | undefined {
  return wasRead(task) && task.suspicion?.stage === 'held' ? task.suspicion.replacement : undefined;
}

export function isClaimable(task: Task, lane: string): boolean {
  return isOpen(task) && task.lane === lane && task.due === undefined;
}

export function lostClaims(task: Task): number {
  return (task.lost ?? 0) + (task.state === 'fetching' ? 1 : 0);
}

/** An unfinished claim may have staged a newer page than its validators describe, so those are dropped. */
export function trustedCache(task: Task | undefined): PageCache | undefined {
  return task?.state === 'fetching' ? undefined : task?.memo;
}

export function claimed(task: Task, walk: number): Task {
  return {
    ...task,
    walk: isProbe(task) ? task.walk : walk,
    state: 'fetching',
    lost: lostClaims(task) || undefined,
    memo: trustedCache(task),
  };
}

export function givenBack(task: Task): Task {
  return { ...task, state: 'pending' };
}

/** Only what says which request it is. */
function bare({
  url,
  depth,
  data,
  modified,
  named,
  priority,
  leaf,
  walk,
  lane,
  memo,
  last,
  suspicion,
}: Task): Omit<Task, 'state'> {
  return { url, depth, data, modified, named, priority, leaf, walk, lane, memo, last, suspicion };
}

/** A lost claim's worker may live, and its older page outrank this one. Then only a full fetch puts that right. */
export function done(
  task: Task,
  run: number,
  result: Pick<Task, 'counts' | 'doubt' | 'evidence' | 'memo' | 'last' | 'suspicion'>,
): Task {
  const { url, depth, data, modified, named, priority, leaf, walk, lane } = task;
  const { counts, doubt, evidence, last, suspicion } = result;
  const memo = task.lost ? undefined : result.memo;
  // Spelt out, since V8 is slow to add fields after a spread.
  return {
    url,
    depth,
    data,
    modified,
    named,
    priority,
    leaf,
    walk,
    lane,
    memo,
    state: 'done',
    run,
    counts,
    doubt,
    evidence,
    last,
    suspicion,
  };
}

/** Closed without a reading, because its run was cancelled or its walk replaced. It counts for no run. */
export function retired(task: Task): Task {
  return { ...bare(task), state: 'done', memo: trustedCache(task) };
}

export function wasRead({ state, run }: Task): boolean {
  return state === 'done' && run !== undefined;
}

export function showable(task: Task, redactor: Redactor): Task {
  const shownUrl = redactor.text(task.url);
  return shownUrl === task.url ? task : { ...task, shownUrl };
}

export function failed(task: Task, run: number, error: string): Task {
  return { ...task, state: 'failed', run, error, due: undefined };
}

/** Back in its lane for the try that was due. */
export function promoted(task: Task, walk: number): Task {
  return { ...task, walk: isProbe(task) ? task.walk : walk, state: 'pending', due: undefined };
}

/** Back in its lane with all its tries. */
export function reopened(task: Task, walk: number): Task {
  return { ...bare(task), walk: isProbe(task) ? task.walk : walk, state: 'pending', memo: trustedCache(task) };
}

export interface FailureContext {
  retry: RetryOptions;
  run: number;
  now: number;
  /** In [0, 1). */
  chance: number;
}

/** Spends one try. `dead` is true when that was the last tier, so that the task is a dead letter. */
export function afterFailure(
  task: Task,
  { kind, message, doubt }: Failure,
  context: FailureContext,
): { task: Task; dead: boolean } {
  const { retry, run, now, chance } = context;
  const tried: Task = { ...task, attempts: (task.attempts ?? 0) + 1, error: message, doubt, lost: undefined };
  const spend = (delays: keyof RetryOptions, state: TaskState): Task | undefined => {
    const spent = task.spent?.[delays] ?? 0;
    const delay = retry[delays][spent];
    if (delay === undefined) return undefined;
    const due = delay === 0 && state === 'pending' ? undefined : Math.ceil(now + delay * (1 + JITTER * chance));
    return { ...tried, state, run, due, spent: { ...task.spent, [delays]: spent + 1 } };
  };

  const hasTiers = kind === 'network' || kind === 'server';
  const inTiers = hasTiers && task.spent?.tiers !== undefined;
  const next =
    (kind === 'fatal' || inTiers ? undefined : spend(kind, 'pending')) ??
    (hasTiers ? spend('tiers', 'waiting') : undefined);
  return next ? { task: next, dead: false } : { task: failed(tried, run, message), dead: hasTiers };
}
