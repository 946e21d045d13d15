// Proves that a run is over. Queues and the index only suggest it, and a read of many rows is no snapshot: a task can
// be created behind the reader by one that is done by the time it is read. So every task is read twice. If both reads
// find the same revisions, the table stood still between them, and a table with no open task stays that way.
//
// A read may take many turns. That takes nothing from the proof, which needs only that every row is read once, and that
// the second read begins after the first has ended. A checkpoint holds a read's position and its sums together.

import { crc32 } from 'node:zlib';
import { addCounts } from '../../base/collections.js';
import { type CountedDoubt, countDoubt, maskDoubt, readDoubt } from '../../base/doubts/doubt.js';
import { withShownCursor } from '../../config/shown-cursor.js';
import type { Verdict, WalkEvidence } from '../../sources/source.js';
import { grouping, visitParts } from '../../store/grouping.js';
import type { FrontierPorts, RunPorts } from '../context/ports.js';
import { admit, isTooDeep } from '../frontier/admit.js';
import { firstInboxItem } from '../frontier/inbox.js';
import { wakeLanes } from '../frontier/lanes.js';
import type { EndingTally } from '../state/head.js';
import { addProgress } from '../state/progress.js';
import { type DoneTask, gonePagesOf, heldText, isOpen, type Task, wasRead } from '../state/task.js';
import { mayExpireDuringRun, type TaskRow } from '../state/task-table.js';
import { judgeHeld } from './judge-held.js';
import { receiptsOf } from './lost-staging.js';
import { scanTasks, type Turn } from './turn.js';

interface Census {
  /** A checksum of every row's key and revision, but for the rows that may expire between the two reads. */
  checksum: { count: number; sum: number };
  ending: EndingTally & { doubts: CountedDoubt[] };
  /** The page-cache blobs that some task still refers to. */
  cachePaths: Set<string>;
  /** What the commits must list for the tasks' records to be sealed. */
  receipts: Set<string>;
  /** Pages that are held back until the keeper has judged them. They count as open. */
  held: TaskRow<DoneTask>[];
}

function emptyCensus(): Census {
  return {
    checksum: { count: 0, sum: 0 },
    ending: { successes: 0, open: 0, waiting: 0, failed: 0, doubts: [], cutOff: false, counts: {}, whole: true },
    cachePaths: new Set(),
    receipts: new Set(),
    held: [],
  };
}

async function takeCensus(ports: FrontierPorts, job: Turn, name: 'first' | 'second'): Promise<Census> {
  const { runtime, run, walk } = job;
  const census = job.checkpoint.state(`${name} census`, emptyCensus());
  const { checksum, ending, cachePaths, receipts, held } = census;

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
    if ('dismissed' in task && task.state === 'done' && !walk.settled) ending.dismissed = (ending.dismissed ?? 0) + 1;
    if (task.state === 'waiting' || task.state === 'failed') ending[task.state]++;
    if (task.doubt !== undefined && !isOpen(task)) countDoubt(ending.doubts, readDoubt(task.doubt));
    if (task.state === 'done' && ofThisRun) {
      if (!isTooDeep(runtime, task)) ending.successes++;
      addCounts(ending.counts, task.counts);
      if (gonePagesOf(task)) ending.hasGonePages = true;
    }
  };

  await scanTasks(ports, job, `${name} read`, async (rows) => {
    for (const row of rows) {
      const { sk, rev, value } = row;
      if (!mayExpireDuringRun(row, run.startedAt)) {
        checksum.count++;
        checksum.sum = (checksum.sum + crc32(sk + rev)) % 2 ** 52;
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
  return census;
}

function evidenceOf(ports: RunPorts, job: Turn): WalkEvidence<unknown> {
  const { walk, checkpoint } = job;
  const fold: WalkEvidence<unknown>['fold'] = async (initial, add, keyOf) => {
    const state = checkpoint.state('review', initial);
    const groups =
      keyOf && grouping(ports, checkpoint, { name: 'evidence', keyOf, bufferChars: ports.tuning.groupingChars });
    await scanTasks(ports, job, 'reading evidence', (rows) => {
      const batch = rows.flatMap(({ value }) =>
        value.walk === walk.number && value.evidence !== undefined && !gonePagesOf(value) ? [value.evidence] : [],
      );
      return groups ? groups.add(batch) : add(state, batch);
    });
    if (groups) await visitParts(checkpoint, 'reviewing evidence', groups.parts, (batch) => add(state, batch));
    return state;
  };
  return { fold };
}

async function review(ports: RunPorts, job: Turn): Promise<Verdict> {
  const { runtime, run, walk } = job;
  const verdict = (await runtime.source.review?.(walk, evidenceOf(ports, job))) ?? {};
  const { opened } = await admit(ports, job, verdict.tasks ?? []);
  await addProgress(ports, runtime.name, run.number, { opened });
  return verdict;
}

/** How the run ended, or nothing if it has not. */
export async function proveEnd(ports: RunPorts, job: Turn): Promise<Omit<Census, 'checksum' | 'held'> | undefined> {
  const { runtime, run, walk } = job;
  const { checksum, ending, cachePaths, receipts, held } = await takeCensus(ports, job, 'first');
  if (held.length > 0 && held.length === ending.open && !run.stop) await judgeHeld(ports, job, held);
  const stopped = { ending: { ...ending, whole: false }, cachePaths, receipts };
  if (ending.open > 0) return run.stop ? stopped : undefined;
  if (run.stop?.why === 'cancelled' || run.stop?.why === 'failed') return stopped;

  // The review runs between the two reads, so that tasks which it adds, here or in another keeper, show as a
  // difference.
  const isReviewed = ending.whole && !walk.settled && walk.mode !== 'added';
  const verdict = isReviewed ? await job.checkpoint.once('verdict', () => review(ports, job)) : {};
  const second = await takeCensus(ports, job, 'second');
  const item = await firstInboxItem(ports, runtime.name, run.stop ? 'overflow' : undefined);
  if (second.checksum.count !== checksum.count || second.checksum.sum !== checksum.sum || item) {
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
