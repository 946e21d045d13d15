// Proves that a run is over. Queues and the index only suggest it, and a read of many rows is no snapshot: a task can
// be created behind the reader by one that is done by the time it is read. So every task is read twice. If both reads
// find the same revisions, the table stood still between them, and a table with no open task stays that way.

import { crc32 } from 'node:zlib';
import { addCounts } from '../../base/collections.js';
import { type CountedDoubt, countDoubt, maskDoubt, readDoubt } from '../../base/doubts/doubt.js';
import { withShownCursor } from '../../config/shown-cursor.js';
import type { Verdict } from '../../sources/source.js';
import type { RowStore } from '../../store/change-row.js';
import { spreadPartitions } from '../../store/layout.js';
import type { Job } from '../context/job.js';
import type { FrontierPorts, RunPorts } from '../context/ports.js';
import { admit, isTooDeep } from '../frontier/admit.js';
import { firstInboxItem } from '../frontier/inbox.js';
import { wakeLanes } from '../frontier/lanes.js';
import type { EndingTally } from '../state/head.js';
import { addProgress } from '../state/progress.js';
import { type DoneTask, heldText, isOpen, type Task, wasRead } from '../state/task.js';
import { mayExpireDuringRun, type TaskRow, visitTasks } from '../state/task-table.js';
import { judgeHeld } from './judge-held.js';
import { receiptsOf } from './lost-staging.js';

interface Census {
  /** A checksum of every row's key and revision, but for the rows that may expire between the two reads. */
  checksum: string;
  ending: EndingTally & { doubts: CountedDoubt[] };
  /** The page-cache blobs that some task still refers to. */
  cachePaths: Set<string>;
  /** What the commits must list for the tasks' records to be sealed. */
  receipts: Set<string>;
  /** Pages that are held back until the keeper has judged them. They count as open. */
  held: TaskRow<DoneTask>[];
}

async function takeCensus(ports: FrontierPorts, job: Job): Promise<Census> {
  const { runtime, run, walk } = job;
  const ending: Census['ending'] = {
    successes: 0,
    open: 0,
    waiting: 0,
    failed: 0,
    doubts: [],
    cutOff: false,
    counts: {},
    whole: true,
  };
  const cachePaths = new Set<string>();
  const receipts = new Set<string>();
  const held: TaskRow<DoneTask>[] = [];
  let [count, sum] = [0, 0];

  const tally = (task: Task): void => {
    if (typeof task.memo?.gave === 'string') cachePaths.add(task.memo.gave);
    for (const receipt of receiptsOf(task, job)) receipts.add(receipt);
    if (isOpen(task)) ending.open++;
    if (task.walk !== walk.number) return;
    const ofThisRun = task.run === run.number;
    if (!wasRead(task) || task.doubt !== undefined) ending.whole = false;
    if (task.counts?.cutOff || (task.counts?.robots && !runtime.source.pages?.isDispensable(task)))
      ending.cutOff = true;
    if (task.counts?.beyondLimits) ending.beyondLimits = (ending.beyondLimits ?? 0) + task.counts.beyondLimits;
    if (!ofThisRun && run.request.kind === 'add') return;
    if (task.state === 'waiting' || task.state === 'failed') ending[task.state]++;
    if (task.doubt !== undefined && !isOpen(task)) countDoubt(ending.doubts, readDoubt(task.doubt));
    if (task.state === 'done' && ofThisRun) {
      if (!isTooDeep(runtime, task)) ending.successes++;
      addCounts(ending.counts, task.counts);
    }
  };

  await visitTasks(ports, runtime.name, async (rows) => {
    for (const row of rows) {
      const { sk, rev, value } = row;
      if (!mayExpireDuringRun(row, run.startedAt)) {
        count++;
        sum += crc32(sk + rev);
      }
      const isHeld = wasRead(value) && value.walk === walk.number && heldText(value) !== undefined;
      if (isHeld) held.push({ ...row, value });
      tally(isHeld ? { ...value, state: 'pending' } : value);
    }
    // A crash between writing a task and waking its lane, or a stale index, can leave it with nobody to work it.
    if (!run.stop)
      await wakeLanes(
        ports,
        runtime.name,
        rows.filter(({ value }) => isOpen(value) && value.due === undefined),
      );
  });
  return { checksum: `${count}:${sum}`, ending, cachePaths, receipts, held };
}

async function* evidenceOf(store: RowStore, { runtime, walk }: Job): AsyncIterable<unknown> {
  for (const pk of spreadPartitions(runtime.name, 'tasks')) {
    for await (const rows of store.table.scan<Task>(pk)) {
      for (const { value } of rows)
        if (value.walk === walk.number && value.evidence !== undefined) yield value.evidence;
    }
  }
}

async function review(ports: FrontierPorts, job: Job): Promise<Verdict> {
  const { runtime, run, walk } = job;
  const verdict = (await runtime.source.review?.(walk, evidenceOf(ports, job))) ?? {};
  const { opened } = await admit(ports, job, verdict.tasks ?? []);
  await addProgress(ports, runtime.name, run.number, { opened });
  return verdict;
}

/** How the run ended, or nothing if it has not. */
export async function proveEnd(ports: RunPorts, job: Job): Promise<Omit<Census, 'checksum' | 'held'> | undefined> {
  const { runtime, run, walk } = job;
  const { checksum, ending, cachePaths, receipts, held } = await takeCensus(ports, job);
  if (held.length > 0 && held.length === ending.open && !run.stop) await judgeHeld(ports, job, held);
  const stopped = { ending: { ...ending, whole: false }, cachePaths, receipts };
  if (ending.open > 0) return run.stop ? stopped : undefined;
  if (run.stop?.why === 'cancelled' || run.stop?.why === 'failed') return stopped;

  // The review runs between the two reads, so that tasks which it adds, here or in another keeper, show as a
  // difference.
  const verdict = ending.whole && !walk.settled && walk.mode !== 'added' ? await review(ports, job) : {};
  const second = await takeCensus(ports, job);
  const item = await firstInboxItem(ports, runtime.name, run.stop ? 'overflow' : undefined);
  if (second.checksum !== checksum || item) {
    return run.stop
      ? { ...second, ending: { ...second.ending, open: Math.max(1, second.ending.open), whole: false } }
      : undefined;
  }

  addCounts(ending.counts, verdict.counts);
  if (verdict.doubt !== undefined) countDoubt(ending.doubts, maskDoubt(verdict.doubt, ports.config.redactor.text));
  const { stoppedEarly } = verdict;
  const cursor = withShownCursor(verdict.cursor, ports.config.redactor);
  return {
    ending: { ...ending, whole: ending.whole && verdict.doubt === undefined, cursor, stoppedEarly },
    cachePaths,
    receipts,
  };
}
