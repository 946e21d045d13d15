// What follows a proven end: seal, settle rivals, infer deletions, seal, and only then move the cursor. Every step may
// be repeated, and the last is the one write that takes the run out of the head.

import { countDoubt, readDoubt } from '../../base/doubts/doubt.js';
import { requireSealed } from '../../output/receipts.js';
import { partition } from '../../store/layout.js';
import type { Job } from '../context/job.js';
import { recordCursor } from '../state/cursors.js';
import { advanceRun, type Ending, type Head, isStillAt, readHead } from '../state/head.js';
import { closeRun } from '../state/run-history.js';
import { finalCost } from '../state/spending.js';
import { isOpen, retired } from '../state/task.js';
import { changeTasks, sweepTasks, visitTasks } from '../state/task-table.js';
import { nextTrack } from '../state/vitals/track.js';
import type { Engine } from '../worker/engine.js';
import { completesWalk, headAfter, provesWalk, wasAbandoned } from './conclude-walk.js';
import { stageDeletions } from './deletions.js';
import { expire } from './expire.js';
import { judgeWalk } from './judge-walk.js';
import { dropOldRivals, settleListRivals } from './list-rivals.js';
import { type Settlement, settleRivals } from './rivals.js';
import { healthOfRun } from './run-health.js';
import { sealAll } from './seal.js';
import { summarize } from './summarize-run.js';

const RECENT_RUNS = 10;

/** Closes what a cancelled run left open. */
async function abandon(engine: Engine, { runtime, run }: Job): Promise<void> {
  // Asked after the rows are read, since to a keeper that was frozen they may be a later run's.
  const isStillOpen = async (): Promise<boolean> => isStillAt(await readHead(engine, runtime.name), run);
  await visitTasks(engine, runtime.name, async (rows) => {
    const left = rows.filter(({ value }) => isOpen(value) || value.state === 'waiting');
    if (left.length > 0 && (await isStillOpen())) await changeTasks(engine, runtime, left, retired);
  });
  for await (const lanes of engine.table.scan(partition(runtime.name, 'lanes')))
    if (await isStillOpen()) await engine.table.remove(lanes);
}

/** Sends the run on a second walk. It has a start of its own, since a window that ends at the first one's would miss the same edits. */
async function confirmDeletions(engine: Engine, { runtime, run, walk }: Job<'finishing'>): Promise<void> {
  const startedAt = Math.max(walk.startedAt, engine.clock.now());
  const again = { ...walk, number: walk.number + 1, startedAt, openedBy: run.number, moved: false };
  const seeding = { phase: 'seeding', earlier: run.ending.successes } as const;
  await advanceRun(engine, runtime.name, run, seeding, { walk: again, walks: again.number });
}

const isFullWalk = (job: Job, ending: Ending): boolean =>
  completesWalk(job, ending) && job.walk.mode === 'full' && !ending.stoppedEarly;

async function settle(engine: Engine, job: Job, ending: Ending, signal: AbortSignal): Promise<Settlement | undefined> {
  const { source } = job.runtime;
  if (!source.judgeSharedKey) return settleRivals(engine, job, isFullWalk(job, ending));
  return completesWalk(job, ending)
    ? settleListRivals(engine, job, source.judgeSharedKey, signal)
    : dropOldRivals(engine, job);
}

export async function finishRun(engine: Engine, job: Job<'finishing'>, signal: AbortSignal): Promise<void> {
  const { runtime, run, walk } = job;
  const proven = run.ending;
  const { name, source } = runtime;

  if (wasAbandoned(job)) await abandon(engine, job);
  if (!(await sealAll(engine, job, signal))) return;
  const settlement = await settle(engine, job, proven, signal);
  if (!settlement) return;
  const { conflicts, receipts, doubt } = settlement;
  const ending = doubt ? { ...proven, whole: false } : proven;
  const isFull = isFullWalk(job, ending);

  const judgement =
    isFull && !source.traits.onlyAdded
      ? await judgeWalk(engine, job, ending, (await readHead(engine, name)).size)
      : undefined;
  if (judgement && judgement.gone > 0) {
    if (source.traits.confirmsDeletes && walk.number === walk.first) return confirmDeletions(engine, job);
    if (!judgement.doubt) receipts.push(...(await stageDeletions(engine, job)));
  }
  if (!(await sealAll(engine, job, signal))) return;
  await requireSealed(engine, name, receipts);
  await expire(engine, name, signal);

  const doubts = ending.doubts.map((stored) => ({ times: 1, ...readDoubt(stored) }));
  if (doubt) countDoubt(doubts, doubt);
  if (judgement?.doubt) countDoubt(doubts, judgement.doubt);
  const conclusion = { ending, judgement, doubts };
  const isProven = provesWalk(job, conclusion);
  const cursor = isProven && walk.mode !== 'backfill' ? ending.cursor : undefined;
  const summary = {
    ...(await summarize(engine, job, conclusion, conflicts)),
    ...(await healthOfRun(engine, job, ending, cursor)),
    cost: await finalCost(engine, name, run.number),
  };
  if (!isStillAt(await readHead(engine, name), run)) return;
  if (cursor !== undefined) await recordCursor(engine, name, { cursor, by: run.id, at: run.startedAt });
  await closeRun(
    engine,
    run,
    summary,
    (head): Partial<Head> => ({
      ...headAfter(head, job, conclusion),
      recent: [...head.recent, [summary.requests, summary.errors] as [number, number]].slice(-RECENT_RUNS),
      track: nextTrack(head.track, summary, isProven),
    }),
  );
  engine.log('info', 'run finished', {
    source: name,
    run: run.id,
    outcome: summary.status,
    rows: summary.rows,
    durationMs: engine.clock.now() - run.startedAt,
  });
  if (completesWalk(job, ending) && !source.traits.lasting) await sweepTasks(engine, name, walk.number);
}
