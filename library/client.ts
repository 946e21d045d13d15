import { type App, type LoadResult, openApp, readSelection } from '../shared/app/app.js';
import type { StartOptions as AppStartOptions, PendingRuns } from '../shared/app/runs/start.js';
import { UsageError } from '../shared/base/errors.js';
import type { OpenOptions, StartOptions, WaitOptions, WeirClient } from './types.js';

/** Only the public options, whatever else the caller's object holds. */
function startOptions({ id, full, from, to, rekey, allowErased, accept, allowDeletes }: StartOptions): AppStartOptions {
  return { id, full, from, to, rekey, allowErased, accept, allowDeletes };
}

export async function createClient(options: OpenOptions): Promise<WeirClient> {
  const { config, dir, aws = false, log = () => {} } = options;
  if (aws && dir !== undefined) throw new UsageError('`dir` is for the embedded store, and does not go with `aws`.');
  const shared = openApp({ config, dir, aws, selection: await readSelection(config, options) });
  const { outline } = await shared.project();
  await shared.connect();

  /** Each call opens the store for itself, so that calls at once are separate workers, as separate commands are. */
  async function withApp<T>(use: (app: App) => Promise<T>): Promise<T> {
    const app = shared.fork();
    return use(app).finally(app.close);
  }

  function waitFor(
    { signal, wait, onProgress }: WaitOptions,
    find: (app: App) => Promise<PendingRuns>,
  ): ReturnType<WeirClient['wait']> {
    return withApp(async (app) => {
      signal?.throwIfAborted();
      const loaded: { loads?: LoadResult[] } = {};
      const onLoaded = (loads: LoadResult[]): void => void Object.assign(loaded, { loads });
      const [summary] = await app.wait(await find(app), { signal, wait, onProgress, onLoaded, log });
      if (summary === undefined) throw signal?.reason;
      return { ...summary, ...loaded };
    });
  }

  return {
    sources: Object.keys(outline.sources),
    start: (source, options = {}) =>
      withApp(async (app) => {
        const { runs } = await app.start([source], { ...startOptions(options), askOnly: true });
        const [{ id, joined }] = runs as [{ source: string; id: string; joined: boolean }];
        return { id, joined };
      }),
    run: (source, options = {}) => waitFor(options, (app) => app.start([source], startOptions(options))),
    wait: (source, id, options = {}) =>
      waitFor(options, async (app) => ({
        config: await app.workerConfig([source]),
        runs: [await app.latestRun(source, id)],
      })),
    dismiss: (source, { urls, cause } = {}) => withApp((app) => app.dismiss(source, { urls, cause })),
    load: ({ destinations = [], sources, reload, signal } = {}) =>
      withApp((app) => app.load(destinations, { sources, reload, signal })),
    async *read(source, options = {}) {
      const app = shared.fork();
      try {
        await app.configuredSources([source]);
        yield* app.commits(source, options);
      } finally {
        app.close();
      }
    },
  };
}
