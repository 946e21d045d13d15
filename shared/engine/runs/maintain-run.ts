// What a keeper does for a run while its fetchers work.

import { type RowStore, swapRow } from '../../store/change-row.js';
import { isHeld } from '../../store/lease.js';
import type { Job } from '../context/job.js';
import type { RunPorts } from '../context/ports.js';
import { budgetDeadline } from '../context/time-budget.js';
import { admit, type Found } from '../frontier/admit.js';
import { clearInboxItem, firstInboxItem, type InboxItem } from '../frontier/inbox.js';
import { listLanes, reviveLanes } from '../frontier/lanes.js';
import { isStillAt, readHead, stopRun } from '../state/head.js';
import { addProgress, openTasks, readProgress } from '../state/progress.js';
import { budgetReason } from '../state/reasons.js';
import { isDelayed, promoted, type Task } from '../state/task.js';
import { dueBy, firstListed, isTimedAhead, listedTasks } from '../state/task-table.js';
import { requeue } from './seed-run.js';

const TIMED_LISTS = ['retrying', 'waiting'] as const;

function findsIn(ports: Pick<RunPorts, 'log'>, { runtime, run, walk }: Job, item: InboxItem): Found[] {
  if (item.kind === 'overflow') return item.walk === walk.number ? item.finds : [];
  const { source, name } = runtime;
  const leaf = run.request.kind === 'add' || undefined;
  return item.urls.flatMap((url) => {
    try {
      const task = source.pages?.added(url) ?? source.addedId?.(url);
      if (task === undefined) throw new Error(`${name} takes no URLs or ids`);
      return {
        ...task,
        added: { at: item.at ?? 0 },
        leaf,
        priority: item.priority,
        named: item.named ? new URL(task.url).hostname : undefined,
      };
    } catch (error) {
      ports.log('error', 'an added URL was refused', { source: name, url, error: String(error) });
      return [];
    }
  });
}

/** The count of open tasks is an estimate, and one that is too high must not stall a run whose lanes are empty. */
async function roomInFrontier(store: RowStore, { runtime: { name, options }, run }: Job): Promise<number> {
  if ((await listLanes(store, name, 1)).length === 0) return options.backlog.max;
  return Math.max(0, options.backlog.max - openTasks(await readProgress(store, name, run.number)));
}

/** Says whether anything is left in the inbox. */
async function emptyInbox(ports: RunPorts, job: Job, signal: AbortSignal): Promise<boolean> {
  const { runtime, run } = job;
  for (;;) {
    const item = await firstInboxItem(ports, runtime.name);
    if (item === undefined) return false;
    if (signal.aborted) return true;
    const finds = findsIn(ports, job, item.value);
    const room = item.value.kind === 'overflow' ? await roomInFrontier(ports, job) : finds.length;
    if (room < Math.min(finds.length, runtime.options.backlog.max / 2)) return true;
    const { opened } = await admit(ports, job, finds.slice(0, room));
    await addProgress(ports, runtime.name, run.number, { opened });
    // If the run began to close meanwhile, `proveEnd` may have missed these tasks, so the item stays in the inbox.
    if (!isStillAt(await readHead(ports, runtime.name), run)) return true;
    if (finds.length > room)
      await swapRow(ports, item, item, { kind: 'overflow', walk: job.walk.number, finds: finds.slice(room) });
    else await clearInboxItem(ports, runtime.name, item);
  }
}

async function warnOfBacklog(ports: RunPorts, { runtime, run }: Job): Promise<void> {
  if (runtime.backlogWarningRun === run.id) return;
  const open = openTasks(await readProgress(ports, runtime.name, run.number));
  const { warn, max } = runtime.options.backlog;
  if (open < warn) return;
  runtime.backlogWarningRun = run.id;
  ports.log('warn', `${open} tasks are open; at ${max} (backlog.max) new links wait until some are done`, {
    source: runtime.name,
    run: run.id,
  });
}

export interface Maintained {
  /** The run seems to have no work left. Only `proveEnd` can confirm that. */
  quiet: boolean;
  nextDue?: number | undefined;
}

export async function maintainOpenRun(ports: RunPorts, job: Job, signal: AbortSignal): Promise<Maintained> {
  const { runtime, run, walk } = job;
  const { name, options } = runtime;
  if (run.stop) return { quiet: !(await listLanes(ports, name)).some(({ value }) => isHeld(value, ports)) };

  const deadline = budgetDeadline(job);
  if (ports.clock.now() >= deadline) {
    const reason = budgetReason(`${(options.budget?.duration ?? 0) / 1000} s`);
    await stopRun(ports, name, run.id, { why: 'time', reason });
    return { quiet: false, nextDue: deadline };
  }

  const hasInboxItems = await emptyInbox(ports, job, signal);
  const now = ports.clock.now();
  const promote = (task: Task): Task | undefined =>
    isDelayed(task) ? promoted(task, Math.max(task.walk, runtime.source.traits.lasting ? walk.number : 0)) : undefined;
  for (const list of TIMED_LISTS) {
    for await (const rows of listedTasks(ports, name, list, dueBy(now)))
      await requeue(ports, job, rows, (task) => ((task.due ?? 0) <= now ? promote(task) : undefined));
  }
  const lanes = await listLanes(ports, name);
  await reviveLanes(ports, name, lanes);
  await warnOfBacklog(ports, job);

  const [retry, tier] = await Promise.all(TIMED_LISTS.map((list) => firstListed(ports, name, list)));
  if (retry?.due === 0 || tier?.due === 0) {
    for (const list of TIMED_LISTS) {
      for await (const rows of listedTasks(ports, name, list)) {
        const ahead = rows.filter((row) => isTimedAhead(row, now));
        await requeue(ports, job, ahead, promote);
      }
    }
    return { quiet: false, nextDue: now };
  }
  return {
    quiet: !hasInboxItems && lanes.length === 0 && retry === undefined,
    nextDue: Math.min(deadline, retry?.due ?? deadline, tier?.due ?? deadline),
  };
}
