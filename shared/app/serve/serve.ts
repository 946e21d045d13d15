// A long-lived worker that does on one machine what a deployed stack does: it fires schedules and works delayed tasks.
import type { LoadResult } from '../../deliver/load/load.js';
import { fireSchedule } from '../../engine/runs/run-requests.js';
import type { Head } from '../../engine/state/head.js';
import { listRuns } from '../../engine/state/run-history.js';
import type { RunProgress, RunSummary } from '../../engine/state/summary.js';
import type { Effort } from '../../engine/state/vitals/worker-watch.js';
import { headKey } from '../../store/layout.js';
import type { Store } from '../../store/ports/store.js';
import type { StoredRow } from '../../store/ports/table.js';
import { type LocalWorkerOptions, withLocalWorker } from '../runs/local-worker.js';
import { noteSchedule } from '../status/schedule-note.js';
import { chooseSources } from '../workspace/choose-sources.js';
import { resolveForWork } from '../workspace/resolve-for-work.js';
import type { Workspace } from '../workspace/workspace.js';
import { keepSchedules, nextFire } from './schedules.js';

const POLL_MS = 500;

/** More runs than one source can end between two polls. */
const RECENT_RUNS = 10;

export interface ServeOptions extends LocalWorkerOptions {
  signal: AbortSignal;
  /** Another process has begun, or has ceased, to hold the store's write lock for long. */
  onLockChange(isWaiting: boolean): void;
  onServing(source: string, nextRunAt: number | undefined): void;
  /** A scheduled run did not start, because the last is still open or the source is paused. */
  onSkipped(source: string, scheduledAt: number): void;
  onProgress(run: RunProgress): void;
  onSummary(run: RunSummary): Promise<void>;
  onLoad(result: LoadResult): void;
  /** Called once the worker runs, with its live counts. What it returns is closed when serving ends. */
  onStarted(sources: string[], efforts: ReadonlyMap<string, Effort>): Promise<{ close(): void } | undefined>;
}

/** Reports each run that ends from now on, whoever asked for it. One read of the heads shows which sources to look at. */
async function watchRuns(store: Store, sources: string[], signal: AbortSignal, options: ServeOptions): Promise<void> {
  const seen = new Map<string, { rev: string | undefined; reported: Set<string> }>();

  async function report(source: string, head: StoredRow<Head> | undefined): Promise<void> {
    const last = seen.get(source);
    if (last && last.rev === head?.rev && !head?.value.open) return;
    const ended = [];
    for await (const run of listRuns(store, source, { limit: RECENT_RUNS })) {
      if (run.status === 'open') options.onProgress(run);
      else ended.unshift(run);
    }
    for (const run of ended.filter(({ id }) => last && !last.reported.has(id))) await options.onSummary(run);
    seen.set(source, { rev: head?.rev, reported: new Set(ended.map(({ id }) => id)) });
  }

  while (!signal.aborted) {
    const heads = await store.table.read<Head>(sources.map(headKey));
    await Promise.all(sources.map((source, at) => report(source, heads[at])));
    await store.clock.sleep(POLL_MS, signal);
  }
}

/** Serves the named sources, or all, until the signal aborts. */
export async function serve(workspace: Workspace, names: readonly string[], options: ServeOptions): Promise<void> {
  const project = await workspace.project({ needsSecrets: true });
  const chosen = chooseSources(project.outline, names);
  const config = await resolveForWork(project, chosen);
  const sources = chosen.flatMap((name) => config.sources[name] ?? []);
  const store = await workspace.store();
  store.waitOutLocks?.({ signal: options.signal, onChange: options.onLockChange });
  for (const source of sources) {
    await noteSchedule(store, source);
    options.onServing(source.name, source.schedule ? nextFire(source, store.clock.now()) : undefined);
  }

  async function fire(source: string, scheduledAt: number): Promise<void> {
    if ((await fireSchedule(store, source, scheduledAt)) === 'skipped') options.onSkipped(source, scheduledAt);
  }

  await withLocalWorker(workspace, { ...options, config, unattended: true }, async (signal, engine) => {
    const started = await options.onStarted(Object.keys(config.sources), engine.watch.efforts);
    await Promise.all([
      keepSchedules(sources, store.clock, signal, fire),
      watchRuns(store, chosen, signal, options),
      Object.keys(config.destinations).length > 0 &&
        (await import('../load/load.js')).keepLoading(workspace, config, signal, options.onLoad),
    ]).finally(started?.close);
  });
}
