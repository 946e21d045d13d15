import { counted } from '../../base/display.js';
import { plainReader } from '../../base/doubts/doubt.js';
import { lastTotals } from '../../output/shard-index.js';
import type { Store } from '../../store/ports/store.js';
import type { Job } from '../context/job.js';
import type { EndingTally, Run } from '../state/head.js';
import type { WalkNote } from '../state/old-summaries.js';
import { readProgress } from '../state/progress.js';
import { doubtReason, reportOf, taskReasons } from '../state/reasons.js';
import { emptySummary } from '../state/run-history.js';
import type { RunSummary } from '../state/summary.js';
import { type Conclusion, provesWalk, wasAbandoned } from './conclude-walk.js';
import { isFollowUp } from './run-requests.js';

/** The stop that cut the run short. A budget that ran out with the last task stopped nothing. */
function stopOf({ run: { stop } }: Job, ending: EndingTally): Run['stop'] {
  return stop && (ending.open > 0 || ['cancelled', 'refused', 'failed'].includes(stop.why)) ? stop : undefined;
}

/** A run that answers for its whole walk is partial if a task of that walk was dismissed. A plain retry does not. */
function dismissalReason({ run: { request } }: Job, { dismissed }: EndingTally): string[] {
  if (!dismissed || (isFollowUp(request) && !request.ownWalk)) return [];
  return [`The walk is not whole, since it lacks ${counted(dismissed, 'dismissed task')}.`];
}

export async function summarize(
  store: Store,
  job: Job,
  conclusion: Conclusion,
  conflicts: number,
): Promise<RunSummary & { walk: WalkNote }> {
  const { runtime, run, walk } = job;
  const { ending, doubts } = conclusion;
  const { requests, errors } = await readProgress(store, runtime.name, run.number);
  const [before, after] = [run.before, await lastTotals(store, runtime.name)];
  const missed = after.missed - before.missed;
  const stop = stopOf(job, ending);
  const why = stop?.why;
  const reports = doubts.map((doubt) => reportOf(doubt, plainReader(runtime.name)));
  const reasons = [
    ...(stop ? [stop.reason] : []),
    ...taskReasons(wasAbandoned(job) ? { ...ending, waiting: 0 } : ending),
    ...dismissalReason(job, ending),
    ...reports.map(doubtReason),
  ];
  return {
    ...emptySummary(runtime.name, run, store.clock.now()),
    status: why === 'cancelled' || why === 'refused' ? why : reasons.length > 0 ? 'partial' : 'complete',
    reasons,
    stoppedBy: stop && { why: stop.why, message: stop.reason },
    doubts: reports,
    mode: run.request.kind === 'add' ? 'added' : walk.mode,
    requests,
    errors,
    successes: ending.successes + (run.earlier ?? 0),
    failures: ending.failed,
    waiting: why === 'cancelled' ? 0 : ending.waiting,
    rows: after.rows - before.rows,
    inserts: after.inserts - before.inserts,
    updates: after.updates - before.updates,
    deletes: after.deletes - before.deletes,
    shards: after.shards - before.shards,
    counts: {
      ...ending.counts,
      ...(conflicts > 0 && { conflicts: conflicts + (ending.counts.conflicts ?? 0) }),
      ...(missed > 0 && { missed }),
    },
    walk: { first: walk.first, range: walk.range, proven: provesWalk(job, conclusion) },
  };
}
