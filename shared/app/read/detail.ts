import { firstOf } from '../../base/collections.js';
import { messageOf } from '../../base/errors.js';
import { type JsonObject, type JsonValue, parseJson, textOf } from '../../base/records/json.js';
import { listRuns } from '../../engine/state/run-history.js';
import { readShard } from '../../output/read-rows.js';
import type { Commit, Shard } from '../../output/shard-index.js';
import { partition } from '../../store/layout.js';
import type { Store } from '../../store/ports/store.js';
import { listFailed } from '../control/failed-tasks.js';
import type { Workspace } from '../workspace/workspace.js';
import { groupByCause } from './causes.js';
import type { Detail, Sample } from './detail-types.js';

const MOST = { runs: 60, tasks: 2_000, commits: 1_000, shards: 12, rows: 10, columns: 24, cellChars: 200 };

const NO_DETAIL: Detail = { runs: [], causes: [], grouped: 0, shards: [], sample: { columns: [], rows: [] } };

async function newestShards({ table }: Store, source: string): Promise<(Shard & { sealedAt: string })[]> {
  const shards = [];
  // A compaction leaves many commits with no shard, so a long way back is paid for only then.
  for (let after: string | undefined, seen = 0; shards.length < MOST.shards && seen < MOST.commits; ) {
    const options = { descending: true, limit: Math.max(MOST.shards, seen), after };
    const [page] = await firstOf(table.scan<Commit>(partition(source, 'commits'), options), 1);
    if (page === undefined) break;
    for (const { value: commit } of page.filter(({ value }) => value.manifest === undefined)) {
      const at = new Date(commit.at).toISOString();
      shards.push(...commit.shards.toReversed().map((shard) => ({ ...shard, sealedAt: shard.sealedAt ?? at })));
    }
    [after, seen] = [page.at(-1)?.sk, seen + page.length];
  }
  return shards.slice(0, MOST.shards);
}

function cellOf(value: JsonValue | undefined): string | null {
  if (value === undefined || value === null) return null;
  const text = textOf(value);
  return text.length > MOST.cellChars ? `${text.slice(0, MOST.cellChars)}…` : text;
}

/** The cells are made here, since a browser would round the numbers. */
async function sampleOf(store: Store, source: string, shards: readonly Shard[]): Promise<Sample> {
  const lines: string[] = [];
  for (const shard of shards) {
    if (lines.length < MOST.rows) lines.push(...(await readShard(store, source, shard)).slice(-MOST.rows).reverse());
  }
  const records = lines.slice(0, MOST.rows).map((line) => {
    const { _weir, ...fields } = parseJson(line) as JsonObject;
    return new Map([
      ['_weir.op', (_weir as JsonObject).op],
      ['_weir.key', (_weir as JsonObject).key],
      ...Object.entries(fields),
    ]);
  });
  const columns = [...new Set(records.flatMap((record) => [...record.keys()]))].slice(0, MOST.columns);
  return { columns, rows: records.map((record) => columns.map((name) => cellOf(record.get(name)))) };
}

export async function readDetail(workspace: Workspace, source: string): Promise<Detail> {
  const store = await workspace.existingStore();
  if (store === undefined) return NO_DETAIL;
  const [runs, tasks, shards] = await Promise.all([
    firstOf(listRuns(store, source, { limit: MOST.runs }), MOST.runs),
    firstOf(listFailed(store, source), MOST.tasks),
    newestShards(store, source),
  ]);
  return {
    runs: runs.filter((run) => run.status !== 'open'),
    causes: groupByCause(tasks),
    grouped: tasks.length,
    shards: shards.map(({ path, rows, bytes, sealedAt }) => ({ path, rows, bytes, sealedAt })),
    sample: await sampleOf(store, source, shards).catch((error) => ({ ...NO_DETAIL.sample, error: messageOf(error) })),
  };
}
