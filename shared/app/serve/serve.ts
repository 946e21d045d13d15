// A long-lived worker that does on one machine what a deployed stack does: it fires schedules and works delayed tasks.
//
// When the config changes, the worker finishes its open requests and stores their results. Only then does a worker with
// the new config start, so the old one never writes after it.
import type { Config } from '../../config/config.js';
import type { LoadResult } from '../../deliver/load/load.js';
import { fireSchedule } from '../../engine/runs/run-requests.js';
import type { Head } from '../../engine/state/head.js';
import { listRuns } from '../../engine/state/run-history.js';
import type { RunProgress, RunSummary } from '../../engine/state/summary.js';
import type { Effort } from '../../engine/state/vitals/worker-watch.js';
import { createSource } from '../../sources/registry.js';
import { headKey } from '../../store/layout.js';
import type { Store } from '../../store/ports/store.js';
import type { StoredRow } from '../../store/ports/table.js';
import { type LocalWorkerOptions, withLocalWorker } from '../runs/local-worker.js';
import { noteSchedule } from '../status/schedule-note.js';
import { chooseSources } from '../workspace/choose-sources.js';
import { resolveForWork } from '../workspace/resolve-for-work.js';
import { watchProject } from '../workspace/watch-project.js';
import type { LoadedProject, Workspace } from '../workspace/workspace.js';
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
  onReload(): void;
  /** The config has changed and is faulty, so the last good one goes on. */
  onConfigFault(message: string): void;
  /** Called once, before any work. What it returns is closed when serving ends. */
  onStarted(served: Served): Promise<{ close(): void } | undefined>;
}

export interface Served {
  /** The sources that are being served now. */
  sources(): string[];
  /** This process's live counts. */
  efforts: ReadonlyMap<string, Effort>;
}

/** One reading of the config, which one worker works by. */
interface Edition {
  config: Config;
  chosen: string[];
  /** When the files were last seen to hold this config. */
  checkedAt: number;
  /** Aborts when the edition is replaced, or serving ends. */
  ended: AbortController;
}

/** What outlasts an edition, so that no scheduled time is missed and no run goes unreported between two. */
interface Carried {
  scheduledUpTo: number;
  seen: Map<string, { rev: string | undefined; reported: Set<string> }>;
  efforts: Map<string, Effort>;
}

/** Reports each run that ends from now on, whoever asked for it. One read of the heads shows which sources to look at. */
async function watchRuns(
  store: Store,
  sources: string[],
  { seen }: Carried,
  signal: AbortSignal,
  options: ServeOptions,
): Promise<void> {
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

/** Builds each source too, so that a config which would stop the worker is found to be faulty before that. */
async function editionOf(project: LoadedProject, names: readonly string[]): Promise<Edition> {
  const chosen = chooseSources(project.outline, names);
  const config = await resolveForWork(project, chosen);
  await Promise.all(Object.values(config.sources).map((source) => createSource(source)));
  return { config, chosen, checkedAt: project.watched.readAt, ended: new AbortController() };
}

async function serveEdition(
  workspace: Workspace,
  edition: Edition,
  carried: Carried,
  options: ServeOptions,
): Promise<void> {
  const { config, chosen, ended } = edition;
  const store = await workspace.store();
  const sources = chosen.flatMap((name) => config.sources[name] ?? []);
  for (const source of sources) {
    await noteSchedule(store, source);
    options.onServing(source.name, source.schedule ? nextFire(source, store.clock.now()) : undefined);
  }

  async function fire(source: string, scheduledAt: number): Promise<void> {
    if ((await fireSchedule(store, source, scheduledAt)) === 'skipped') options.onSkipped(source, scheduledAt);
  }

  const worker = { config, unattended: true, efforts: carried.efforts, configCheckedAt: () => edition.checkedAt };
  await withLocalWorker(workspace, { ...options, ...worker, signal: ended.signal }, async (signal) => {
    [carried.scheduledUpTo] = await Promise.all([
      keepSchedules(sources, store.clock, signal, fire, carried.scheduledUpTo),
      watchRuns(store, chosen, carried, signal, options),
      Object.keys(config.destinations).length > 0 &&
        (await import('../load/load.js')).keepLoading(workspace, config, signal, options.onLoad),
    ]);
  });
}

/** Serves the named sources, or all, until the signal aborts. */
export async function serve(workspace: Workspace, names: readonly string[], options: ServeOptions): Promise<void> {
  let edition = await editionOf(await workspace.project({ needsSecrets: true }), names);
  const store = await workspace.store();
  store.waitOutLocks?.({ signal: options.signal, onChange: options.onLockChange });
  const carried: Carried = { scheduledUpTo: store.clock.now(), seen: new Map(), efforts: new Map() };
  const started = await options.onStarted({ sources: () => edition.chosen, efforts: carried.efforts });

  const over = new AbortController();
  function end(): void {
    over.abort();
    edition.ended.abort();
  }
  if (options.signal.aborted) end();
  options.signal.addEventListener('abort', end);

  const watching = watchProject(workspace, {
    signal: over.signal,
    prepare: (project) => editionOf(project, names),
    onCurrent(at) {
      edition.checkedAt = at;
    },
    onChange(_project, next) {
      if (next === undefined || over.signal.aborted) return;
      options.onReload();
      edition.ended.abort();
      edition = next;
    },
    onFault: options.onConfigFault,
  }).finally(end);
  async function serveEditions(): Promise<void> {
    while (!over.signal.aborted) await serveEdition(workspace, edition, carried, options);
  }

  const both = [serveEditions().finally(end), watching];
  await Promise.allSettled(both);
  options.signal.removeEventListener('abort', end);
  started?.close();
  await Promise.all(both);
}
