// Finishes a run whose end is proven: seal, resolve key conflicts, infer deletions, seal again, and only then move the
// cursor. Every step can be repeated after a crash. The last is the single write that takes the run out of the head.

import { countDoubt, readDoubt } from '../../base/doubts/doubt.js';
import { requireSealed } from '../../output/receipts.js';
import type { RowStore } from '../../store/change-row.js';
import { partition } from '../../store/layout.js';
import type { Job } from '../context/job.js';
import type { SealingPorts } from '../context/ports.js';
import { recordCursor } from '../state/cursors.js';
import { advanceRun, type EndingTally, isStillAt, readHead } from '../state/head.js';
import { closeRun } from '../state/run-history.js';
import { type BillingPorts, finalCost } from '../state/spending.js';
import { heldText, isOpen, retired } from '../state/task.js';
import { changeTasks, sweepTasks } from '../state/task-table.js';
import { nextTrack } from '../state/vitals/track.js';
import { completesWalk, headAfterRun, missedAbandonment, provesWalk, wasAbandoned } from './conclude-walk.js';
import { stageDeletions } from './deletions.js';
import { expireAfterRun } from './expire.js';
import { deleteGonePages } from './gone-pages.js';
import { judgeWalk } from './judge-walk.js';
import { dropOldRivals, resolveListConflicts } from './list-rivals.js';
import { type ConflictResolution, resolvePageConflicts } from './rivals.js';
import { healthOfRun } from './run-health.js';
import { sealAll } from './seal.js';
import { summarize } from './summarize-run.js';
import { scanTasks, type Turn } from './turn.js';

const RECENT_RUNS = 10;

/** Closes what a cancelled run left open. */
async function abandon(store: RowStore, turn: Turn): Promise<void> {
  const { runtime, run } = turn;
  // Checked after the rows are read, because a keeper that was frozen may have read a later run's rows.
  const isStillOpen = async (): Promise<boolean> => isStillAt(await readHead(store, runtime.name), run);
  await scanTasks(store, turn, 'abandoning', async (rows) => {
    const left = rows.filter(({ value }) => isOpen(value) || value.state === 'waiting' || heldText(value));
    if (left.length > 0 && (await isStillOpen())) await changeTasks(store, runtime, left, retired);
  });
  for await (const lanes of store.table.scan(partition(runtime.name, 'lanes')))
    if (await isStillOpen()) await store.table.remove(lanes);
}

/**
 * Starts a second walk. It gets its own start time, since a time window that ended at the first walk's start would miss
 * the same edits again.
 */
async function confirmDeletions(store: RowStore, { runtime, run, walk }: Job<'finishing'>): Promise<void> {
  const startedAt = Math.max(walk.startedAt, store.clock.now());
  const again = { ...walk, number: walk.number + 1, startedAt, openedBy: run.number, moved: false };
  const seeding = { phase: 'seeding', earlier: run.ending.successes } as const;
  await advanceRun(store, runtime.name, run, seeding, { walk: again, walks: again.number });
}

const isFullWalk = (job: Job, ending: EndingTally): boolean =>
  completesWalk(job, ending) && job.walk.mode === 'full' && !ending.stoppedEarly;

async function resolveConflicts(ports: SealingPorts, job: Turn, ending: EndingTally): Promise<ConflictResolution> {
  const { source } = job.runtime;
  if (!source.judgeSharedKey) {
    const hasEnded = job.walk.mode === 'full' && ending.open === 0 && !wasAbandoned(job);
    return resolvePageConflicts(ports, job, isFullWalk(job, ending) ? 'whole' : hasEnded ? 'ended' : 'unfinished');
  }
  return completesWalk(job, ending)
    ? resolveListConflicts(ports, job, source.judgeSharedKey)
    : dropOldRivals(ports, job);
}

export async function finishRun(ports: SealingPorts & BillingPorts, job: Turn<'finishing'>): Promise<void> {
  const { runtime, run, walk, checkpoint, signal } = job;
  const proven = run.ending;
  const { name, source } = runtime;

  if (wasAbandoned(job)) await checkpoint.once('abandoned', () => abandon(ports, job));
  const resolution = await checkpoint.once('conflicts', async () => {
    await checkpoint.once('sealed the records', () => sealAll(ports, job));
    return resolveConflicts(ports, job, proven);
  });
  const { conflicts, doubt } = resolution;
  const receipts = [...resolution.receipts];
  const ending = doubt ? { ...proven, whole: false } : proven;
  const isFull = isFullWalk(job, ending);

  const judgement =
    isFull && !source.traits.onlyAdded
      ? await checkpoint.once('judgement', async () =>
          judgeWalk(ports, job, ending, (await readHead(ports, name)).size),
        )
      : undefined;
  if (judgement && judgement.gone > 0) {
    if (source.traits.confirmsDeletes && walk.number === walk.first) return confirmDeletions(ports, job);
    if (!judgement.doubt) receipts.push(...(await stageDeletions(ports, job)));
  }
  await sealAll(ports, job);
  await requireSealed(ports, name, receipts);
  const isInDoubt = ending.doubts.length > 0 || (doubt ?? judgement?.doubt) !== undefined;
  const tooManyGone = isInDoubt ? undefined : await deleteGonePages(ports, job);
  await expireAfterRun(ports, job.runtime, signal);

  const doubts = ending.doubts.map((stored) => ({ times: 1, ...readDoubt(stored) }));
  if (doubt) countDoubt(doubts, doubt);
  if (judgement?.doubt) countDoubt(doubts, judgement.doubt);
  if (tooManyGone) countDoubt(doubts, tooManyGone);
  const conclusion = { ending, judgement, doubts };
  const isProven = provesWalk(job, conclusion);
  const cursor = isProven && walk.mode !== 'backfill' ? ending.cursor : undefined;
  const summary = {
    ...(await summarize(ports, job, conclusion, conflicts)),
    ...(await healthOfRun(ports, job, ending, cursor)),
    cost: await finalCost(ports, name, run.number),
  };
  const latest = await readHead(ports, name);
  if (!isStillAt(latest, run) || missedAbandonment(latest, job)) return;
  if (cursor !== undefined) await recordCursor(ports, name, { cursor, by: run.id, at: run.startedAt });
  await closeRun(ports, run, summary, (head) => {
    if (missedAbandonment(head, job)) return undefined;
    return {
      ...headAfterRun(head, job, conclusion),
      recent: [...head.recent, [summary.requests, summary.errors] as [number, number]].slice(-RECENT_RUNS),
      track: nextTrack(head.track, summary, isProven),
    };
  });
  ports.log('info', 'run finished', {
    source: name,
    run: run.id,
    outcome: summary.status,
    rows: summary.rows,
    durationMs: ports.clock.now() - run.startedAt,
  });
  // The next walk's seeding removes the tasks that the deadline leaves.
  if (completesWalk(job, ending) && !source.traits.lasting) await sweepTasks(ports, name, walk.number, signal);
}
