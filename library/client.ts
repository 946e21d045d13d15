import { resolve } from 'node:path';
import { followRun, POLL_MS } from '../shared/app/control/follow-run.js';
import { UsageError } from '../shared/base/errors.js';
import type { ConfigOutline, SourceOutline } from '../shared/config/config.js';
import { loadConfigFile } from '../shared/config/load.js';
import { noSuchSource } from '../shared/config/source-names.js';
import { requestRun } from '../shared/engine/runs/run-requests.js';
import { walkRequest } from '../shared/engine/runs/walk-request.js';
import type { RunSummary } from '../shared/engine/state/summary.js';
import { readCommits } from '../shared/output/read-commits.js';
import { embeddedStoreExists } from '../shared/store/backends/embedded/layout.js';
import type { Store, Worker } from '../shared/store/ports/store.js';
import { openProject } from './project.js';
import type { OpenOptions, WaitOptions, WeirClient } from './types.js';

type OpenStore = Store & { worker?: Worker; close(): void };

/** Each call opens a store of its own, so that calls at once are separate workers, as separate commands are. */
async function storeOpener(outline: ConfigOutline, dir: string, aws: boolean): Promise<() => OpenStore> {
  if (!aws) {
    const { openEmbedded } = await import('../shared/store/backends/embedded/open.js');
    return () => openEmbedded(dir);
  }
  return (await import('./deployed-stack.js')).deployedOpener(outline);
}

export async function createClient({ config, dir, aws = false, log = () => {} }: OpenOptions): Promise<WeirClient> {
  if (aws && dir !== undefined) throw new UsageError('`dir` is for the embedded store, and does not go with `aws`.');
  const project = openProject(
    typeof config === 'object' ? { file: 'config', raw: config } : await loadConfigFile(config, process.cwd()),
  );
  const root = resolve(dir ?? '.weir');
  const open = await storeOpener(project.outline, root, aws);
  const sources = Object.keys(project.outline.sources);

  function outlineOf(source: string): SourceOutline {
    const found = Object.values(project.outline.sources).find(({ name }) => name === source);
    if (found) return found;
    throw noSuchSource(String(source), sources);
  }

  async function withStore<T>(use: (store: OpenStore) => Promise<T>): Promise<T> {
    const store = open();
    return use(store).finally(() => store.close());
  }

  /** The secrets are read before `findId` is called, so that an unset one leaves no run open. */
  async function waitForRuns(source: string, options: WaitOptions, findId: () => Promise<string>): Promise<RunSummary> {
    const { signal, wait, onProgress } = options;
    signal?.throwIfAborted();
    const { name } = outlineOf(source);
    const resolved = aws ? undefined : await project.resolve([name]);
    const id = await findId();
    const summary = await withStore(async (store) => {
      const pollMs = aws ? POLL_MS.aws : POLL_MS.embedded;
      const follow = (stop: AbortSignal) => followRun(store, name, id, { signal: stop, wait, pollMs, onProgress });
      if (!resolved || !store.worker) return follow(signal ?? new AbortController().signal);
      const { workWhile } = await import('../shared/engine/worker/work-while.js');
      return workWhile({ store, worker: store.worker, log }, { config: resolved, signal }, follow);
    });
    if (summary === undefined) throw signal?.reason;
    return summary;
  }

  const start: WeirClient['start'] = async (source, options = {}) => {
    const request = walkRequest(outlineOf(source), options);
    return withStore((store) => requestRun(store, source, request));
  };

  return {
    sources,
    start,
    run: (source, options = {}) => waitForRuns(source, options, async () => (await start(source, options)).id),
    wait: (source, id, options = {}) => waitForRuns(source, options, async () => id),
    async *read(source, { fromCommit = 1, storeId } = {}) {
      const { name } = outlineOf(source);
      if (!aws && fromCommit === 1 && storeId === undefined && !embeddedStoreExists(root)) return;
      const store = open();
      try {
        yield* readCommits(store, name, fromCommit, storeId);
      } finally {
        store.close();
      }
    },
  };
}
