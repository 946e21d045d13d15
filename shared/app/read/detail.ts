import { firstOf } from '../../base/collections.js';
import { findRun } from '../../engine/state/run-history.js';
import { shardsBackFrom } from '../../output/shard-index.js';
import type { Workspace } from '../workspace/workspace.js';
import { withOutput } from './browse-rows.js';
import type { Detail, RunProgress, RunSummary, ShardLine } from './detail-types.js';
import { fields, runs } from './history.js';
import { readSettings } from './settings.js';

const MOST = { shards: 12, fields: 1_000 };

async function newestShards(workspace: Workspace, source: string): Promise<ShardLine[]> {
  const shards = await withOutput(workspace, source, ({ store, at }) =>
    firstOf(shardsBackFrom(store, source, at), MOST.shards),
  );
  return (shards ?? []).map(({ path, rows, bytes, sealedAt }) => ({ path, rows, bytes, sealedAt }));
}

export async function readDetail(workspace: Workspace, source: string, limit: { runs: number }): Promise<Detail> {
  // The open run and a queued one are listed too, and then left out.
  const listed = limit.runs + 2;
  const [allRuns, shards, fill, settings] = await Promise.all([
    firstOf(runs(workspace, source, { limit: listed }), listed),
    newestShards(workspace, source),
    firstOf(fields(workspace, source), MOST.fields),
    readSettings(workspace, source),
  ]);
  return { runs: allRuns.filter((run) => run.status !== 'open').slice(0, limit.runs), shards, fields: fill, settings };
}

export async function readRun(
  workspace: Workspace,
  source: string,
  id: string,
): Promise<RunSummary | RunProgress | undefined> {
  const store = await workspace.existingStore();
  return store && findRun(store, source, id);
}
