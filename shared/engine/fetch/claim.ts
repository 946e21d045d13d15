// Finds the next tasks of a leased lane, and claims them.

import { allOf } from '../../base/collections.js';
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
import { changeTasks, type TaskRow } from '../state/task-table.js';
import { lostBeforeProgress } from './bookmark.js';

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

/** Claims what it can, for a worker that holds the lane. Each row has the revision that the task's end must replace. */
export async function claimTasks(
  ports: RunPorts,
  job: Job,
  claims: LaneClaims,
  candidates: TaskRow<ClaimableTask>[],
): Promise<TaskRow<ClaimedTask>[]> {
  const walk = job.walk.number;
  const together = new Set(candidates.filter(({ value }) => !needsOwnClaim(value, walk)));
  // For one task, the write to the lane's row would save nothing.
  if (together.size < 2) return claimOneByOne(ports, job, candidates);
  if (!(await claims.claim([...together]))) return [];
  const others = candidates.filter((row) => !together.has(row));
  const written = new Map((await claimOneByOne(ports, job, others)).map((row) => [row.sk, row]));
  return candidates.flatMap((row) =>
    together.has(row) ? { ...row, value: claimed(row.value, walk) } : (written.get(row.sk) ?? []),
  );
}
