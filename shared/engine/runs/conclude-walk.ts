// What a finished run leaves in its source's head: the cursor, and what the next run and `status` must know.
import type { CountedDoubt } from '../../base/doubts/doubt.js';
import { WALK_DOUBTS } from '../../base/doubts/walks.js';
import type { Job } from '../context/job.js';
import type { EndingTally, Head, Run } from '../state/head.js';
import type { Judgement } from './judge-walk.js';

export interface Conclusion {
  ending: EndingTally;
  /** Absent unless this run brought a full walk to its end. */
  judgement: Judgement | undefined;
  /** Those of the tasks, of the source's review and of the judgement. */
  doubts: CountedDoubt[];
}

export const wasAbandoned = ({ run }: { run: Run }): boolean =>
  run.stop?.why === 'cancelled' || run.stop?.why === 'failed';

/**
 * Whether the run was abandoned after this keeper read it, with tasks left. Another keeper may have dropped those, so
 * this one must not leave the walk for a later run to go on with.
 */
export const missedAbandonment = ({ open }: Head, job: Job<'finishing'>): boolean =>
  !job.run.ending.whole && !wasAbandoned(job) && open !== undefined && wasAbandoned({ run: open });

/** Whether this run is the one that finished the last of its walk's tasks. */
export const completesWalk = (job: Job, { whole }: EndingTally): boolean =>
  whole && !wasAbandoned(job) && !job.walk.settled;

/** Whether the walk is complete and in no doubt, so that its cursor holds. */
export const provesWalk = (job: Job, { ending, doubts }: Conclusion): boolean =>
  completesWalk(job, ending) && doubts.length === 0;

/**
 * The doubts that remain after this run. An earlier one stays until a run has checked all that could raise it again.
 */
function standingDoubts(old: CountedDoubt[], job: Job, { ending, doubts }: Conclusion): CountedDoubt[] {
  const { run, walk } = job;
  if (walk.mode === 'backfill') return old;
  const sawEveryTask = !wasAbandoned(job) && ending.open === 0 && run.request.kind !== 'add';
  const sawSize = completesWalk(job, ending) && !ending.stoppedEarly;
  const kept = old.filter(({ kind }) => !sawEveryTask || (kind in WALK_DOUBTS && !sawSize));
  return [...doubts, ...kept.filter(({ kind }) => !doubts.some((doubt) => doubt.kind === kind))];
}

export function headAfterRun(head: Head, job: Job, conclusion: Conclusion): Partial<Head> {
  const { walk } = job;
  const { ending, judgement } = conclusion;
  const abandoned = wasAbandoned(job);
  const readsSource = walk.mode === 'full' || walk.mode === 'incremental';
  // A cancellation may arrive after a first try at finishing has staged deletions, so a cancelled walk counts here too.
  const wasFull = ending.whole && !walk.settled && walk.mode === 'full' && !ending.stoppedEarly && !judgement?.doubt;
  const settled = walk.settled || abandoned || completesWalk(job, ending);
  return {
    walk: {
      ...walk,
      unfinished: !abandoned && ending.open > 0 ? { open: ending.open } : undefined,
      settled,
      // URLs that are added later join this walk, and the user has not accepted what they will show.
      accepts: settled ? undefined : walk.accepts,
    },
    ...(readsSource &&
      provesWalk(job, conclusion) && { cursor: ending.cursor ?? walk.cursor, request: walk.request ?? head.request }),
    ...(wasFull && { lastFull: { walk: walk.first, startedAt: walk.startedAt } }),
    ...(judgement && { size: judgement.size, beyondLimits: ending.beyondLimits }),
    doubts: standingDoubts(head.doubts ?? [], job, conclusion),
  };
}
