import type { RunSummary } from '../../engine/state/summary.js';
import { type FollowOptions, followRun, POLL_MS } from '../control/follow-run.js';
import type { Workspace } from '../workspace/workspace.js';
import type { LocalWorkerOptions } from './local-worker.js';
import type { PendingRuns } from './start.js';
import { warnIfUnclaimed } from './unclaimed.js';

/** Many runs share one poll, which looks at one of them every so often. */
const SHARED_POLL_MS = 20;

export interface WaitOptions extends LocalWorkerOptions, Pick<FollowOptions, 'wait' | 'onProgress' | 'onSummary'> {
  /** Given a warning, at most once for each run, if the deployed stack does not pick the run up. */
  onUnclaimed?: ((warning: string) => void) | undefined;
}

/**
 * Follows runs to their end, and works them meanwhile if there is a `config`. Gives their summaries in order, with
 * `undefined` for each run that was still open when the signal aborted.
 */
export async function waitForRuns(
  workspace: Workspace,
  { runs, config }: PendingRuns,
  options: WaitOptions,
): Promise<(RunSummary | undefined)[]> {
  const { wait, onProgress, onSummary, onUnclaimed } = options;
  const store = await workspace.store();
  const pollMs = Math.max(workspace.aws ? POLL_MS.aws : POLL_MS.embedded, SHARED_POLL_MS * runs.length);
  const followAll = (signal: AbortSignal): Promise<(RunSummary | undefined)[]> =>
    Promise.all(
      runs.map(({ source, id }) => followRun(store, source, id, { signal, wait, pollMs, onProgress, onSummary })),
    );
  if (config) return (await import('./local-worker.js')).withLocalWorker(workspace, { ...options, config }, followAll);

  const ended = new AbortController();
  if (workspace.aws && onUnclaimed) {
    const { sources } = (await workspace.project()).outline;
    for (const run of runs)
      void warnIfUnclaimed(store, { ...run, parent: sources[run.source]?.parent }, ended.signal, onUnclaimed);
  }
  return followAll(options.signal ?? ended.signal).finally(() => ended.abort());
}
