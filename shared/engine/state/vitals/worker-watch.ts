// Notices when a worker is stuck. The state is kept in memory. Once the worker has tried for five minutes with no
// success, it writes a row every minute until a task succeeds, and `status` reads that row.

import { allOf } from '../../../base/collections.js';
import { changeRow, type RowStore } from '../../../store/change-row.js';
import { partition, STUCK_PREFIX, stuckKey } from '../../../store/layout.js';
import type { Worker } from '../../../store/ports/store.js';

const STUCK_MS = 300_000;
const REPORT_MS = 60_000;
/** A worker that has not reported for this long is gone, or has nothing to try. */
const SILENT_MS = 180_000;

export interface Stuck {
  worker: string;
  since: number;
  at: number;
  error?: string | undefined;
}

export interface Effort {
  requests: number;
  errors: number;
  done: number;
}

export interface WorkerWatch {
  trying(source: string): void;
  tried(source: string, outcome: { succeeded: boolean; error?: string | undefined }): void;
  /** Writes or removes this worker's row if needed. For a healthy worker it makes no call. */
  report(source: string): Promise<void>;
  count(source: string, effort: Effort): void;
  /** By source, since this worker began. */
  readonly efforts: ReadonlyMap<string, Effort>;
}

export function workerWatch(store: RowStore, worker: Worker, efforts = new Map<string, Effort>()): WorkerWatch {
  const { clock } = store;
  const streaks = new Map<string, Omit<Stuck, 'worker'>>();
  const reportedAt = new Map<string, number>();

  return {
    efforts,
    trying(source) {
      const [streak, now] = [streaks.get(source), clock.now()];
      if (streak && now - streak.at < STUCK_MS) streak.at = now;
      else streaks.set(source, { since: now, at: now });
    },
    tried(source, { succeeded, error }) {
      const streak = streaks.get(source);
      if (succeeded) streaks.delete(source);
      else if (streak) Object.assign(streak, { at: clock.now(), error: error ?? streak.error });
    },
    async report(source) {
      const [streak, now] = [streaks.get(source), clock.now()];
      if (streak === undefined || now - streak.since < STUCK_MS) {
        if (reportedAt.delete(source)) await store.table.remove([stuckKey(source, worker.id)]);
      } else if (now - (reportedAt.get(source) ?? Number.NEGATIVE_INFINITY) >= REPORT_MS) {
        reportedAt.set(source, now);
        const stuck = { ...streak, worker: worker.id, at: now };
        await changeRow<Stuck>(store, stuckKey(source, worker.id), () => stuck, now + SILENT_MS);
      }
    },
    count(source, more) {
      const { requests = 0, errors = 0, done = 0 } = efforts.get(source) ?? {};
      efforts.set(source, { requests: requests + more.requests, errors: errors + more.errors, done: done + more.done });
    },
  };
}

export async function listStuck(store: RowStore & { worker?: Worker | undefined }, source: string): Promise<Stuck[]> {
  const rows = await allOf(store.table.scan<Stuck>(partition(source, 'state'), { prefix: STUCK_PREFIX }));
  return rows
    .map(({ value }) => value)
    .filter(({ worker, at }) => store.clock.now() - at < SILENT_MS && !store.worker?.isDead(worker));
}
