import { UsageError } from '../../base/errors.js';
import { openIfIdle } from '../../engine/runs/run-requests.js';
import { readHead } from '../../engine/state/head.js';
import { sendMessages } from '../../engine/state/messages.js';
import { findRun, listRuns } from '../../engine/state/run-history.js';
import type { RunProgress, RunSummary } from '../../engine/state/summary.js';
import { firstListed } from '../../engine/state/task-table.js';
import type { Store } from '../../store/ports/store.js';

/** A run that has not moved for this long may have lost its messages, and its keeper is woken. */
const STILL_MS = 15_000;

/** How often a run is polled. On AWS each poll is billed. */
export const POLL_MS = { embedded: 50, aws: 2_000 };

export interface FollowOptions {
  signal: AbortSignal;
  /** Go on through the delay tiers, until no task is waiting. */
  wait?: boolean | undefined;
  pollMs: number;
  onProgress?: ((progress: RunProgress) => void) | undefined;
  /** Called for each run that closes. */
  onSummary?: ((summary: RunSummary) => unknown) | undefined;
}

async function untilClosed(
  store: Store,
  source: string,
  id: string,
  options: FollowOptions,
): Promise<RunSummary | undefined> {
  const { clock } = store;
  let last = { requests: -1, at: 0 };
  while (!options.signal.aborted) {
    const run = await findRun(store, source, id);
    if (run === undefined) throw new UsageError(`${source} has no run ${id}.`);
    if (run.status !== 'open') {
      await options.onSummary?.(run);
      return run;
    }
    options.onProgress?.(run);
    const still = run.requests === last.requests;
    if (!still || Math.abs(clock.now() - last.at) > STILL_MS) {
      if (still) await sendMessages(store.queue, [{ type: 'keep', source }]);
      last = { requests: run.requests, at: clock.now() };
    }
    await clock.sleep(options.pollMs, options.signal);
  }
  return undefined;
}

/** The run that takes up the waiting tasks, once there is one; nothing if none ever will. */
async function nextRun(
  store: Store,
  source: string,
  after: string,
  { signal, pollMs }: FollowOptions,
): Promise<string | undefined> {
  while (!signal.aborted) {
    const head = await readHead(store, source);
    for await (const latest of listRuns(store, source, { limit: 1 })) if (latest.id !== after) return latest.id;
    if (head.walk?.unfinished) return undefined;
    const due = (await firstListed(store, source, 'waiting'))?.due;
    if (due !== undefined && due <= store.clock.now() && !head.paused) {
      await openIfIdle(store, source, head, { kind: 'retry', dueOnly: true });
      await sendMessages(store.queue, [{ type: 'keep', source }]);
    } else {
      await store.clock.sleep(Math.max(pollMs, Math.min(STILL_MS, (due ?? 0) - store.clock.now())), signal);
    }
  }
  return undefined;
}

/**
 * Gives a run's summary once it closes, or with `wait` that of its last retry run. Undefined if the signal aborts
 * first.
 */
export async function followRun(
  store: Store,
  source: string,
  id: string,
  options: FollowOptions,
): Promise<RunSummary | undefined> {
  let summary = await untilClosed(store, source, id, options);
  while (options.wait && summary !== undefined && summary.waiting > 0) {
    const next = await nextRun(store, source, summary.id, options);
    if (next === undefined) return options.signal.aborted ? undefined : summary;
    summary = await untilClosed(store, source, next, options);
  }
  return summary;
}
