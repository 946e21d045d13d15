// Turns discovered URLs and pages (finds) into task rows, at most once in each walk, and assigns each task a lane.

import { withFields } from '../../base/collections.js';
import type { Priority } from '../../base/options/source-options.js';
import type { TaskSpec } from '../../sources/source.js';
import { taskKey } from '../../store/layout.js';
import type { Job } from '../context/job.js';
import type { FrontierPorts } from '../context/ports.js';
import type { SourceRuntime } from '../context/source-runtime.js';
import { isOpen, isOwed, isProbe, type Task, trustedCache, wasRead, withoutProbe } from '../state/task.js';
import { type TaskChange, type TaskRow, taskId, writeTasks } from '../state/task-table.js';
import { allowance } from './allowance.js';
import { hostDigest, laneName, laneParts, wakeLanes } from './lanes.js';

/** New tasks go to a host's buckets this many at a time, so that a small site stays in one lane and in order. */
const CHUNK = 50;
/** Finds are read and written this many at a time, since one sitemap gives 50,000. */
const SLICE = 1_000;
const MAX_BUCKETS = 32;
/** Requests a second that one connection manages against a fairly slow host. */
const ASSUMED_RATE_PER_REQUEST = 2;

export type Found = TaskSpec &
  Pick<Task, 'named' | 'priority' | 'leaf' | 'alone'> & {
    /** When the user asked for it. It is fetched after that, even if the walk has had it. */
    added?: { at: number } | undefined;
  };

type WithoutLane<T> = T extends Task ? Omit<T, 'lane'> : never;
type TaskWithoutLane = WithoutLane<Task>;

export interface Admission {
  /** Tasks that now wait in a lane. */
  rows: TaskRow[];
  /** How many of those were not open before. */
  opened: number;
  /** How many `maxPages` kept out. */
  cutOff: number;
  /** When the first of the tasks that have a delay is due. */
  firstDue?: number | undefined;
}

/**
 * A task past `maxDepth` is never fetched. Its row records that the walk was cut off, until a shorter path is found.
 */
export function isTooDeep({ source }: SourceRuntime, { depth }: { depth: number }): boolean {
  return source.traits.maxDepth !== undefined && depth > source.traits.maxDepth;
}

/** A detail of an earlier walk holds a card that may have changed since. Its list makes a new task, if it still has it. */
export function isOldDetail({ runtime, walk }: Job, task: Task): boolean {
  return task.walk < walk.number && runtime.source.pages?.details?.isDetail(task.data) === true;
}

/** Whether the task is left over from an earlier walk, and must be dropped rather than carried into this one. */
export function isReplaced(job: Job, task: Task): boolean {
  if (isOldDetail(job, task)) return true;
  const {
    runtime: { source },
    walk,
  } = job;
  if (task.walk >= walk.number || isOwed(task)) return false;
  return !source.traits.lasting || (walk.moved && !source.pages?.wasAdded(task.data));
}

/** What adding a URL does to a task that the walk has already. `fresh` is the task that it would get otherwise. */
function taskAfterAdding(
  old: Task,
  fresh: TaskWithoutLane,
  askedAt: number,
  { run }: Job,
): TaskWithoutLane | undefined {
  const { addedAt, priority } = fresh;
  const again = { ...fresh, leaf: fresh.leaf && old.leaf, modified: undefined };
  if (isProbe(old) || (!isOpen(old) && old.run !== run.number)) return { ...again, memo: trustedCache(old) };
  // This run's request for the page may have been sent before the page changed, unless the user asked before that.
  const isServed = askedAt <= Math.max(run.startedAt, old.addedAt ?? 0);
  if (old.state === 'pending') {
    if (old.priority !== priority) return { ...old, addedAt, priority, due: undefined, modified: undefined };
    // If a lane has claimed the task, this write makes that try's end fail, and the page is fetched again.
    return isServed ? undefined : { ...old, addedAt, modified: undefined };
  }
  // The receipts stay, since this run must still check them.
  return isServed ? undefined : { ...again, state: 'pending', run: old.run, receipts: old.receipts };
}

/** The task that results from applying a find to the existing row, or nothing if the row stays as it is. */
function taskAfterFind(old: Task | undefined, found: Found, job: Job, now: number): TaskWithoutLane | undefined {
  const { runtime, run, walk } = job;
  const { url, depth, data, modified, named, priority, leaf, alone } = found;
  const fresh = {
    url,
    depth,
    data,
    modified,
    named,
    priority,
    leaf,
    alone,
    addedAt: found.added ? Math.max(now, found.added.at) : old && isOwed(old) ? old.addedAt : undefined,
    walk: walk.number,
    state: 'pending' as const,
    last: old?.last,
    suspicion: old && withoutProbe(old).suspicion,
  };
  const isFirst = old === undefined || old.walk < walk.number;
  if (isTooDeep(runtime, found)) {
    return isFirst ? { ...fresh, state: 'done', run: run.number, counts: { cutOff: 1 } } : undefined;
  }
  if (isFirst && found.delayMs) return { ...fresh, due: Math.ceil(now + found.delayMs) };
  if (isFirst || (old.walk === walk.number && isTooDeep(runtime, old)))
    return withFields(fresh, { memo: trustedCache(old) });
  if (old.walk > walk.number) return undefined;

  // The page before it has been read again, so its batch may have died before it had stored the rest of the chain.
  if (wasRead(old) && old.followed) return { ...fresh, run: old.run, receipts: old.receipts };
  if (found.added) return taskAfterAdding(old, fresh, found.added.at, job);
  // The page must be read again if its links were not followed, or if it is nearer to the start than was known.
  const nearer = runtime.source.traits.maxDepth !== undefined && depth < old.depth;
  if (!nearer && !old.leaf) return undefined;
  const widened = { ...withoutProbe(old), depth: Math.min(depth, old.depth), leaf: undefined, memo: trustedCache(old) };
  return old.state === 'done' || old.state === 'fetching' ? { ...widened, state: 'pending' } : widened;
}

export function bucketsFor({ rate, concurrency }: { rate: number; concurrency: number }): number {
  return Math.min(MAX_BUCKETS, Math.ceil(rate / (concurrency * ASSUMED_RATE_PER_REQUEST)));
}

/** Assigns tasks to lanes in turn, starting with the lane of the task that found them. */
function laneDealer({ options }: SourceRuntime, from: string | undefined): (task: TaskWithoutLane) => string {
  const buckets = bucketsFor(options);
  const own = from === undefined ? undefined : laneParts(from);
  const hosts = new Map<string, { digest: string; dealt: number }>();
  return ({ url, priority: asked }) => {
    const priority: Priority = asked ?? options.priority;
    const name = new URL(url).host;
    const host = hosts.get(name) ?? { digest: hostDigest(name), dealt: 0 };
    hosts.set(name, host);
    const first = own?.hostDigest === host.digest ? own.bucket : 0;
    return laneName({
      hostDigest: host.digest,
      priority,
      bucket: (first + Math.floor(host.dealt++ / CHUNK)) % buckets,
    });
  };
}

/** Whether a task that was found at depth `known` gains nothing by being found at `depth`. */
function covers({ source }: SourceRuntime, known: number | undefined, depth: number): boolean {
  return known !== undefined && (known <= depth || source.traits.maxDepth === undefined);
}

/** Gives a test of whether this worker knows the walk to have a task. */
export function knownTest({ runtime, walk }: Job): (identity: string, depth: number) => boolean {
  const known = runtime.knownIn(walk.number);
  return (identity, depth) => covers(runtime, known.peek(identity), depth);
}

/** Drops the finds that this worker knows to be in the walk. Of several finds of one task, it keeps the shallowest. */
export function unknownFinds(job: Job, finds: Iterable<Found>): Found[] {
  const isKnown = knownTest(job);
  const distinct = new Map<string, Found>();
  for (const found of finds) {
    const { identity, depth, added } = found;
    if (!added && isKnown(identity, depth)) continue;
    if (!covers(job.runtime, distinct.get(identity)?.depth, depth)) distinct.set(identity, found);
  }
  return [...distinct.values()];
}

/** Writes the tasks that the walk lacks and wakes their lanes, except the lane `from`, which the caller has leased. */
export async function admit(ports: FrontierPorts, job: Job, finds: Iterable<Found>, from?: string): Promise<Admission> {
  const { runtime, walk } = job;
  const known = runtime.knownIn(walk.number);
  const pages = allowance(ports, runtime.name, 'pages', walk.number, runtime.source.traits.maxPages);
  const deal = laneDealer(runtime, from);
  const result: Admission = { rows: [], opened: 0, cutOff: 0 };

  const line = unknownFinds(job, finds);
  let conflicted: Found[] = [];
  for (let next = 0; next < line.length || conflicted.length > 0; next += SLICE) {
    const undecided = [...conflicted, ...line.slice(next, next + SLICE)].map((found) => ({
      found,
      id: taskId(found.identity),
    }));
    // Most of a crawl's reads happen here, so they use the cheaper, possibly stale read. That is safe: a stale row can
    // only drop a find that the walk has, and a write over it fails and is tried again. It is not safe when counting
    // pages for `maxPages`, or for an added URL, which a stale row might show as still open.
    const stale =
      conflicted.length === 0 &&
      runtime.source.traits.maxPages === undefined &&
      !undecided.some(({ found }) => found.added);
    const olds = await ports.table.read<Task>(
      undecided.map(({ id }) => taskKey(runtime.name, id)),
      { stale },
    );
    const isNew = (old: TaskRow | undefined, found: Found): boolean =>
      !found.added &&
      !isTooDeep(runtime, found) &&
      (!old || old.value.walk < walk.number || isTooDeep(runtime, old.value));
    let room = await pages.take(undecided.filter(({ found }, i) => isNew(olds[i], found)).length);

    const now = ports.clock.now();
    const changes: (TaskChange & { found: Found })[] = [];
    for (const [i, { found, id }] of undecided.entries()) {
      const old = olds[i];
      const task = taskAfterFind(old?.value, found, job, now);
      if (task === undefined) {
        if (!found.added) known.set(found.identity, found.depth);
      } else if (isNew(old, found) && room-- <= 0) {
        result.cutOff++;
      } else {
        const staysPut = old !== undefined && isOpen(old.value) && old.value.priority === task.priority;
        changes.push({ id, old, found, task: withFields(task, { lane: staysPut ? old.value.lane : deal(task) }) });
      }
    }

    const rows = await writeTasks(ports, runtime, changes);
    for (const [i, { old, found }] of changes.entries()) {
      const row = rows[i];
      if (row === undefined) continue;
      if (!found.added) known.set(found.identity, found.depth);
      if (row.value.state === 'pending' && row.value.due === undefined) result.rows.push(row);
      if (row.value.due !== undefined) result.firstDue = Math.min(row.value.due, result.firstDue ?? row.value.due);
      if (isOpen(row.value) && !(old && isOpen(old.value))) result.opened++;
    }
    const lost = changes.filter((_, i) => rows[i] === undefined);
    await pages.giveBack(lost.filter(({ old, found }) => isNew(old, found)).length);
    conflicted = lost.map(({ found }) => found);
  }

  await wakeLanes(
    ports,
    runtime.name,
    result.rows.filter((row) => row.value.lane !== from),
  );
  return result;
}
