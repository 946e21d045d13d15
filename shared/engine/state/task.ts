// A task's states, and the transitions between them. Each transition is a pure function whose parameter type says in
// which states it may start. Its result is written only over the row revision that it was computed from.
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
// takes it over, which makes the first worker's later writes fail. Most first claims are stored in the lane's row
// (`frontier/lane-claims.ts`), and the task's own row stays `pending` until the try ends.

import { withFields } from '../../base/collections.js';
import type { Doubt } from '../../base/doubts/doubt.js';
import type { Failure, FailureKind } from '../../base/failures.js';
import type { Priority, Redactor, RetryOptions } from '../../base/options/source-options.js';
import type { LastReading, Replacement, TaskSpec } from '../../sources/source.js';

/** What is remembered of a page, so that after a 304 its links are still followed and its keys still count as seen. */
export interface PageCache {
  /** Digest of the extraction config and the task's data. If either changes, the cached result no longer holds. */
  rules: string;
  /** The last walk that confirmed this cache entry, and the page's depth in that walk. */
  walk: number;
  depth: number;
  /** With `archive`: when the archived response behind this entry was requested. */
  archived?: number | undefined;
  etag?: string | undefined;
  lastModified?: string | undefined;
  modified?: string | undefined;
  /** The last try read the page in full although it had a cache, so the next one probably will too. */
  changed?: true | undefined;
  owner?: string | undefined;
  counts?: Record<string, number> | undefined;
  /** The page's result if it is small. Otherwise the path of a blob that holds the results of a batch, by task id. */
  gave: PageResult | string;
}

/** The depths of `tasks` are relative to the page. */
export interface PageResult {
  keys: string[];
  tasks: TaskSpec[];
}

/**
 * Where a page stands whose text was replaced: `held` until the keeper judges it, and then `cleared` or a `wall`. A
 * `probe` is a page that an earlier run read, and that `run` reads again only as evidence. It gives nothing, and keeps
 * its walk's number and its result. It is `unanswered` if the network or the server failed.
 */
export type Suspicion = { walk: number } & (
  | { stage: 'held'; replacement: Replacement }
  | { stage: 'wall'; replacement: Replacement; doubt: Doubt }
  | { stage: 'cleared'; replacement?: undefined }
  | { stage: 'probe'; run: number; replacement?: Replacement | undefined; unanswered?: boolean }
);

/** The fields that a task has in every state: which request it is, and what is remembered of its page. */
interface TaskRequest {
  url: string;
  depth: number;
  data?: unknown;
  /** When the page last changed, according to a sitemap. */
  modified?: string | undefined;
  /** A host that was named on the command line, and so may be private. Tasks that are found from this one inherit it. */
  named?: string | undefined;
  priority?: Priority | undefined;
  /** The URL was added by itself, so its links are not followed. */
  leaf?: boolean | undefined;
  /** How many pages of its chain, from this one on, a dead worker may have followed (`fetch/follow-chain.ts`). */
  alone?: number | undefined;
  /** For a task that a user added: a time after the latest such request, and before the task was next fetched. */
  addedAt?: number | undefined;
  /** The number of the latest walk that reached this task. */
  walk: number;
  lane: string;
  /** The page cache. */
  memo?: PageCache | undefined;
  /** The last good reading. It outlives failures and walks, so that a suspected wall can always be compared with it. */
  last?: LastReading | undefined;
  suspicion?: Suspicion | undefined;
}

/** What has gone wrong so far. A successful reading clears all of it. */
interface RetryHistory {
  /** How many workers died or timed out while they had claimed this task. */
  lost?: number | undefined;
  attempts?: number | undefined;
  /** How many delays of each `retry` key are used up. */
  spent?: Partial<Record<keyof RetryOptions, number>> | undefined;
  /** How many tries ended at a proxy, in a way that the origin may have caused. */
  dropped?: number | undefined;
  /** How many tries ended in a fault of Weir or its store. See `afterOwnFault`. */
  faults?: number | undefined;
  /** It had ended, and was put back in its lane. */
  reopened?: true | undefined;
  throttled?: { times: number; since: number } | undefined;
  error?: string | undefined;
  /** The URL with its secrets masked, for commands that list failures without knowing the secrets. */
  shownUrl?: string | undefined;
}

/** What the latest try gave. A task that is tried again within one walk carries this along until that try ends. */
interface LatestResult {
  /** The number of the run that made the try. */
  run?: number | undefined;
  counts?: Record<string, number> | undefined;
  /** Read it with `readDoubt`, since 0.1.0 stored a sentence here. */
  doubt?: Doubt | string | undefined;
  evidence?: unknown;
  /** The receipts for the records that it staged in that run, joined. See `output/receipts.ts`. */
  receipts?: string | undefined;
}

type Without<Fields> = { [Name in keyof Fields]?: undefined };

export interface PendingTask extends TaskRequest, RetryHistory, LatestResult {
  state: 'pending';
  /** When a quick retry is due. Until then the task is out of its lane. */
  due?: number | undefined;
}

export interface ClaimedTask extends TaskRequest, RetryHistory, LatestResult {
  state: 'fetching';
  due?: undefined;
}

/** It has used up its quick retries, and waits in a delay tier until `due`. */
export interface WaitingTask extends TaskRequest, RetryHistory, LatestResult {
  state: 'waiting';
  due: number;
  run: number;
  error: string;
}

export interface FailedTask extends TaskRequest, RetryHistory, LatestResult {
  state: 'failed';
  due?: undefined;
  run: number;
  error: string;
}

/** It was read, or skipped for a reason that `counts` names. */
export interface DoneTask extends TaskRequest, Without<RetryHistory>, LatestResult {
  state: 'done';
  due?: undefined;
  run: number;
  /** It was read as a follower (`fetch/follow-chain.ts`), so finding it again in its walk reopens it. */
  followed?: true;
}

/**
 * It was closed without a reading, because its run was cancelled, its walk was replaced or a user dismissed it. It counts
 * for no run.
 */
export interface RetiredTask extends TaskRequest, Without<RetryHistory>, Without<LatestResult> {
  state: 'done';
  due?: undefined;
  dismissed?: true;
}

export type OpenTask = PendingTask | ClaimedTask;
export type Task = OpenTask | WaitingTask | FailedTask | DoneTask | RetiredTask;
export type TaskState = Task['state'];

/** It is in its lane now. If it is `fetching`, the worker that claimed it has lost the lane. */
export type ClaimableTask = OpenTask & { due?: undefined };

/** A task whose claims keep getting lost may be what kills its workers. First it runs alone, and then it fails. */
export const LOST_TO_RUN_ALONE = 2;
export const LOST_TO_FAIL = 5;

const JITTER = 0.25;
/** The delays before the tries that are free after a fault of Weir or its store. */
const OWN_FAULT_DELAYS_MS = [1_000, 2_000, 4_000, 8_000];

export function isOpen(task: Task): task is OpenTask {
  return task.state === 'pending' || task.state === 'fetching';
}

/** A user added it, and it has been neither read nor dismissed. No walk would find it again, so it must be kept. */
export const isOwed = (task: Task): boolean => task.addedAt !== undefined && task.state !== 'done';

/** The `evidence` of an added page that answered 404 or 410: the pages that are gone, and when that was asked. */
export interface GonePages {
  gone: string[];
  at: number;
}

export function gonePagesOf(task: Task): GonePages | undefined {
  const isGone = task.addedAt !== undefined && wasRead(task) && task.counts?.notFound;
  const evidence = isGone ? (task.evidence as Partial<GonePages> | undefined) : undefined;
  return evidence?.gone ? (evidence as GonePages) : undefined;
}

export const isProbe = ({ suspicion }: Task): boolean => suspicion?.stage === 'probe';

/** The page's new text, if its reading is held back as a suspected wall. */
export function heldText(task: Task): Replacement | undefined {
  return wasRead(task) && task.suspicion?.stage === 'held' ? task.suspicion.replacement : undefined;
}

export function isClaimable(task: Task, lane: string): task is ClaimableTask {
  return isOpen(task) && task.lane === lane && task.due === undefined;
}

export function lostClaims(task: Task): number {
  return (task.lost ?? 0) + (task.state === 'fetching' ? 1 : 0);
}

/** An unfinished claim may have staged a newer page than its validators describe, so those are dropped. */
export function trustedCache(task: Task | undefined): PageCache | undefined {
  return task?.state === 'fetching' ? undefined : task?.memo;
}

/** Whether a claim must be written to the task's own row, to count a lost claim or to move it to a later walk. */
export function needsOwnClaim(task: ClaimableTask, walk: number): boolean {
  return lostClaims(task) > 0 || task.walk !== walk;
}

export function claimed(task: ClaimableTask, walk: number): ClaimedTask {
  return withFields(task, {
    walk: isProbe(task) ? task.walk : walk,
    state: 'fetching',
    lost: lostClaims(task) || undefined,
    memo: trustedCache(task),
  });
}

export function givenBack(task: ClaimedTask): PendingTask {
  return { ...task, state: 'pending' };
}

function requestOf({
  url,
  depth,
  data,
  modified,
  named,
  priority,
  leaf,
  addedAt,
  walk,
  lane,
  memo,
  last,
  suspicion,
}: Task): TaskRequest {
  return { url, depth, data, modified, named, priority, leaf, addedAt, walk, lane, memo, last, suspicion };
}

/**
 * A task with a lost claim gets no page cache. The other worker may still be alive, and its copy of the page may
 * outrank this one, which only a full fetch next time would correct.
 */
export function done(
  task: ClaimedTask,
  run: number,
  result: Pick<DoneTask, 'counts' | 'doubt' | 'evidence' | 'memo' | 'last' | 'suspicion'>,
): DoneTask {
  const { url, depth, data, modified, named, priority, leaf, addedAt, walk, lane } = task;
  const { counts, doubt, evidence, last, suspicion } = result;
  const cache = task.lost ? undefined : result.memo;
  // Spelt out, since V8 is slow to add fields after a spread.
  return {
    url,
    depth,
    data,
    modified,
    named,
    priority,
    leaf,
    addedAt,
    walk,
    lane,
    memo: cache,
    state: 'done',
    run,
    counts,
    doubt,
    evidence,
    last,
    suspicion,
  };
}

export function retired(task: Task): RetiredTask {
  return { ...requestOf(task), state: 'done', memo: trustedCache(task) };
}

export function dismissed(task: Task): RetiredTask {
  return { ...retired(task), dismissed: true };
}

export function wasRead(task: Task): task is DoneTask {
  return task.state === 'done' && task.run !== undefined;
}

/** Nothing is left to retry or to judge, so its walk does not try it again. */
export function isFinished(task: Task): boolean {
  return task.state === 'done' && task.doubt === undefined && task.suspicion?.stage !== 'held';
}

/** Adds `shownUrl` to a task that is about to fail, if its URL holds a secret. */
export function showable<T extends Task>(task: T, redactor: Redactor): T {
  const shownUrl = redactor.text(task.url);
  return shownUrl === task.url ? task : { ...task, shownUrl };
}

export function failed(task: ClaimedTask, run: number, error: string): FailedTask {
  return { ...task, state: 'failed', run, error, due: undefined };
}

/** Whether the task is out of its lane until a quick retry or a tier is due. */
export function isDelayed(task: Task): task is (PendingTask | WaitingTask) & { due: number } {
  return task.due !== undefined;
}

/** Puts a delayed task back in its lane, for the try that was due. */
export function promoted(task: PendingTask | WaitingTask, walk: number): PendingTask {
  return { ...task, walk: isProbe(task) ? task.walk : walk, state: 'pending', due: undefined };
}

/** Puts a task back in its lane, with all its tries restored. */
export function reopened(task: Task, walk: number): PendingTask {
  return {
    ...requestOf(task),
    walk: isProbe(task) ? task.walk : walk,
    state: 'pending',
    memo: trustedCache(task),
    reopened: true,
  };
}

/** Whether the server may have answered this request before. A refusal to go so fast does not count. */
export function isRepeat({ lost, attempts, dropped, faults, reopened, alone }: Task): boolean {
  return Boolean(lost || attempts || dropped || faults || reopened || alone);
}

/** Has a page read again as evidence. A page of the same walk carries its result along, since that still counts. */
export function probing(task: DoneTask | RetiredTask, walk: number, run: number): PendingTask {
  const page = task.walk === walk ? task : requestOf(task);
  // With no `modified`, the page cache cannot answer in the server's place.
  return { ...page, state: 'pending', modified: undefined, suspicion: { stage: 'probe', walk, run } };
}

/** Ends a probe with what it showed. */
export function probed(task: ClaimedTask, suspicion: Suspicion | undefined): DoneTask | RetiredTask {
  const { run, counts, evidence, receipts } = task;
  const closed = { ...retired(task), suspicion };
  return run === undefined ? closed : { ...closed, run, counts, evidence, receipts };
}

/** For a page that is to be read for its own sake. */
export const withoutProbe = <T extends Task>(task: T): T => (isProbe(task) ? { ...task, suspicion: undefined } : task);

export interface FailureContext {
  retry: RetryOptions;
  run: number;
  now: number;
  /** In [0, 1). */
  chance: number;
}

export interface AfterFailure {
  task: PendingTask | WaitingTask | FailedTask;
  /** The task has used up its last tier, and becomes a dead letter. */
  dead: boolean;
}

/**
 * Spends one try. A task that is done can still fail, when the keeper finds that its held-back page is a wall.
 */
export function afterFailure(
  task: ClaimedTask | DoneTask,
  { kind, message, doubt }: Pick<Failure, 'message' | 'doubt'> & { kind: FailureKind | 'internal' },
  { retry, run, now, chance }: FailureContext,
): AfterFailure {
  const tried = { ...task, run, attempts: (task.attempts ?? 0) + 1, error: message, doubt, lost: undefined };
  const nextDelay = (key: keyof RetryOptions): number | undefined => retry[key][task.spent?.[key] ?? 0];
  const spend = (key: keyof RetryOptions): RetryHistory['spent'] => ({
    ...task.spent,
    [key]: (task.spent?.[key] ?? 0) + 1,
  });
  const dueAfter = (delay: number): number => Math.ceil(now + delay * (1 + JITTER * chance));

  const hasTiers = kind === 'network' || kind === 'server' || kind === 'internal';
  const isInTiers = hasTiers && task.spent?.tiers !== undefined;
  if (kind !== 'fatal' && kind !== 'internal' && !isInTiers) {
    const delay = nextDelay(kind);
    if (delay !== undefined) {
      const due = delay === 0 ? undefined : dueAfter(delay);
      return { task: { ...tried, state: 'pending', due, spent: spend(kind) }, dead: false };
    }
  }
  const tier = hasTiers ? nextDelay('tiers') : undefined;
  return tier === undefined
    ? { task: { ...tried, state: 'failed', due: undefined }, dead: hasTiers }
    : { task: { ...tried, state: 'waiting', due: dueAfter(tier), spent: spend('tiers') }, dead: false };
}

/**
 * After an error that is not the origin's doing, the claim is given back and no try is spent, since a store's fault
 * usually passes. But a bug looks the same and does not pass, so a task that keeps meeting faults goes through the
 * delay tiers, and then fails.
 */
export function afterOwnFault(task: ClaimedTask, message: string, context: FailureContext): AfterFailure {
  const { faults = 0 } = task;
  const delay = OWN_FAULT_DELAYS_MS[faults];
  if (delay === undefined) return afterFailure(task, { kind: 'internal', message }, context);
  return { task: { ...givenBack(task), faults: faults + 1, due: context.now + delay }, dead: false };
}
