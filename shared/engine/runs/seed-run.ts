// Gives a run its first tasks. After a crash it is done again from its last checkpoint.

import { messageOf } from '../../base/errors.js';
import { Failure } from '../../base/failures.js';
import { SourceReset } from '../../output/fence.js';
import { requireSealed } from '../../output/receipts.js';
import { visitParts } from '../../store/grouping.js';
import type { Job } from '../context/job.js';
import type { FrontierPorts, SealingPorts, WorkerCaches } from '../context/ports.js';
import { rateClientFor, type SourceRuntime } from '../context/source-runtime.js';
import { isOldDetail, isReplaced } from '../frontier/admit.js';
import { wakeLanes } from '../frontier/lanes.js';
import { type Head, stopRun } from '../state/head.js';
import { addProgress } from '../state/progress.js';
import { isDelayed, isOpen, promoted, reopened, retired, type Task } from '../state/task.js';
import { changeTasks, listedTasks, removeTasksUpTo, type TaskRow } from '../state/task-table.js';
import { wasAbandoned } from './conclude-walk.js';
import { openWalk } from './open-walk.js';
import { stageRekeying } from './rekey.js';
import { sealAll } from './seal.js';
import { scanTasks, type Turn } from './turn.js';

/** Tells other workers the source's rate, so that a faster source on the same host slows down before either starts. */
export async function announceRate(ports: WorkerCaches, runtime: SourceRuntime): Promise<void> {
  for (const host of new Set(runtime.source.traits.origins.map((origin) => new URL(origin).host))) {
    await ports.host(host).pacer.announce(rateClientFor(runtime, host, runtime.options.priority));
  }
}

/** Puts tasks back in their lanes, and counts those that were not open. */
export async function requeue<T extends Task>(
  ports: FrontierPorts,
  job: Job,
  rows: TaskRow<T>[],
  change: (task: T) => Task | undefined,
): Promise<void> {
  const { runtime, run, walk } = job;
  const wasOpen = new Set(rows.filter(({ value }) => isOpen(value)).map(({ sk }) => sk));
  // A keeper that was frozen may have read a later walk's tasks, and must leave those alone.
  const ours = rows.filter(({ value }) => value.walk <= walk.number);
  const changed = (task: T): Task | undefined => {
    const next = change(task);
    return next && isOldDetail(job, task) ? retired(task) : next;
  };
  const written = (await changeTasks(ports, runtime, ours, changed)).filter(({ value }) => isOpen(value));
  await addProgress(ports, runtime.name, run.number, { opened: written.filter(({ sk }) => !wasOpen.has(sk)).length });
  await wakeLanes(ports, runtime.name, written);
}

/** A task leaves the list when it is requeued, so the list itself shows a later turn what is left. */
async function requeueList(
  ports: FrontierPorts,
  turn: Turn,
  list: 'waiting' | 'failed',
  change: (task: Task) => Task | undefined,
): Promise<void> {
  const { runtime, run, walk, checkpoint } = turn;
  const progress = checkpoint.state(`turns at the ${list} list`, { turns: 0 });
  await checkpoint.once(`requeued the ${list} list`, async () => {
    // Fetchers are at work already, so what an earlier turn requeued may be back on the list.
    const isResumed = progress.turns++ > 0;
    for await (const listed of listedTasks(ports, runtime.name, list)) {
      const rows = listed.filter(({ value }) => value.walk <= walk.number && !(isResumed && value.run === run.number));
      await requeue(ports, turn, rows, change);
      if (rows.length > 0) checkpoint.pauseIfDue();
    }
  });
}

async function rekeyRows(ports: SealingPorts, head: Head, turn: Turn): Promise<void> {
  const { runtime, checkpoint } = turn;
  const receipts = checkpoint.state<string[]>('receipts of the moves', []);
  const moves = stageRekeying(ports, head, turn, 5 * ports.tuning.stepBatch);
  await visitParts(checkpoint, 'moves', moves, (staged) => receipts.push(...staged));
  // Sealed at once, since these entries can be made anew only while the head has the old `key`.
  await sealAll(ports, turn);
  await requireSealed(ports, runtime.name, receipts);
}

export async function seedRun(ports: SealingPorts & WorkerCaches, head: Head, job: Turn): Promise<void> {
  const { runtime, run, walk, checkpoint } = job;
  const { kind, dueOnly, ownWalk } = run.request;
  await announceRate(ports, runtime);

  if (kind === 'add' || (kind === 'retry' && dueOnly)) return;
  if (kind === 'retry') {
    for (const list of ['waiting', 'failed'] as const)
      await requeueList(ports, job, list, (task) =>
        ownWalk && task.walk < walk.number ? undefined : reopened(task, walk.number),
      );
    return;
  }

  const isNew = walk.openedBy === run.number;
  if (isNew && !runtime.source.traits.lasting)
    await scanTasks(ports, job, 'sweep', (rows) => removeTasksUpTo(ports, rows, walk.number - 1));
  if (isNew && walk.moved) {
    await scanTasks(ports, job, 'retire', (rows) =>
      changeTasks(ports, runtime, rows, (task) =>
        isReplaced(job, task) && task.state !== 'done' ? retired(task) : undefined,
      ),
    );
  }
  // Tasks that wait in a tier are tried now. If they fail again, they go on to their next tier.
  await requeueList(ports, job, 'waiting', (task) => (isDelayed(task) ? promoted(task, walk.number) : undefined));
  if (run.request.rekey && isNew && walk.number === walk.first)
    await checkpoint.once('rekeyed', () => rekeyRows(ports, head, job));
  if (!isNew) return addProgress(ports, runtime.name, run.number, { opened: walk.unfinished?.open ?? 0 });

  if (wasAbandoned(job)) return;

  try {
    await openWalk(ports, job);
  } catch (error) {
    // The reset may be the parent's, whose rows were being read. If it is this source's own, the write below throws too.
    if (!(error instanceof Failure || error instanceof SourceReset)) throw error;
    await stopRun(ports, runtime.name, run.id, {
      why: 'failed',
      reason: ports.config.redactor.text(messageOf(error)),
    });
  }
}
