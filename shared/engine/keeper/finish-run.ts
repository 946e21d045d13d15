// What follows a proven end: seal, settle rivals, infer deletions, seal, and only then move the cursor. Every step may
// be repeated, and the last is the one write that takes the run out of the head.

import { partition } from '../../ports/layout.js';
import { recordCursor } from '../control/cursors.js';
import type { Engine } from '../engine.js';
import type { Job } from '../job.js';
import { advanceRun, type Ending, type Head, isStillAt, readHead } from '../rows/head.js';
import { closeRun } from '../rows/run-history.js';
import { finalCost } from '../rows/spending.js';
import { isOpen, retired } from '../rows/task.js';
import { changeTasks, sweepTasks, visitTasks } from '../rows/task-table.js';
import { nextTrack } from '../vitals/track.js';
import { countGone, deletionGuard, stageDeletions } from './deletions.js';
import { expire } from './expire.js';
import { settleRivals } from './rivals.js';
import { healthOfRun } from './run-health.js';
import { sealAll } from './seal.js';

import { reasonsOf, summarize } from './summarize-run.js';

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

export async function finishRun(engine: Engine, job: Job, ending: Ending, signal: AbortSignal): Promise<void> {
  const { runtime, run, walk } = job;
  const { name, options, source } = runtime;
  const cancelled = run.stop?.why === 'cancelled' || run.stop?.why === 'failed';
  const reasons = reasonsOf(job, cancelled ? { ...ending, waiting: 0 } : ending);
  const concludes = ending.whole && !cancelled && !walk.settled;
  // A cancellation can come after a first try at finishing has staged the deletions, so the walk counts all the same.
  const wasFull = ending.whole && !walk.settled && walk.mode === 'full';
  const isFull = wasFull && !cancelled;

  if (cancelled) await abandon(engine, job);
  if (!(await sealAll(engine, job, signal))) return;
  const conflicts = await settleRivals(engine, job, isFull);

  let guarded = false;
  const walkedItself = run.request.kind !== 'retry' && run.request.kind !== 'add' && !source.onlyAdded;
  if (isFull && walkedItself && options.deletes && !ending.cutOff) {
    const gone = await countGone(engine, job);
    const refusal = deletionGuard(job, options.deletes.max, gone);
    if (gone > 0 && source.confirmsDeletes && walk.number === walk.first) {
      // With a start of its own, since a window that ends at the first one's would miss the same edits.
      const startedAt = Math.max(walk.startedAt, engine.clock.now());
      const again = { ...walk, number: walk.number + 1, startedAt, openedBy: run.number, moved: false };
      return advanceRun(
        engine,
        name,
        run,
        { phase: 'seeding', earlier: ending.successes },
        { walk: again, walks: again.number },
      );
    }
    guarded = refusal !== undefined;
    if (refusal !== undefined) reasons.push(refusal);
    else if (gone > 0) await stageDeletions(engine, job);
  }
  if (!(await sealAll(engine, job, signal))) return;
  await expire(engine, name, signal);

  const cursor = concludes && walk.mode !== 'backfill' ? ending.cursor : undefined;
  const summary = {
    ...(await summarize(engine, job, ending, reasons, conflicts)),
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
      walk: {
        ...walk,
        unfinished: !cancelled && ending.open > 0 ? { open: ending.open } : undefined,
        settled: walk.settled || concludes || cancelled,
      },
      cursor: cursor ?? head.cursor,
      // While the guard holds deletions back, runs stay full, and so stay partial until someone has looked.
      lastFull: wasFull && !guarded ? { walk: walk.first, startedAt: walk.startedAt } : head.lastFull,
      recent: [...head.recent, [summary.requests, summary.errors] as [number, number]].slice(-RECENT_RUNS),
      track: nextTrack(head.track, summary, concludes),
    }),
  );
  engine.log('info', 'run finished', {
    source: name,
    run: run.id,
    outcome: summary.status,
    rows: summary.rows,
    durationMs: engine.clock.now() - run.startedAt,
  });
  if (concludes && !source.lasting) await sweepTasks(engine, name, walk.number);
}
