// Gives a run its first tasks. After a crash it is simply done again.

import { batchesOf } from '../../base/collections.js';
import { messageOf } from '../../base/errors.js';
import { Failure } from '../../base/failures.js';
import { SourceReset } from '../../output/fence.js';
import { readRows } from '../../output/read-rows.js';
import { requireSealed } from '../../output/receipts.js';
import type { Source, Walk } from '../../sources/source.js';
import type { Job } from '../context/job.js';
import { rateClientFor, type SourceRuntime } from '../context/source-runtime.js';
import { admit, isReplaced } from '../frontier/admit.js';
import { wakeLanes } from '../frontier/lanes.js';
import { type Head, stopRun } from '../state/head.js';
import { addProgress } from '../state/progress.js';
import { isDelayed, isOpen, promoted, reopened, retired, type Task } from '../state/task.js';
import { changeTasks, listedTasks, sweepTasks, type TaskList, type TaskRow, visitTasks } from '../state/task-table.js';
import type { Engine } from '../worker/engine.js';
import { stageRekeying } from './rekey.js';
import { sealAll } from './seal.js';

const SEED_BATCH = 1_000;

/** Tells the fleet of the source's rate, so that a quicker source on the same host slows down before either starts. */
export async function announceRate(engine: Engine, runtime: SourceRuntime): Promise<void> {
  for (const host of new Set(runtime.source.traits.origins.map((origin) => new URL(origin).host))) {
    await engine.host(host).pacer.announce(rateClientFor(runtime, host, runtime.options.priority));
  }
}

/** Puts tasks back in their lanes, and counts those that were not open. */
export async function requeue<T extends Task>(
  engine: Engine,
  { runtime, run, walk }: Job,
  rows: TaskRow<T>[],
  change: (task: T) => Task | undefined,
): Promise<void> {
  const wasOpen = new Set(rows.filter(({ value }) => isOpen(value)).map(({ sk }) => sk));
  // A keeper that was frozen may be shown a later walk's.
  const ours = rows.filter(({ value }) => value.walk <= walk.number);
  const written = (await changeTasks(engine, runtime, ours, change)).filter(({ value }) => isOpen(value));
  await addProgress(engine, runtime.name, run.number, { opened: written.filter(({ sk }) => !wasOpen.has(sk)).length });
  await wakeLanes(engine, runtime.name, written);
}

async function requeueList(
  engine: Engine,
  job: Job,
  list: TaskList,
  change: (task: Task) => Task | undefined,
): Promise<void> {
  for await (const rows of listedTasks(engine, job.runtime.name, list)) await requeue(engine, job, rows, change);
}

function openingTasks(engine: Engine, { source }: SourceRuntime, walk: Walk): ReturnType<Source['open']> {
  return source.open(walk, { rowsOf: (parent, afterSeq) => readRows(engine, parent, { afterSeq }) });
}

/** Why the source cannot open this walk, such as bounds that it cannot read. Asked before the walk replaces the last. */
export async function openingProblem(engine: Engine, runtime: SourceRuntime, walk: Walk): Promise<string | undefined> {
  try {
    for await (const _first of openingTasks(engine, runtime, walk)) break;
    return undefined;
  } catch (error) {
    if (error instanceof Failure) return engine.config.redactor.text(error.message);
    throw error;
  }
}

async function openWalk(engine: Engine, job: Job, signal: AbortSignal): Promise<void> {
  const { runtime, run, walk } = job;
  const opening = openingTasks(engine, runtime, walk);
  for await (const specs of batchesOf(opening, SEED_BATCH)) {
    if (signal.aborted) return;
    await addProgress(engine, runtime.name, run.number, { opened: (await admit(engine, job, specs)).opened });
  }
}

export async function seedRun(engine: Engine, head: Head, job: Job, signal: AbortSignal): Promise<void> {
  const { runtime, run, walk } = job;
  const { kind, dueOnly } = run.request;
  await announceRate(engine, runtime);

  if (kind === 'add' || (kind === 'retry' && dueOnly)) return;
  if (kind === 'retry') {
    for (const list of ['waiting', 'failed'] as const)
      await requeueList(engine, job, list, (task) => reopened(task, walk.number));
    return;
  }

  const isNew = walk.openedBy === run.number;
  if (isNew && !runtime.source.traits.lasting) await sweepTasks(engine, runtime.name, walk.number - 1);
  if (isNew && walk.moved) {
    await visitTasks(engine, runtime.name, (rows) =>
      changeTasks(engine, runtime, rows, (task) =>
        isReplaced(job, task) && task.state !== 'done' ? retired(task) : undefined,
      ),
    );
  }
  // A tier's try is made now, and the task keeps its place among the tiers.
  await requeueList(engine, job, 'waiting', (task) => (isDelayed(task) ? promoted(task, walk.number) : undefined));
  if (run.request.rekey && isNew && walk.number === walk.first) {
    const receipts = await stageRekeying(engine, head, job);
    // Sealed at once, since these entries can be made anew only while the head has the old `key`.
    if (!(await sealAll(engine, job, signal))) return;
    await requireSealed(engine, runtime.name, receipts);
  }
  if (!isNew) return addProgress(engine, runtime.name, run.number, { opened: walk.unfinished?.open ?? 0 });

  try {
    await openWalk(engine, job, signal);
  } catch (error) {
    // The reset may be the parent's, whose rows were being read. If it is this source's own, the write below throws too.
    if (!(error instanceof Failure || error instanceof SourceReset)) throw error;
    await stopRun(engine, runtime.name, run.id, {
      why: 'failed',
      reason: engine.config.redactor.text(messageOf(error)),
    });
  }
}
