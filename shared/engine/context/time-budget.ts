// `budget.duration`. On one machine a run may outlive its process by days, and that time is not charged to it.
import { isAhead, MAX_SKEW_MS } from '../../store/ports/clock.js';
import { changeHead, isStillAt, type Run } from '../state/head.js';
import { readProgress } from '../state/progress.js';
import type { Engine } from '../worker/engine.js';
import type { Job } from './job.js';
import type { SourceRuntime } from './source-runtime.js';

export function budgetDeadline({ runtime, run }: Job): number {
  return run.startedAt + (run.attended?.idleMs ?? 0) + (runtime.options.budget?.duration ?? Infinity);
}

/** Takes the place of a worker that is known to be gone, or of none. Says whether the head is to be read again. */
export async function trackIdleTime(engine: Engine, { name, options }: SourceRuntime, run: Run): Promise<boolean> {
  const { clock, worker } = engine;
  const last = run.attended;
  if (options.budget?.duration === undefined) return false;
  // After a clock was set back to before the run's start, the budget counts from now.
  const startsAhead = isAhead(run.startedAt + (last?.idleMs ?? 0), clock.now(), MAX_SKEW_MS);
  if (last && !worker.isDead(last.worker) && !startsAhead) return false;
  const { at: lastBatch = 0 } = await readProgress(engine, name, run.number);
  const since = clock.now();
  const unattendedMs = last ? last.idleMs + Math.max(0, since - Math.max(last.since, lastBatch)) : 0;
  const idleMs = startsAhead ? since - run.startedAt : unattendedMs;
  await changeHead(engine, name, (head) =>
    isStillAt(head, run) && head.open.attended?.worker === last?.worker
      ? { ...head, open: { ...head.open, attended: { worker: worker.id, since, idleMs } } }
      : undefined,
  );
  return true;
}
