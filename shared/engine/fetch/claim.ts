// Finds the next tasks of a leased lane, and claims them.
//
// Once a page's new records are staged, its cache is out of date, and whoever changes the task next must know that. So a
// task with a cache is claimed in its own row before a full response is read: at once, or, if the page is likely to be
// unchanged, only when such a response comes. A 304 then costs no write for its claim.

import { allOf, withFields } from '../../base/collections.js';
import type { RowStore } from '../../store/change-row.js';
import { listName, taskKey } from '../../store/layout.js';
import type { Job } from '../context/job.js';
import type { RunPorts } from '../context/ports.js';
import { isReplaced } from '../frontier/admit.js';
import type { LaneClaims } from '../frontier/lane-claims.js';
import { sendDeadLetters } from '../state/dead-letters.js';
import {
  type ClaimableTask,
  type ClaimedTask,
  claimed,
  failed,
  isClaimable,
  LOST_TO_FAIL,
  LOST_TO_RUN_ALONE,
  lostClaims,
  needsOwnClaim,
  retired,
  showable,
  type Task,
} from '../state/task.js';
import { changeTasks, type TaskRow, writeTasks } from '../state/task-table.js';
import { lostBeforeProgress } from './bookmark.js';
import { type CacheConditions, isLikelyUnchanged } from './page-cache.js';

/** `rev` is the revision that the task's end must replace. */
export interface ClaimedRow extends TaskRow<ClaimedTask> {
  /** Only the lane's row knows of the claim. */
  inLane?: boolean;
}

/** Another worker has changed the task since it was claimed, so nothing of this try may be stored. */
export class ClaimLost extends Error {}

export interface Candidates {
  rows: TaskRow<ClaimableTask>[];
  /** The lane may hold others. */
  more: boolean;
}

/**
 * The first tasks of a lane, from the index and, since the index lags, from the ids that the lane's message names. A
 * task that an earlier holder claimed in the lane's row is given as `fetching`.
 */
export async function findCandidates(
  store: RowStore,
  { runtime }: Job,
  lane: string,
  claims: LaneClaims,
  hints: readonly string[],
  size: number,
): Promise<Candidates> {
  const listed = await allOf(store.table.list(listName(runtime.name, { lane }), { limit: size + 1 }));
  const ids = new Set([...listed.map(({ sk }) => sk), ...hints]);
  const rows = (await store.table.read<Task>([...ids].map((id) => taskKey(runtime.name, id))))
    .filter((row): row is TaskRow<ClaimableTask> => row !== undefined && isClaimable(row.value, lane))
    .map((row) => (claims.wasLost(row) ? { ...row, value: { ...row.value, state: 'fetching' as const } } : row))
    .sort((a, b) => ((a.listing?.order ?? '') < (b.listing?.order ?? '') ? -1 : 1));
  const suspect = rows.findIndex(({ value }) => lostClaims(value) >= LOST_TO_RUN_ALONE);
  const taken = suspect < 0 ? size : Math.min(size, Math.max(1, suspect));
  return { rows: rows.slice(0, taken), more: listed.length > size || rows.length > taken };
}

/** Writes each claim to its task. Tasks that must not be fetched are closed instead. */
async function claimOneByOne(
  ports: RunPorts,
  job: Job,
  candidates: TaskRow<ClaimableTask>[],
): Promise<TaskRow<ClaimedTask>[]> {
  const { runtime, run, walk } = job;
  const error = `${LOST_TO_FAIL} workers died or timed out while they held this task.`;
  const deadly: TaskRow<ClaimableTask>[] = [];
  for (const row of candidates.filter(({ value }) => lostClaims(value) >= LOST_TO_FAIL)) {
    const forgiven = runtime.source.traits.streams ? await lostBeforeProgress(ports, job, row.sk) : 0;
    if (lostClaims(row.value) - forgiven >= LOST_TO_FAIL) deadly.push(row);
  }
  const isDeadly = (task: Task): boolean => deadly.some(({ value }) => value === task);
  await sendDeadLetters(
    ports,
    ports.config.redactor,
    runtime.name,
    deadly.map(({ sk, value }) => ({ id: sk, task: { ...value, error } })),
  );

  const rows = await changeTasks(ports, runtime, candidates, (task) => {
    if (task.walk > walk.number) return undefined;
    if (isReplaced(job, task)) return retired(task);
    const mine = claimed(task, walk.number);
    return isDeadly(task)
      ? failed(
          { ...showable(mine, ports.config.redactor), attempts: (task.attempts ?? 0) + LOST_TO_FAIL },
          run.number,
          error,
        )
      : mine;
  });
  return rows.filter((row): row is TaskRow<ClaimedTask> => row.value.state === 'fetching');
}

/** Call it before a full response is read. It gives `row` the revision that it wrote, or throws `ClaimLost`. */
export async function outdateCache(store: RowStore, { runtime }: Job, row: ClaimedRow): Promise<void> {
  if (!row.inLane || row.value.memo === undefined) return;
  const [written] = await writeTasks(store, runtime, [{ id: row.sk, old: row, task: row.value }]);
  if (written === undefined) throw new ClaimLost();
  row.rev = written.rev;
  row.inLane = false;
}

/** Claims what it can, for a worker that holds the lane. */
export async function claimTasks(
  ports: RunPorts,
  job: Job,
  claims: LaneClaims,
  candidates: TaskRow<ClaimableTask>[],
  caching: CacheConditions,
): Promise<ClaimedRow[]> {
  const walk = job.walk.number;
  // The archive takes a response as it arrives, before its claim could be written.
  const canWait = (task: Task): boolean =>
    task.memo === undefined || (!job.runtime.options.archive && isLikelyUnchanged(task, caching));
  const together = new Set(candidates.filter(({ value }) => !needsOwnClaim(value, walk) && canWait(value)));
  // For one task, the write to the lane's row would save nothing.
  if (together.size < 2) return claimOneByOne(ports, job, candidates);
  if (!(await claims.claim([...together]))) return [];
  const others = candidates.filter((row) => !together.has(row));
  const written = new Map((await claimOneByOne(ports, job, others)).map((row) => [row.sk, row]));
  return candidates.flatMap((row) =>
    together.has(row)
      ? withFields(row, { value: claimed(row.value, walk), inLane: true })
      : (written.get(row.sk) ?? []),
  );
}
