// Gives a run its first tasks. After a crash it is simply done again.

import { batchesOf } from '../../base/collections.js';
import { messageOf } from '../../base/errors.js';
import { Failure } from '../../base/failures.js';
import { SourceReset } from '../../output/fence.js';
import { readRows } from '../../output/read-rows.js';
import { requireSealed } from '../../output/receipts.js';
import type { Source, Walk } from '../../sources/source.js';
import type { TaskList } from '../../store/layout.js';
import type { Store } from '../../store/ports/store.js';
import type { Job } from '../context/job.js';
import type { FrontierPorts, RunPorts, SealingPorts, WorkerCaches } from '../context/ports.js';
import { rateClientFor, type SourceRuntime } from '../context/source-runtime.js';
import { admit, isReplaced } from '../frontier/admit.js';
import { wakeLanes } from '../frontier/lanes.js';
import { type Head, stopRun } from '../state/head.js';
import { addProgress } from '../state/progress.js';
import { isDelayed, isOpen, promoted, reopened, retired, type Task } from '../state/task.js';
import { changeTasks, listedTasks, sweepTasks, type TaskRow, visitTasks } from '../state/task-table.js';
import { stageRekeying } from './rekey.js';
import { sealAll } from './seal.js';

const SEED_BATCH = 1_000;

/** Tells other workers the source's rate, so that a faster source on the same host slows down before either starts. */
export async function announceRate(ports: WorkerCaches, runtime: SourceRuntime): Promise<void> {
  for (const host of new Set(runtime.source.traits.origins.map((origin) => new URL(origin).host))) {
    await ports.host(host).pacer.announce(rateClientFor(runtime, host, runtime.options.priority));
  }
}

/** Puts tasks back in their lanes, and counts those that were not open. */
export async function requeue<T extends Task>(
  ports: FrontierPorts,
  { runtime, run, walk }: Job,
  rows: TaskRow<T>[],
  change: (task: T) => Task | undefined,
): Promise<void> {
  const wasOpen = new Set(rows.filter(({ value }) => isOpen(value)).map(({ sk }) => sk));
  // A keeper that was frozen may have read a later walk's tasks, and must leave those alone.
  const ours = rows.filter(({ value }) => value.walk <= walk.number);
  const written = (await changeTasks(ports, runtime, ours, change)).filter(({ value }) => isOpen(value));
  await addProgress(ports, runtime.name, run.number, { opened: written.filter(({ sk }) => !wasOpen.has(sk)).length });
  await wakeLanes(ports, runtime.name, written);
}

async function requeueList(
  ports: FrontierPorts,
  job: Job,
  list: TaskList,
  change: (task: Task) => Task | undefined,
): Promise<void> {
  for await (const rows of listedTasks(ports, job.runtime.name, list)) await requeue(ports, job, rows, change);
}

function openingTasks(store: Store, { source }: SourceRuntime, walk: Walk): ReturnType<Source['open']> {
  return source.open(walk, { rowsOf: (parent, afterSeq) => readRows(store, parent, { afterSeq }) });
}

/** Why the source cannot open this walk, such as bounds that it cannot read. Asked before the walk replaces the last. */
export async function openingProblem(ports: RunPorts, runtime: SourceRuntime, walk: Walk): Promise<string | undefined> {
  try {
    for await (const _first of openingTasks(ports, runtime, walk)) break;
    return undefined;
  } catch (error) {
    if (error instanceof Failure) return ports.config.redactor.text(error.message);
    throw error;
  }
}

async function openWalk(ports: RunPorts, job: Job, signal: AbortSignal): Promise<void> {
  const { runtime, run, walk } = job;
  const opening = openingTasks(ports, runtime, walk);
  for await (const specs of batchesOf(opening, SEED_BATCH)) {
    if (signal.aborted) return;
    await addProgress(ports, runtime.name, run.number, { opened: (await admit(ports, job, specs)).opened });
  }
}

export async function seedRun(
  ports: SealingPorts & WorkerCaches,
  head: Head,
  job: Job,
  signal: AbortSignal,
): Promise<void> {
  const { runtime, run, walk } = job;
  const { kind, dueOnly } = run.request;
  await announceRate(ports, runtime);

  if (kind === 'add' || (kind === 'retry' && dueOnly)) return;
  if (kind === 'retry') {
    for (const list of ['waiting', 'failed'] as const)
      await requeueList(ports, job, list, (task) => reopened(task, walk.number));
    return;
  }

  const isNew = walk.openedBy === run.number;
  if (isNew && !runtime.source.traits.lasting) await sweepTasks(ports, runtime.name, walk.number - 1);
  if (isNew && walk.moved) {
    await visitTasks(ports, runtime.name, (rows) =>
      changeTasks(ports, runtime, rows, (task) =>
        isReplaced(job, task) && task.state !== 'done' ? retired(task) : undefined,
      ),
    );
  }
  // Tasks that wait in a tier are tried now. If they fail again, they go on to their next tier.
  await requeueList(ports, job, 'waiting', (task) => (isDelayed(task) ? promoted(task, walk.number) : undefined));
  if (run.request.rekey && isNew && walk.number === walk.first) {
    const receipts = await stageRekeying(ports, head, job);
    // Sealed at once, since these entries can be made anew only while the head has the old `key`.
    if (!(await sealAll(ports, job, signal))) return;
    await requireSealed(ports, runtime.name, receipts);
  }
  if (!isNew) return addProgress(ports, runtime.name, run.number, { opened: walk.unfinished?.open ?? 0 });

  try {
    await openWalk(ports, job, signal);
  } catch (error) {
    // The reset may be the parent's, whose rows were being read. If it is this source's own, the write below throws too.
    if (!(error instanceof Failure || error instanceof SourceReset)) throw error;
    await stopRun(ports, runtime.name, run.id, {
      why: 'failed',
      reason: ports.config.redactor.text(messageOf(error)),
    });
  }
}
