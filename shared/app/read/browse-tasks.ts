// A source's failed and waiting tasks: a page of them, their causes, and their number.
import { firstOf } from '../../base/collections.js';
import { readHead } from '../../engine/state/head.js';
import { numberOfRun } from '../../engine/state/run-history.js';
import { listedTasks } from '../../engine/state/task-table.js';
import { type TaskChoice, taskFilter } from '../control/dismiss.js';
import { failedTaskOf } from '../control/failed-tasks.js';
import type { Workspace } from '../workspace/workspace.js';
import { groupByCause } from './causes.js';
import type { Causes, ListedTask, TaskPage } from './detail-types.js';

/** Causes are read again as a run goes on, and on AWS each task is a billed read. */
const MOST_GROUPED = 2_000;

export interface TaskQuery extends TaskChoice {
  /** Only the tasks whose last try was in this run. */
  run?: string | undefined;
}

async function* chosenTasks(workspace: Workspace, source: string, query: TaskQuery): AsyncIterable<ListedTask> {
  const store = await workspace.existingStore();
  if (!store) return;
  const isChosen = taskFilter(query);
  const { open } = query.run === undefined ? {} : await readHead(store, source);
  const run = query.run && (open?.id === query.run ? open.number : await numberOfRun(store, source, query.run));
  for (const state of ['failed', 'waiting'] as const) {
    for await (const rows of listedTasks(store, source, state)) {
      for (const row of rows.filter(isChosen))
        if (!query.run || row.value.run === run) yield { id: row.sk, ...failedTaskOf(source, state, row.value) };
    }
  }
}

export async function readTaskPage(
  workspace: Workspace,
  source: string,
  { skip, limit, ...query }: TaskQuery & { skip: number; limit: number },
): Promise<TaskPage> {
  const tasks: ListedTask[] = [];
  let skipped = 0;
  for await (const task of chosenTasks(workspace, source, query)) {
    if (tasks.length === limit) return { tasks, hasMore: true };
    if (++skipped > skip) tasks.push(task);
  }
  return { tasks, hasMore: false };
}

export async function readCauses(workspace: Workspace, source: string, query: TaskQuery): Promise<Causes> {
  const tasks = await firstOf(chosenTasks(workspace, source, query), MOST_GROUPED);
  return { causes: groupByCause(tasks), grouped: tasks.length };
}

export async function countTasks(workspace: Workspace, source: string, query: TaskQuery): Promise<number> {
  let count = 0;
  for await (const _ of chosenTasks(workspace, source, query)) count++;
  return count;
}
