// Proves that a run is over. Queues and the index only suggest it, and a read of many rows is no snapshot: a task can
// be created behind the reader by one that is done by the time it is read. So every task is read twice. If both reads
// find the same revisions, the table stood still between them, and a table with no open task stays that way.

import { crc32 } from 'node:zlib';
import { addCounts } from '../../base/collections.js';
import { type CountedDoubt, countDoubt, maskDoubt, readDoubt } from '../../base/doubts/doubt.js';
import { withShownCursor } from '../../config/shown-cursor.js';
import type { Verdict } from '../../sources/source.js';
import { spreadPartitions } from '../../store/layout.js';
import type { Job } from '../context/job.js';
import { admit, isTooDeep } from '../frontier/admit.js';
import { firstInboxItem } from '../frontier/inbox.js';
import { wakeLanes } from '../frontier/lanes.js';
import type { Ending } from '../state/head.js';
import { addProgress } from '../state/progress.js';
import { type DoneTask, heldText, isOpen, type Task, wasRead } from '../state/task.js';
import { type TaskRow, visitTasks } from '../state/task-table.js';
import type { Engine } from '../worker/engine.js';
import { judgeHeld } from './judge-held.js';
import { receiptsOf } from './lost-staging.js';

interface Census {
  /** Stands for every row and its revision. */
  checksum: string;
  ending: Ending & { doubts: CountedDoubt[] };
  /** The objects under `links/` that some page still needs. */
  memos: Set<string>;
  /** What the commits must list for the tasks' records to be sealed. */
  receipts: Set<string>;
  /** Pages that are held back until the keeper has judged them. They count as open. */
  held: TaskRow<DoneTask>[];
}

async function takeCensus(engine: Engine, job: Job): Promise<Census> {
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
  const memos = new Set<string>();
  const receipts = new Set<string>();
  const held: TaskRow<DoneTask>[] = [];
  let [count, sum] = [0, 0];

  const tally = (task: Task): void => {
    if (typeof task.memo?.gave === 'string') memos.add(task.memo.gave);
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

  await visitTasks(engine, runtime.name, async (rows) => {
    for (const row of rows) {
      const { sk, rev, value } = row;
      count++;
      sum += crc32(sk + rev);
      const isHeld = wasRead(value) && value.walk === walk.number && heldText(value) !== undefined;
      if (isHeld) held.push({ ...row, value });
      tally(isHeld ? { ...value, state: 'pending' } : value);
    }
    // A crash between writing a task and waking its lane, or a stale index, can leave it with nobody to work it.
    if (!run.stop)
      await wakeLanes(
        engine,
        runtime.name,
        rows.filter(({ value }) => isOpen(value) && value.due === undefined),
      );
  });
  return { checksum: `${count}:${sum}`, ending, memos, receipts, held };
}

async function* evidenceOf(engine: Engine, { runtime, walk }: Job): AsyncIterable<unknown> {
  for (const pk of spreadPartitions(runtime.name, 'tasks')) {
    for await (const rows of engine.table.scan<Task>(pk)) {
      for (const { value } of rows)
        if (value.walk === walk.number && value.evidence !== undefined) yield value.evidence;
    }
  }
}

async function review(engine: Engine, job: Job): Promise<Verdict> {
  const { runtime, run, walk } = job;
  const verdict = (await runtime.source.review?.(walk, evidenceOf(engine, job))) ?? {};
  const { opened } = await admit(engine, job, verdict.tasks ?? []);
  await addProgress(engine, runtime.name, run.number, { opened });
  return verdict;
}

/** How the run ended, or nothing if it has not. */
export async function proveEnd(engine: Engine, job: Job): Promise<Omit<Census, 'checksum' | 'held'> | undefined> {
  const { runtime, run, walk } = job;
  const { checksum, ending, memos, receipts, held } = await takeCensus(engine, job);
  if (held.length > 0 && held.length === ending.open && !run.stop) await judgeHeld(engine, job, held);
  const stopped = { ending: { ...ending, whole: false }, memos, receipts };
  if (ending.open > 0) return run.stop ? stopped : undefined;
  if (run.stop?.why === 'cancelled' || run.stop?.why === 'failed') return stopped;

  // Between the two reads, so that tasks which it adds, for this keeper or for a twin, show as a difference.
  const verdict = ending.whole && !walk.settled && walk.mode !== 'added' ? await review(engine, job) : {};
  const second = await takeCensus(engine, job);
  const parcel = await firstInboxItem(engine, runtime.name, run.stop ? 'overflow' : undefined);
  if (second.checksum !== checksum || parcel) {
    return run.stop
      ? { ...second, ending: { ...second.ending, open: Math.max(1, second.ending.open), whole: false } }
      : undefined;
  }

  addCounts(ending.counts, verdict.counts);
  if (verdict.doubt !== undefined) countDoubt(ending.doubts, maskDoubt(verdict.doubt, engine.config.redactor.text));
  const { stoppedEarly } = verdict;
  const cursor = withShownCursor(verdict.cursor, engine.config.redactor);
  return {
    ending: { ...ending, whole: ending.whole && verdict.doubt === undefined, cursor, stoppedEarly },
    memos,
    receipts,
  };
}
