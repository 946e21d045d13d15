// Finds the next tasks of a leased lane, and marks them `fetching`.

import { allOf } from '../../base/collections.js';
import type { RowStore } from '../../store/change-row.js';
import { listName, taskKey } from '../../store/layout.js';
import type { Job } from '../context/job.js';
import type { RunPorts } from '../context/ports.js';
import { isReplaced } from '../frontier/admit.js';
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
  retired,
  showable,
  type Task,
} from '../state/task.js';
import { changeTasks, type TaskRow } from '../state/task-table.js';

export interface Candidates {
  rows: TaskRow<ClaimableTask>[];
  /** The lane may hold others. */
  more: boolean;
}

/** The first tasks of a lane, from the index and, since the index lags, from the ids that the lane's message names. */
export async function findCandidates(
  store: RowStore,
  { runtime }: Job,
  lane: string,
  hints: readonly string[],
  size: number,
): Promise<Candidates> {
  const listed = await allOf(store.table.list(listName(runtime.name, { lane }), { limit: size + 1 }));
  const ids = new Set([...listed.map(({ sk }) => sk), ...hints]);
  const rows = (await store.table.read<Task>([...ids].map((id) => taskKey(runtime.name, id))))
    .filter((row): row is TaskRow<ClaimableTask> => row !== undefined && isClaimable(row.value, lane))
    .sort((a, b) => ((a.listing?.order ?? '') < (b.listing?.order ?? '') ? -1 : 1));
  const suspect = rows.findIndex(({ value }) => lostClaims(value) >= LOST_TO_RUN_ALONE);
  const taken = suspect < 0 ? size : Math.min(size, Math.max(1, suspect));
  return { rows: rows.slice(0, taken), more: listed.length > size || rows.length > taken };
}

/** Claims what it can, for a worker that holds the lane. Tasks that must not be fetched are closed instead. */
export async function claimTasks(
  ports: RunPorts,
  job: Job,
  candidates: TaskRow<ClaimableTask>[],
): Promise<TaskRow<ClaimedTask>[]> {
  const { runtime, run, walk } = job;
  const isDeadly = (task: Task): boolean => lostClaims(task) >= LOST_TO_FAIL;
  const error = `${LOST_TO_FAIL} workers died or timed out while they held this task.`;
  const deadly = candidates.filter(({ value }) => isDeadly(value));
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
