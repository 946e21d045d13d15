// The real engine in this process, on a fresh embedded store.

import { listFailed } from '../../shared/app/control/failed-tasks.js';
import { followRun } from '../../shared/app/control/follow-run.js';
import { LOCAL_TUNING, type Tuning } from '../../shared/engine/context/tuning.js';
import { requestRun } from '../../shared/engine/runs/run-requests.js';
import type { RunRequest } from '../../shared/engine/state/head.js';
import type { RunSummary } from '../../shared/engine/state/summary.js';
import { createEngine } from '../../shared/engine/worker/engine.js';
import { work } from '../../shared/engine/worker/work.js';
import { readLines } from '../../shared/output/read-rows.js';
import { listShards } from '../../shared/output/shard-index.js';
import { resolve } from './config.js';
import { collect, embeddedStore } from './stores.js';

/** The source is named `s`. Changing `source` changes the config of later runs. */
export function testBench(
  first: object,
  { secrets = {}, tuning = {} as Partial<Tuning>, store = embeddedStore() } = {},
) {
  const logs: { level: string; message: string; fields?: object }[] = [];

  async function working<T>(action: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const config = await resolve({ name: 'test', sources: { s: bench.source } }, secrets);
    const engine = createEngine({
      store,
      worker: store.worker,
      config,
      tuning: { ...LOCAL_TUNING, ...tuning },
      log: (level, message, fields) => void logs.push({ level, message, fields }),
    });
    const stop = new AbortController();
    const worker = work(engine, { sources: ['s'], signal: stop.signal }).finally(() => stop.abort());
    try {
      return await action(stop.signal);
    } finally {
      stop.abort();
      await worker.finally(() => engine.close());
    }
  }

  const follow = (id: string, wait = false) =>
    working(async (signal) => (await followRun(store, 's', id, { signal, wait, pollMs: 5 })) as RunSummary);

  const bench = {
    source: first,
    store,
    logs,
    working,
    follow,
    async run({ wait, ...request }: Partial<RunRequest> & { wait?: boolean } = {}) {
      return follow((await requestRun(store, 's', { kind: 'run', ...request })).id, wait);
    },
    rows: async () => (await collect(readLines(store, 's'))).flat().map((line) => JSON.parse(line)),
    /** Each row as `op key`, in order. */
    changes: async () => (await bench.rows()).map(({ _weir }) => `${_weir.op} ${_weir.key}`),
    shards: () => collect(listShards(store, 's')),
    failed: () => collect(listFailed(store, 's')),
    paths: async (folder: string) => (await collect(store.blobs.list(folder))).map(({ path }) => path),
  };
  return bench;
}
