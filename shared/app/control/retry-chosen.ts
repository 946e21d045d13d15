// Retries some of a source's failed and waiting tasks. Each is made due now, with all its tries restored, so the choice
// is stored in the tasks themselves, and any run that comes next takes them up.
import { requestRun } from '../../engine/runs/run-requests.js';
import { clearDeadLetters } from '../../engine/state/dead-letters.js';
import { reopened, type Task } from '../../engine/state/task.js';
import { changeTasks, listedTasks } from '../../engine/state/task-table.js';
import type { Store } from '../../store/ports/store.js';
import { type PendingRuns, workerConfig } from '../runs/start.js';
import type { Workspace } from '../workspace/workspace.js';
import { type TaskChoice, taskFilter } from './dismiss.js';

function dueAt(task: Task, due: number): Task | undefined {
  if (task.state !== 'failed' && task.state !== 'waiting') return undefined;
  const { run, error, shownUrl } = task;
  return { ...reopened(task, task.walk), state: 'waiting', due, run, error, shownUrl };
}

/** Gives the run that will try the tasks, or nothing if none was chosen. */
export async function requestRetryOf(
  store: Store,
  source: string,
  choice: TaskChoice,
): Promise<{ id: string } | undefined> {
  const isChosen = taskFilter(choice);
  const [ids, now] = [new Set<string>(), store.clock.now()];
  // Whether tasks last decides only when a finished one expires, and these are not finished.
  const owner = { name: source, source: { traits: {} } };
  for (const list of ['waiting', 'failed'] as const) {
    for await (const rows of listedTasks(store, source, list)) {
      const chosen = rows.filter((row) => isChosen(row) && !ids.has(row.sk));
      for (const { sk } of await changeTasks(store, owner, chosen, (task) => dueAt(task, now))) ids.add(sk);
    }
  }
  if (ids.size === 0) return undefined;
  await clearDeadLetters(store, source, (_error, task) => ids.has(task));
  return requestRun(store, source, { kind: 'retry', dueOnly: true });
}

export async function retryChosen(workspace: Workspace, source: string, choice: TaskChoice): Promise<PendingRuns> {
  const config = await workerConfig(workspace, [source]);
  const store = await workspace.existingStore();
  const run = store && (await requestRetryOf(store, source, choice));
  return { runs: run ? [{ source, id: run.id }] : [], config };
}
