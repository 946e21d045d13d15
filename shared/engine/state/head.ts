// A source's head row holds its open run, its latest walk and its cursor. They share one row because the table has no
// transactions: each step is then one atomic write. The price is that every step competes for that row.
//
// A run is one request for work, and has a summary. A walk is one pass over the source. A walk that a budget cut short
// goes on in the next run, and a run may make a second walk to confirm deletions.
//
//   requested ─► seeding ─► working ─► closing ─► finishing ─► (summary stored, run gone from the head)
//                   ▲          ▲──────────┘           │
//                   └──── a second walk confirms deletions

import { sortable } from '../../base/digest.js';
import type { CountedDoubt } from '../../base/doubts/doubt.js';
import type { Marks } from '../../output/fence.js';
import type { Totals } from '../../output/shard-index.js';
import type { Walk } from '../../sources/source.js';
import { changeRow, type RowStore, readRow } from '../../store/change-row.js';
import { headKey } from '../../store/layout.js';
import type { RunKind, StopKind } from './summary.js';
import type { Track } from './vitals/track.js';

export interface RunRequest {
  kind: RunKind;
  /** The same id never starts a second run. */
  id?: string | undefined;
  range?: Walk['range'];
  rekey?: boolean | undefined;
  allowErased?: boolean | undefined;
  accept?: boolean | undefined;
  allowDeletes?: boolean | undefined;
  /** The requester's `hooksDigest`. It is empty for no hooks, and absent if the requester had no config. */
  hooks?: string | undefined;
  /** For a `retry`: only tiers that are due, rather than everything waiting or failed. */
  dueOnly?: boolean | undefined;
  /** For a `retry` that is to make a partial run whole: only the tasks of the latest walk. */
  ownWalk?: boolean | undefined;
}

/** The state of a source's tasks when its run ended, as counted by `runs/prove-end.ts`. */
export interface EndingTally {
  /** Tasks that this run completed. */
  successes: number;
  /** Tasks that are still open. `waiting` and `failed` cover the whole walk, or only the run if it just added URLs. */
  open: number;
  waiting: number;
  failed: number;
  /** Tasks of an unsettled walk that a user dismissed. */
  dismissed?: number | undefined;
  /** An added page answered 404 or 410 in this run. */
  hasGonePages?: boolean | undefined;
  /** Read each with `readDoubt`. */
  doubts: (CountedDoubt | string)[];
  /** A limit or robots.txt kept the walk from some pages, so a missing key proves no deletion. */
  cutOff: boolean;
  /** Links that a built-in limit left out. */
  beyondLimits?: number | undefined;
  /** The source ended the walk on reaching records that it already had. */
  stoppedEarly?: boolean | undefined;
  counts: Record<string, number>;
  /** The walk is complete: none of its tasks is open, waiting, failed or in doubt. */
  whole: boolean;
  cursor?: unknown;
}

interface RunBase {
  number: number;
  id: string;
  request: RunRequest;
  startedAt: number;
  /** Counts the changes of phase, so that a keeper that was frozen through some of them cannot make another. */
  step: number;
  /** Set to end the run while tasks are still open. */
  stop?: { why: StopKind; reason: string } | undefined;
  /** With `budget.duration`: the worker that has had the run since `since`, and the time before that with no worker. */
  attended?: { worker: string; since: number; idleMs: number } | undefined;
}

/** What a run has from the moment that a keeper has planned its walk. */
interface StartedFields {
  /** The source's totals when the run began. */
  before: Totals;
  /** The successes of the run's first walk, while a second walk confirms its deletions. */
  earlier?: number | undefined;
  /** How often the run has gone back for staged records that were lost. */
  rereads?: number | undefined;
}

interface FieldsByPhase {
  requested: unknown;
  seeding: StartedFields;
  working: StartedFields;
  closing: StartedFields;
  finishing: StartedFields & { ending: EndingTally };
}

export type Phase = keyof FieldsByPhase;
export type StartedPhase = Exclude<Phase, 'requested'>;

/** A run in one of the given phases, by default in any. */
export type Run<P extends Phase = Phase> = { [Name in P]: RunBase & { phase: Name } & FieldsByPhase[Name] }[P];

/** For each phase, where a run may go from there, and what must be known to go there. */
interface Transitions {
  requested: { phase: 'seeding'; before: Totals };
  /** Back to `requested` if the config changes again during a `--rekey`. */
  seeding: { phase: 'working' | 'requested' };
  /** To `seeding` or `working` again if the config has changed. */
  working: { phase: 'closing' | 'seeding' | 'working' };
  /** Back if the end could not be proven, or if staged records were lost. */
  closing:
    | { phase: 'finishing'; ending: EndingTally }
    | { phase: 'working'; rereads?: number }
    | { phase: 'seeding'; rereads: number; request: RunRequest };
  /** A second walk confirms deletions. Otherwise `closeRun` takes the run out of the head. */
  finishing: { phase: 'seeding'; earlier: number };
}

/** Digests of the config that decides what a source asks its origin for. See `context/request-digest.ts`. */
export interface RequestDigest {
  /** Of the settings that a canary must share with the stable code. */
  fixed: string;
  /** Of the headers, the hooks and the other settings in which a canary may differ. */
  loose: string;
}

export interface WalkState extends Walk {
  /** This walk's own number or, if it confirms another walk's deletions, that walk's number. */
  first: number;
  /** The number of the run that seeds this walk. */
  openedBy: number;
  /** Digest of the config that decides which pages are in scope. If it changes, an unfinished walk restarts. */
  origins: string;
  /** The scope or the request changed since the previous walk, so that walk's unfinished tasks are dropped. */
  moved: boolean;
  request?: RequestDigest | undefined;
  /** The latest walk, this one included, that fetched every page in full, and when it began. */
  reread?: { walk: number; at: number } | undefined;
  /** A budget stopped the walk with this many tasks open. The next run continues it. */
  unfinished?: { open: number } | undefined;
  /** The walk can no longer move the cursor or delete keys: it has done so already, or it was abandoned. */
  settled?: boolean | undefined;
}

/** How many keys were found by the last full walk whose size was accepted as normal. */
export interface WalkSize {
  keys: number;
  /** How many of those keys are fingerprints, because their records have no key of their own. */
  keyless: number;
  /** The `maxDepth` and `maxPages` of that walk. */
  limits: string;
  /** What the latest full walk found, if that was under half. */
  shrunkTo?: number | undefined;
}

export interface Head extends Marks {
  runs: number;
  /** The highest walk number so far. It survives a reset, so that stale work cannot pass for a new walk's. */
  walks: number;
  open?: Run | undefined;
  /** A run that waits for the open one to close, because that one is a `retry` or an `add`, or was cancelled. */
  next?: Run | undefined;
  walk?: WalkState | undefined;
  cursor?: unknown;
  /** When a user last set the cursor by hand. */
  cursorSetAt?: number | undefined;
  /** The last full walk that was complete. */
  lastFull?: { walk: number; startedAt: number } | undefined;
  /** The request digest of the walk that gave the cursor. */
  request?: RequestDigest | undefined;
  size?: WalkSize | undefined;
  /** Links that a built-in limit kept out of the last full walk. */
  beyondLimits?: number | undefined;
  /** The doubts that no run has cleared yet. */
  doubts?: CountedDoubt[] | undefined;
  /** The `key` and `ignore` under which the rows were written. */
  identity?: { key?: string[] | undefined; ignore: string[] } | undefined;
  /** Each `key` that a `--rekey` has replaced, with `null` for the default. */
  formerKeys?: (string[] | null)[] | undefined;
  /**
   * Set while a `--rekey` moves rows to the `key` and `ignore` in `to`. Only a worker that started after `decidedAt`
   * may choose others.
   */
  rekeying?: { to: NonNullable<Head['identity']>; decidedAt: number } | undefined;
  /** Requests and errors of the last ten runs. */
  recent: [requests: number, errors: number][];
  /** Times that a schedule fired while a run was open or the source paused, and the last of them. */
  skipped?: { count: number; at: number } | undefined;
  /** When a schedule last started a run, and how often the clock has been set back, which repeats scheduled times. */
  scheduled?: { at: number; setBacks: number } | undefined;
  track?: Track | undefined;
  paused?: boolean | undefined;
  /** A `reset`, or with `recovering` a `recover`, has begun and not ended. Nothing else may write. */
  resetting?: boolean | undefined;
  recovering?: boolean | undefined;
}

export const EMPTY_HEAD: Head = { runs: 0, walks: 0, recent: [] };

export async function readHead(store: RowStore, source: string): Promise<Head> {
  return (await readRow<Head>(store, headKey(source)))?.value ?? EMPTY_HEAD;
}

export async function changeHead(
  store: RowStore,
  source: string,
  change: (head: Head) => Head | undefined,
): Promise<Head> {
  return (await changeRow<Head>(store, headKey(source), (head) => change(head ?? EMPTY_HEAD))) ?? EMPTY_HEAD;
}

/** Whether `run` is still the open run, and has not changed phase since it was read. */
export function isStillAt(head: Head, run: Run): head is Head & { open: Run } {
  return head.open?.id === run.id && head.open.number === run.number && head.open.step === run.step;
}

/** Moves a run to its next phase, unless another keeper has already moved it. */
export async function advanceRun<R extends Run>(
  store: RowStore,
  source: string,
  run: R,
  to: Transitions[R['phase']],
  alsoSet: Partial<Head> = {},
): Promise<void> {
  await changeHead(store, source, (head) => {
    if (!isStillAt(head, run)) return undefined;
    // `Transitions` supplies the fields that the new phase adds, which the compiler cannot follow through a spread.
    const open = { ...head.open, ...to, step: run.step + 1 } as Run;
    return { ...head, ...alsoSet, open };
  });
}

/** Ends a run early. A cancellation overrides any other reason. */
export async function stopRun(
  store: RowStore,
  source: string,
  id: string,
  stop: NonNullable<Run['stop']>,
): Promise<void> {
  await changeHead(store, source, (head) => {
    const { open } = head;
    if (open?.id !== id || (open.stop && (stop.why !== 'cancelled' || open.stop.why === 'cancelled'))) return undefined;
    return { ...head, open: { ...open, stop } };
  });
}

/** The run and walk that fetchers should work on, or nothing if they should not fetch now. */
export function fetchableWork({
  open,
  walk,
  paused,
}: Head): { run: Run<'seeding' | 'working' | 'closing'>; walk: WalkState } | undefined {
  if (!open || !walk || paused || open.stop || open.phase === 'requested' || open.phase === 'finishing')
    return undefined;
  return { run: open, walk };
}

/** `20261225T020000Z-000017`, so that ids, and the shards named after them, sort by age. */
export function runId(at: number, suffix: number | 'schedule'): string {
  const time = new Date(at).toISOString().replace(/[-:]|\.\d+/g, '');
  return `${time}-${typeof suffix === 'number' ? sortable(suffix, 6) : suffix}`;
}
