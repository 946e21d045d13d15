import { UsageError } from '../../base/errors.js';
import { cancelRun } from '../control/controls.js';
import { chooseStoredSources } from '../workspace/choose-sources.js';
import type { Workspace } from '../workspace/workspace.js';
import type { LocalWorkerOptions } from './local-worker.js';
import { waitForRuns } from './wait.js';

export interface Cancelled {
  /** The run that was open, if any. */
  id?: string | undefined;
  /** The source's config or secrets could not be read, so its rows are sealed when a process next works on it. */
  leftUnsealed?: boolean;
}

/** On the embedded store the run's own process may be gone, so this process seals the run's rows and closes it. */
export async function cancel(workspace: Workspace, source: string, worker: LocalWorkerOptions): Promise<Cancelled> {
  await chooseStoredSources(workspace, [source]);
  const store = await workspace.existingStore();
  const id = store && (await cancelRun(store, source));
  if (!id || workspace.aws) return { id };
  const config = await (await workspace.project()).resolve([source]).catch((error: unknown) => {
    // An unset secret must not stop a cancel. The caller hears of it as `leftUnsealed`.
    if (!(error instanceof UsageError)) throw error;
  });
  if (!config?.sources[source]) return { id, leftUnsealed: true };
  await waitForRuns(workspace, { runs: [{ source, id }], config }, worker);
  return { id };
}
