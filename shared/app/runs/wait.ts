import type { LoadResult } from '../../deliver/load/load.js';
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
  /** Called last, if this process has worked the runs and their sources have destinations. */
  onLoaded?: ((loads: LoadResult[]) => void) | undefined;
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
  if (config) {
    const { withLocalWorker } = await import('./local-worker.js');
    const work = (): ReturnType<typeof followAll> => withLocalWorker(workspace, { ...options, config }, followAll);
    const workAndLoad: typeof work = async () => {
      if (Object.keys(config.destinations).length === 0) return work();
      const { loadBeside } = await import('../load/load.js');
      const { worked, loads } = await loadBeside(workspace, config, options.signal, work);
      options.onLoaded?.(loads);
      return worked;
    };
    if (!Object.values(config.sources).some(({ notify }) => notify)) return workAndLoad();
    const { localNotifier, notifyBeside } = await import('../notify/notify.js');
    return notifyBeside(localNotifier(store, config, options), options.signal, workAndLoad);
  }

  const ended = new AbortController();
  if (workspace.aws && onUnclaimed) {
    const { sources } = (await workspace.project()).outline;
    for (const run of runs)
      void warnIfUnclaimed(store, { ...run, parent: sources[run.source]?.parent }, ended.signal, onUnclaimed);
  }
  return followAll(options.signal ?? ended.signal).finally(() => ended.abort());
}
