import { lastTotals, NO_TOTALS } from '../../output/shard-index.js';
import type { Engine } from '../engine.js';
import type { Job } from '../job.js';
import { taskReasons } from '../reasons.js';
import type { Ending } from '../rows/head.js';
import { readProgress } from '../rows/progress.js';
import { emptySummary } from '../rows/run-history.js';
import type { RunSummary } from '../summary.js';

/** Why the run is not complete. */
export function reasonsOf({ run }: Job, ending: Ending): string[] {
  const cutShort = run.stop && (ending.open > 0 || ['cancelled', 'refused', 'failed'].includes(run.stop.why));
  return [...(cutShort && run.stop ? [run.stop.reason] : []), ...taskReasons(ending), ...ending.doubts];
}

export async function summarize(
  engine: Engine,
  job: Job,
  ending: Ending,
  reasons: string[],
  conflicts: number,
): Promise<RunSummary> {
  const { runtime, run, walk } = job;
  const { requests, errors } = await readProgress(engine, runtime.name, run.number);
  const [before, after] = [run.before ?? NO_TOTALS, await lastTotals(engine, runtime.name)];
  const missed = after.missed - before.missed;
  const why = run.stop?.why;
  const cancelled = why === 'cancelled';
  return {
    ...emptySummary(runtime.name, run, engine.clock.now()),
    status: why === 'cancelled' || why === 'refused' ? why : reasons.length > 0 ? 'partial' : 'complete',
    reasons,
    mode: run.request.kind === 'add' ? 'added' : walk.mode,
    requests,
    errors,
    successes: ending.successes + (run.earlier ?? 0),
    failures: ending.failed,
    waiting: cancelled ? 0 : ending.waiting,
    rows: after.rows - before.rows,
    inserts: after.inserts - before.inserts,
    updates: after.updates - before.updates,
    deletes: after.deletes - before.deletes,
    shards: after.shards - before.shards,
    counts: { ...ending.counts, ...(conflicts > 0 && { conflicts }), ...(missed > 0 && { missed }) },
  };
}
