import { requestRun } from '../../engine/runs/run-requests.js';
import { clearDeadLetters } from '../../engine/state/dead-letters.js';
import { changeHead } from '../../engine/state/head.js';
import type { FailedTask } from '../../engine/state/summary.js';
import type { Task } from '../../engine/state/task.js';
import { firstListed, listedTasks } from '../../engine/state/task-table.js';
import type { Store } from '../../store/ports/store.js';

export function failedTaskOf(source: string, state: FailedTask['state'], task: Task): FailedTask {
  const due = task.due === undefined ? undefined : new Date(task.due).toISOString();
  return { source, url: task.shownUrl ?? task.url, state, attempts: task.attempts ?? 0, error: task.error ?? '', due };
}

export async function* listFailed(store: Store, source: string): AsyncIterable<FailedTask> {
  for (const state of ['failed', 'waiting'] as const) {
    for await (const rows of listedTasks(store, source, state))
      for (const { value } of rows) yield failedTaskOf(source, state, value);
  }
}

/**
 * Asks for a run of just the waiting and failed tasks, after the open one if there is one. Nothing if there are none.
 */
export async function requestRetry(store: Store, source: string): Promise<{ id: string } | undefined> {
  await clearDeadLetters(store, source);
  const any = (await firstListed(store, source, 'failed')) ?? (await firstListed(store, source, 'waiting'));
  if (!any) return undefined;
  // This request would join a queued retry, so one that takes only the tasks that are due must take them all.
  await changeHead(store, source, ({ next, ...head }) =>
    next?.request.dueOnly ? { ...head, next: { ...next, request: { kind: 'retry' } } } : undefined,
  );
  return requestRun(store, source, { kind: 'retry' });
}
