// Stores tasks as table rows, and lists each in the index: in its lane, by due time, or among the failures.

import pMap from 'p-map';
import { digest, sortable } from '../../base/digest.js';
import type { Source } from '../../sources/source.js';
import type { RowStore } from '../../store/change-row.js';
import { listName, spreadPartitions, type TaskList, taskKey } from '../../store/layout.js';
import { isAhead } from '../../store/ports/clock.js';
import type { Listing, ListOptions, StoredRow } from '../../store/ports/table.js';
import { isDelayed, isOpen, isOwed, type Task } from './task.js';

export type TaskRow<T extends Task = Task> = StoredRow<T>;

/** The source that some tasks belong to, as far as storing them depends on it. */
export interface TaskOwner {
  name: string;
  source: { traits: Partial<Pick<Source['traits'], 'lasting' | 'order'>> };
}

const UNSEEN_PAGE_MS = 90 * 86_400_000;
const MAX_DEPTH = 99_999_999;

export function taskId(identity: string): string {
  return digest(identity);
}

/**
 * Whether the table may drop this row while a run that began at `startedAt` is open. Such a row is a finished task that
 * the run has not touched, since any write puts its expiry twice as far ahead.
 */
export function mayExpireDuringRun({ expiresAt }: TaskRow, startedAt: number): boolean {
  return expiresAt !== undefined && expiresAt < startedAt + UNSEEN_PAGE_MS / 2;
}

export function dueBy(now: number): ListOptions {
  return { before: sortable(now + 1, 13) };
}

/** Whether the task's due time was set by a clock that has since been set back. It is then due at once. */
export function isTimedAhead({ value, listing }: TaskRow, now: number): boolean {
  return value.due !== undefined && isAhead(Number(listing?.order.slice(13, 26)), now);
}

function listingOf(
  { name, source }: TaskOwner,
  task: Task,
  old: TaskRow | undefined,
  stamp: string,
): Listing | undefined {
  if (task.state === 'done') return undefined;
  if (task.state === 'failed') return { list: listName(name, 'failed'), order: stamp };
  if (task.due !== undefined) {
    // The time of this write follows the due time, for `isTimedAhead`.
    const order = sortable(task.due, 13) + stamp.slice(0, 13);
    return { list: listName(name, isOpen(task) ? 'retrying' : 'waiting'), order };
  }
  const list = listName(name, { lane: task.lane });
  // A claim keeps the listing, and so costs no write to the index.
  if (old?.listing?.list === list && old.value.depth === task.depth) return old.listing;
  return { list, order: sortable(source.traits.order === 'depth' ? MAX_DEPTH - task.depth : task.depth, 8) + stamp };
}

export interface TaskChange {
  id: string;
  old: TaskRow | undefined;
  task: Task;
}

/** Writes each task over the row that it was computed from. Gives the new rows, with a gap where another write won. */
export async function writeTasks(
  store: RowStore,
  owner: TaskOwner,
  changes: readonly TaskChange[],
): Promise<(TaskRow | undefined)[]> {
  if (changes.length === 0) return [];
  const now = store.clock.now();
  const time = sortable(now, 13);
  const rev = store.random.token();
  const rows = changes.map(({ id, old, task }, position): TaskRow => {
    const { pk, sk } = taskKey(owner.name, id);
    const listing = listingOf(owner, task, old, time + sortable(position, 5));
    const expires = owner.source.traits.lasting && (task.state === 'done' || task.state === 'failed');
    return { pk, sk, rev, value: task, listing, expiresAt: expires ? now + UNSEEN_PAGE_MS : undefined };
  });
  const written = await store.table.write(rows.map((row, i) => ({ put: row, over: changes[i]?.old?.rev ?? null })));
  return rows.map((row, i) => (written[i] ? row : undefined));
}

/** Rewrites the rows for which `change` gives a task, and gives those that were written. */
export async function changeTasks<T extends Task>(
  store: RowStore,
  owner: TaskOwner,
  rows: readonly TaskRow<T>[],
  change: (task: T) => Task | undefined,
): Promise<TaskRow[]> {
  const changes = rows.flatMap((old) => {
    const task = change(old.value);
    return task ? [{ id: old.sk, old, task }] : [];
  });
  return (await writeTasks(store, owner, changes)).filter((row) => row !== undefined);
}

/** The rows on a list. The index may be stale, so each row is read again, and skipped if it has left the list. */
export async function* listedTasks(
  { table }: RowStore,
  source: string,
  list: TaskList,
  options?: ListOptions,
): AsyncIterable<TaskRow[]> {
  const name = listName(source, list);
  for await (const keys of table.list(name, options)) {
    yield (await table.read<Task>(keys)).filter((row): row is TaskRow => row?.listing?.list === name);
  }
}

/** The first task on a list. One that was timed by a clock since set back comes first, with a `due` of 0. */
export async function firstListed(store: RowStore, source: string, list: TaskList): Promise<Task | undefined> {
  for await (const rows of listedTasks(store, source, list, { limit: 10 })) {
    const ahead = rows.find((row) => isTimedAhead(row, store.clock.now()));
    if (ahead && isDelayed(ahead.value)) return { ...ahead.value, due: 0 };
    if (rows[0]) return rows[0].value;
  }
  return undefined;
}

/** Shows every task of a source to `visit`, by consistent reads, or only some if the signal aborts. */
export async function visitTasks(
  { table }: RowStore,
  source: string,
  visit: (rows: TaskRow[]) => unknown,
  signal?: AbortSignal,
): Promise<void> {
  const scan = async (pk: string): Promise<void> => {
    for await (const rows of table.scan<Task>(pk)) {
      if (signal?.aborted) return;
      await visit(rows);
    }
  };
  await pMap(spreadPartitions(source, 'tasks'), scan, { concurrency: 8 });
}

/** Deletes those of the rows that belong to walks up to `upToWalk`, except added ones that are still to be read. */
export async function removeTasksUpTo({ table }: RowStore, rows: readonly TaskRow[], upToWalk: number): Promise<void> {
  const old = rows.filter(({ value }) => value.walk <= upToWalk && !isOwed(value));
  await table.write(old.map(({ pk, sk, rev }) => ({ delete: { pk, sk }, over: rev })));
}

/**
 * Deletes the tasks of walks up to `upToWalk`, until the signal aborts. It is for sources, such as APIs, whose tasks
 * hold for one walk only.
 */
export async function sweepTasks(
  store: RowStore,
  source: string,
  upToWalk: number,
  signal: AbortSignal,
): Promise<void> {
  await visitTasks(store, source, (rows) => removeTasksUpTo(store, rows, upToWalk), signal);
}
