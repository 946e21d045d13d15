import { requestRun } from '../../engine/runs/run-requests.js';
import { clearDeadLetters } from '../../engine/state/dead-letters.js';
import type { FailedTask } from '../../engine/state/summary.js';
import { firstListed, listedTasks } from '../../engine/state/task-table.js';
import type { Store } from '../../store/ports/store.js';

export async function* listFailed(store: Store, source: string): AsyncIterable<FailedTask> {
  for (const state of ['failed', 'waiting'] as const) {
    for await (const rows of listedTasks(store, source, state)) {
      for (const { value: task } of rows) {
        const due = task.due === undefined ? undefined : new Date(task.due).toISOString();
        yield {
          source,
          url: task.shownUrl ?? task.url,
          state,
          attempts: task.attempts ?? 0,
          error: task.error ?? '',
          due,
        };
      }
    }
  }
}

/**
 * Asks for a run of just the waiting and failed tasks, after the open one if there is one. Nothing if there are none.
 */
export async function requestRetry(store: Store, source: string): Promise<{ id: string } | undefined> {
  await clearDeadLetters(store, source);
  const any = (await firstListed(store, source, 'failed')) ?? (await firstListed(store, source, 'waiting'));
  return any && requestRun(store, source, { kind: 'retry' });
}
