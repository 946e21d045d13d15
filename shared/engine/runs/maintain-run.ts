// What a keeper does for a run while its fetchers work.

import { swapRow } from '../../store/change-row.js';
import type { Job } from '../context/job.js';
import { budgetDeadline } from '../context/time-budget.js';
import { admit, type Found } from '../frontier/admit.js';
import { clearInboxItem, firstInboxItem, type InboxItem } from '../frontier/inbox.js';
import { listLanes, reviveLanes } from '../frontier/lanes.js';
import { isStillAt, readHead, stopRun } from '../state/head.js';
import { isHeld } from '../state/lease.js';
import { addProgress, openTasks, readProgress } from '../state/progress.js';
import { budgetReason } from '../state/reasons.js';
import { isDelayed, promoted, type Task } from '../state/task.js';
import { dueBy, firstListed, isTimedAhead, listedTasks } from '../state/task-table.js';
import type { Engine } from '../worker/engine.js';
import { requeue } from './seed-run.js';

const TIMED_LISTS = ['retrying', 'waiting'] as const;

function findsIn(engine: Engine, { runtime, run, walk }: Job, parcel: InboxItem): Found[] {
  if (parcel.kind === 'overflow') return parcel.walk === walk.number ? parcel.finds : [];
  const { source, name } = runtime;
  const leaf = run.request.kind === 'add' || undefined;
  return parcel.urls.flatMap((url) => {
    try {
      if (source.pages === undefined) throw new Error(`${name} takes no URLs`);
      return {
        ...source.pages.added(url),
        added: true,
        leaf,
        priority: parcel.priority,
        named: parcel.named ? new URL(url).hostname : undefined,
      };
    } catch (error) {
      engine.log('error', 'an added URL was refused', { source: name, url, error: String(error) });
      return [];
    }
  });
}

/** The count of open tasks is an estimate, and one that is too high must not stall a run whose lanes are empty. */
async function roomInFrontier(engine: Engine, { runtime: { name, options }, run }: Job): Promise<number> {
  if ((await listLanes(engine, name, 1)).length === 0) return options.backlog.max;
  return Math.max(0, options.backlog.max - openTasks(await readProgress(engine, name, run.number)));
}

/** Says whether anything is left in the inbox. */
async function emptyInbox(engine: Engine, job: Job, signal: AbortSignal): Promise<boolean> {
  const { runtime, run } = job;
  for (;;) {
    const parcel = await firstInboxItem(engine, runtime.name);
    if (parcel === undefined) return false;
    if (signal.aborted) return true;
    const finds = findsIn(engine, job, parcel.value);
    const room = parcel.value.kind === 'overflow' ? await roomInFrontier(engine, job) : finds.length;
    if (room < Math.min(finds.length, runtime.options.backlog.max / 2)) return true;
    const { opened } = await admit(engine, job, finds.slice(0, room));
    await addProgress(engine, runtime.name, run.number, { opened });
    // If the run began to close meanwhile, its closing reads may have missed these tasks, so the parcel stays.
    if (!isStillAt(await readHead(engine, runtime.name), run)) return true;
    if (finds.length > room)
      await swapRow(engine, parcel, parcel, { kind: 'overflow', walk: job.walk.number, finds: finds.slice(room) });
    else await clearInboxItem(engine, runtime.name, parcel);
  }
}

async function warnOfBacklog(engine: Engine, { runtime, run }: Job): Promise<void> {
  if (runtime.warnedOf === run.id) return;
  const open = openTasks(await readProgress(engine, runtime.name, run.number));
  const { warn, max } = runtime.options.backlog;
  if (open < warn) return;
  runtime.warnedOf = run.id;
  engine.log('warn', `${open} tasks are open; at ${max} (backlog.max) new links wait until some are done`, {
    source: runtime.name,
    run: run.id,
  });
}

export interface Maintained {
  /** The run looks over. Only the closing reads can prove it. */
  quiet: boolean;
  nextDue?: number | undefined;
}

export async function maintainOpenRun(engine: Engine, job: Job, signal: AbortSignal): Promise<Maintained> {
  const { runtime, run, walk } = job;
  const { name, options } = runtime;
  if (run.stop) return { quiet: !(await listLanes(engine, name)).some(({ value }) => isHeld(value, engine)) };

  const deadline = budgetDeadline(job);
  if (engine.clock.now() >= deadline) {
    const reason = budgetReason(`${(options.budget?.duration ?? 0) / 1000} s`);
    await stopRun(engine, name, run.id, { why: 'time', reason });
    return { quiet: false, nextDue: deadline };
  }

  const hasParcels = await emptyInbox(engine, job, signal);
  const now = engine.clock.now();
  const promote = (task: Task): Task | undefined =>
    isDelayed(task) ? promoted(task, Math.max(task.walk, runtime.source.traits.lasting ? walk.number : 0)) : undefined;
  for (const list of TIMED_LISTS) {
    for await (const rows of listedTasks(engine, name, list, dueBy(now)))
      await requeue(engine, job, rows, (task) => ((task.due ?? 0) <= now ? promote(task) : undefined));
  }
  const lanes = await listLanes(engine, name);
  await reviveLanes(engine, name, lanes);
  await warnOfBacklog(engine, job);

  const [retry, tier] = await Promise.all(TIMED_LISTS.map((list) => firstListed(engine, name, list)));
  if (retry?.due === 0 || tier?.due === 0) {
    for (const list of TIMED_LISTS) {
      for await (const rows of listedTasks(engine, name, list)) {
        const ahead = rows.filter((row) => isTimedAhead(row, now));
        await requeue(engine, job, ahead, promote);
      }
    }
    return { quiet: false, nextDue: now };
  }
  return {
    quiet: !hasParcels && lanes.length === 0 && retry === undefined,
    nextDue: Math.min(deadline, retry?.due ?? deadline, tier?.due ?? deadline),
  };
}
