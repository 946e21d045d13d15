// What a source's runs have left in the table.
import { listRuns } from '../../engine/state/run-history.js';
import type { FailedTask, RunProgress, RunSummary } from '../../engine/state/summary.js';
import { readFill, rounded } from '../../engine/state/vitals/fill-history.js';
import { listFailed } from '../control/failed-tasks.js';
import type { Workspace } from '../workspace/workspace.js';
import type { FieldFill } from './detail-types.js';

/** Newest first. */
export async function* runs(
  workspace: Workspace,
  source: string,
  options: { limit?: number | undefined },
): AsyncIterable<RunSummary | RunProgress> {
  const store = await workspace.existingStore();
  if (store) yield* listRuns(store, source, options);
}

/** The tasks that have failed, then those that wait for another attempt. */
export async function* failed(workspace: Workspace, source: string): AsyncIterable<FailedTask> {
  const store = await workspace.existingStore();
  if (store) yield* listFailed(store, source);
}

export async function* fields(workspace: Workspace, source: string): AsyncIterable<FieldFill> {
  const store = await workspace.existingStore();
  for (const { field, latest, usual, emptiedIn = null } of store ? await readFill(store, source) : [])
    yield { field, fill: rounded(latest), usualFill: rounded(usual), emptiedSinceRun: emptiedIn };
}
