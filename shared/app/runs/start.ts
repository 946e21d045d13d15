// Asking for runs, and finding those that were asked for. `wait.ts` then follows them.

import { randomInt } from 'node:crypto';
import { join } from 'node:path';
import type { Config } from '../../config/config.js';
import { latestAttempt, requestRunOrRetry } from '../../engine/runs/attempts.js';
import { type WalkOptions, walkRequest } from '../../engine/runs/walk-request.js';
import { runId } from '../../engine/state/head.js';
import { findRun } from '../../engine/state/run-history.js';
import { DETACHED_LOG } from '../../store/backends/embedded/layout.js';
import { requestRetry } from '../control/failed-tasks.js';
import { chooseSources } from '../workspace/choose-sources.js';
import { resolveForWork } from '../workspace/resolve-for-work.js';
import type { Workspace } from '../workspace/workspace.js';

export interface RunRef {
  source: string;
  id: string;
  /** Set if the caller asked for the run: whether it was there already. */
  joined?: boolean;
  /** The id that was asked for is that of a partial run, and this run is to make it whole. */
  isAgain?: boolean;
}

export interface PendingRuns {
  runs: RunRef[];
  /** Given if this process is to work the runs. Without it, `waitForRuns` only watches. */
  config?: Config | undefined;
}

export interface StartOptions extends WalkOptions {
  /** Only ask for the runs, and read no secret. Some other call or process will work them. */
  askOnly?: boolean | undefined;
  /** With no `id`, make up one for all the runs, so that one `weir wait` covers them. */
  shareId?: boolean | undefined;
  /** Called for each run, so that the caller knows which are open if a later request is refused. */
  onRequested?: ((run: RunRef) => void) | undefined;
}

/** The config, with secrets, by which this process works these sources. On AWS there is none: the stack works them. */
export async function workerConfig(workspace: Workspace, names: readonly string[]): Promise<Config | undefined> {
  const project = await workspace.project({ needsSecrets: !workspace.aws });
  const sources = chooseSources(project.outline, names);
  return workspace.aws ? undefined : resolveForWork(project, sources);
}

/** Starts or joins a run of each source. All checks come first, so that an unset secret leaves no run open. */
export async function startRuns(
  workspace: Workspace,
  names: readonly string[],
  options: StartOptions,
): Promise<PendingRuns & { id: string | undefined }> {
  const { askOnly, shareId, onRequested } = options;
  const { outline } = await workspace.project({ needsSecrets: !workspace.aws && !askOnly });
  const requests = chooseSources(outline, names)
    .flatMap((name) => outline.sources[name] ?? [])
    .map((source) => ({ source: source.name, request: walkRequest(source, options) }));
  const config = askOnly ? undefined : await workerConfig(workspace, names);

  const store = await workspace.store();
  const id = options.id ?? (shareId ? runId(store.clock.now(), randomInt(1_000_000)) : undefined);
  const runs: RunRef[] = [];
  for (const { source, request } of requests) {
    const hooks = config && (config.sources[source]?.hooksDigest ?? '');
    const parent = runs.find((run) => run.source === outline.sources[source]?.parent);
    const run = { source, ...(await requestRunOrRetry(store, source, { ...request, id, hooks }, parent?.isAgain)) };
    runs.push(run);
    onRequested?.(run);
  }
  return { runs, config, id };
}

/** Asks for a run of the waiting and failed tasks of each source that has any. */
export async function retryRuns(workspace: Workspace, names: readonly string[]): Promise<PendingRuns> {
  const config = await workerConfig(workspace, names);
  const store = await workspace.existingStore();
  const runs: RunRef[] = [];
  for (const source of chooseSources((await workspace.project()).outline, names)) {
    const run = store && (await requestRetry(store, source));
    if (run) runs.push({ source, id: run.id });
  }
  return { runs, config };
}

/** The run that speaks for this id: itself or, if it ended partial, the latest that has gone on with its work. */
export async function latestRun(workspace: Workspace, source: string, id: string): Promise<RunRef> {
  const store = await workspace.existingStore();
  return { source, id: (store && (await latestAttempt(store, source, id)))?.id ?? id };
}

/**
 * Finds the `latestRun` of this id in each source. Secrets are read only for sources with work left, which with `wait`
 * includes delayed tasks.
 */
export async function findRuns(
  workspace: Workspace,
  id: string,
  names: readonly string[],
  { wait }: { wait?: boolean | undefined },
): Promise<PendingRuns> {
  const sources = chooseSources((await workspace.project()).outline, names);
  const store = await workspace.existingStore();
  const found = store
    ? await Promise.all(
        sources.map(async (source) => findRun(store, source, (await latestRun(workspace, source, id)).id)),
      )
    : [];
  const runs = found.filter((run) => run !== undefined);
  const unfinished = runs.filter((run) => run.status === 'open' || (wait && run.waiting > 0)).map((run) => run.source);
  return { runs, config: unfinished.length > 0 ? await workerConfig(workspace, unfinished) : undefined };
}

/** The file for the output of a process that works runs in the background. */
export async function detachedLog({ dir }: Workspace): Promise<string> {
  return join(dir, DETACHED_LOG);
}
