// Holds back a page whose text was replaced, since it may be a wall that shows only when many pages are compared. Unless
// its own batch shows the change to be an edit, the page's records are dropped. The keeper judges it at the end of the
// walk, and has it read again (`runs/judge-held.ts`).

import { liveKeys } from '../../output/shard-index.js';
import { LEAST_REPEATS } from '../../sources/repeated-text.js';
import type { Reading, TaskSpec } from '../../sources/source.js';
import { wallFailure } from '../../sources/wall-failure.js';
import type { RowStore } from '../../store/change-row.js';
import { taskKey } from '../../store/layout.js';
import type { Job } from '../context/job.js';
import type { RunPorts } from '../context/ports.js';
import { unknownFinds } from '../frontier/admit.js';
import type { Suspicion, Task } from '../state/task.js';
import { taskId } from '../state/task-table.js';

/** Says why a reading is held back, if it is. Throws if it is a wall that has been judged already. */
export function suspicionOf(
  ports: Pick<RunPorts, 'config'>,
  job: Job,
  task: Task,
  { replacement: found }: Reading,
): Suspicion | undefined {
  const { runtime, run, walk } = job;
  const { suspicion } = task;
  const replacement = found && { ...found, excerpt: ports.config.redactor.text(found.excerpt) };
  if (suspicion?.stage === 'probe') return { ...suspicion, replacement };
  if (replacement === undefined) return undefined;
  if (suspicion?.stage === 'wall' && suspicion.replacement.template === replacement.template)
    throw wallFailure(suspicion.doubt, runtime.name);
  if (suspicion?.stage === 'cleared' && suspicion.walk === walk.number) return undefined;
  if (liveKeys(run.before) < LEAST_REPEATS) return undefined;
  return { stage: 'held', walk: walk.number, replacement };
}

/** A held page's links are followed only to pages that the source has had, since a wall's own links lead to no record. */
export async function knownTasks({ table }: RowStore, job: Job, tasks: TaskSpec[]): Promise<TaskSpec[]> {
  const finds = unknownFinds(job, tasks);
  const keys = finds.map(({ identity }) => taskKey(job.runtime.name, taskId(identity)));
  const rows = await table.read<Task>(keys, { stale: true });
  return finds.filter((_, at) => rows[at] !== undefined);
}
