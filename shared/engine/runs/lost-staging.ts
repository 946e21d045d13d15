// A task is `done` once its records are staged, and it keeps their receipt. Before a run ends, everything is sealed and
// the receipts are looked up in the commits. What was lost on the way is read again, in the same run.

import { lostReceipts, StagingLost, splitReceipts } from '../../output/receipts.js';
import type { Job } from '../context/job.js';
import type { FrontierPorts, SealingPorts } from '../context/ports.js';
import { advanceRun, type Head } from '../state/head.js';
import { reopened, type Task, withoutProbe } from '../state/task.js';
import { isFollowUp } from './run-requests.js';
import { sealAll } from './seal.js';
import { requeue } from './seed-run.js';
import { scanTasks, type Turn } from './turn.js';

/** Storage that keeps losing objects ends the command after this many tries, instead of fetching for ever. */
const REREADS_IN_A_ROW = 5;

/**
 * The receipts that this run must check. They include the previous run's, since a frozen worker may have finished a
 * task after that run's check.
 */
export function receiptsOf(task: Task, { run, walk }: Job): Iterable<string> {
  return task.walk >= walk.first && (task.run ?? 0) >= run.number - 1 ? splitReceipts(task.receipts) : [];
}

/**
 * Reopens the tasks whose records were lost. Their page cache is dropped, since a 304 would not bring the records back.
 */
function reopenTasks(ports: FrontierPorts, job: Turn, lost: ReadonlySet<string>): Promise<void> {
  const isLost = (task: Task): boolean => [...receiptsOf(task, job)].some((receipt) => lost.has(receipt));
  return scanTasks(ports, job, 'reopening', (rows) =>
    requeue(ports, job, rows, (task) =>
      isLost(task) ? { ...reopened(withoutProbe(task), job.walk.number), memo: undefined } : undefined,
    ),
  );
}

/** A page of a list cannot be read again by itself: the list may have shifted, and the later pages are done. */
function walkAgain({ walks }: Head, { run, walk }: Job): Partial<Head> {
  const number = walks + 1;
  return { walk: { ...walk, number, first: number, openedBy: run.number, moved: false }, walks: number };
}

/** Seals everything. Returns true if records were lost, and the run has gone back to read them. */
export async function rereadIfLost(
  ports: SealingPorts,
  head: Head,
  job: Turn<'closing'>,
  receipts: Set<string>,
): Promise<boolean> {
  const { runtime, run, walk } = job;
  const { name, source } = runtime;
  const lost = await job.checkpoint.once('lost receipts', async () => {
    await sealAll(ports, job);
    return lostReceipts(ports, name, receipts);
  });
  if (lost.size === 0) return false;
  ports.log('warn', 'staged records were lost or damaged, so their pages are read again', {
    source: name,
    run: run.id,
    objects: lost.size,
  });

  const rereads = (run.rereads ?? 0) + 1;
  if (source.traits.lasting || walk.mode === 'added' || run.stop?.why === 'cancelled') {
    await reopenTasks(ports, job, lost);
    await advanceRun(ports, name, run, { phase: 'working', rereads });
  } else {
    // A `retry` opens no walk, so it becomes the kind of run that does.
    const kind = walk.mode === 'backfill' ? 'backfill' : 'run';
    const request = isFollowUp(run.request) ? ({ kind, id: run.request.id, range: walk.range } as const) : run.request;
    await advanceRun(ports, name, run, { phase: 'seeding', request, rereads }, walkAgain(head, job));
  }
  if (rereads % REREADS_IN_A_ROW === 0) throw new StagingLost(name);
  return true;
}
