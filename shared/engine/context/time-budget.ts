// Enforces `budget.duration`. A local run may stay open for days after its process has ended, and that idle time is not
// counted.

import { isAhead, MAX_SKEW_MS } from '../../store/ports/clock.js';
import { changeHead, isStillAt, type Run } from '../state/head.js';
import { readProgress } from '../state/progress.js';
import type { Job } from './job.js';
import type { FrontierPorts } from './ports.js';
import type { SourceRuntime } from './source-runtime.js';

export function budgetDeadline({ runtime, run }: Job): number {
  return run.startedAt + (run.attended?.idleMs ?? 0) + (runtime.options.budget?.duration ?? Infinity);
}

/**
 * Records this worker as the run's own if the previous one is gone, and adds the gap to the run's idle time. Returns
 * true if the caller must read the head again.
 */
export async function trackIdleTime(
  ports: FrontierPorts,
  { name, options }: SourceRuntime,
  run: Run,
): Promise<boolean> {
  const { clock, worker } = ports;
  const last = run.attended;
  if (options.budget?.duration === undefined) return false;
  // After a clock was set back to before the run's start, the budget counts from now.
  const startsAhead = isAhead(run.startedAt + (last?.idleMs ?? 0), clock.now(), MAX_SKEW_MS);
  if (last && !worker.isDead(last.worker) && !startsAhead) return false;
  const { at: lastBatch = 0 } = await readProgress(ports, name, run.number);
  const since = clock.now();
  const unattendedMs = last ? last.idleMs + Math.max(0, since - Math.max(last.since, lastBatch)) : 0;
  const idleMs = startsAhead ? since - run.startedAt : unattendedMs;
  await changeHead(ports, name, (head) =>
    isStillAt(head, run) && head.open.attended?.worker === last?.worker
      ? { ...head, open: { ...head.open, attended: { worker: worker.id, since, idleMs } } }
      : undefined,
  );
  return true;
}
