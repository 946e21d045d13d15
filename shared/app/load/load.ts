// Loading the destinations from this process: on request, beside a run, and for as long as `serve` lasts.
import { dirname, resolve } from 'node:path';
import { UsageError } from '../../base/errors.js';
import type { Config } from '../../config/config.js';
import { chooseDestinations } from '../../config/destinations.js';
import { followCommits } from '../../deliver/load/follow.js';
import { type LoadOptions, type LoadResult, loadDestination } from '../../deliver/load/load.js';
import { chooseSources } from '../workspace/choose-sources.js';
import type { Workspace } from '../workspace/workspace.js';

export interface LoadRequest extends Pick<LoadOptions, 'reload' | 'signal'> {
  /** Only these sources, and so only the destinations that take one of them. */
  sources?: readonly string[] | undefined;
}

async function settingsOf(
  workspace: Workspace,
  { redactor }: Config,
): Promise<Pick<LoadOptions, 'folder' | 'redactor'>> {
  return { folder: dirname(resolve((await workspace.project()).file)), redactor };
}

async function loadAll(workspace: Workspace, config: Config, request: LoadRequest): Promise<LoadResult[]> {
  const [store, options] = [await workspace.store(), { ...request, ...(await settingsOf(workspace, config)) }];
  const loads = Object.values(config.destinations).map((destination) => loadDestination(store, destination, options));
  return (await Promise.all(loads)).flat();
}

/** Catches up the named destinations, or all. It reads no secret of a source. */
export async function load(
  workspace: Workspace,
  names: readonly string[],
  request: LoadRequest,
): Promise<LoadResult[]> {
  const project = await workspace.project();
  const sources = request.sources && chooseSources(project.outline, request.sources);
  const chosen = chooseDestinations(project.outline.destinations, names, sources);
  if (chosen.length === 0) return [];
  const config = await project.resolve([], chosen);
  // With a mistyped `--dir`, a reload would replace the tables with the nothing that a new store holds.
  if ((await workspace.existingStore()) === undefined) {
    if (request.reload) throw new UsageError(`Nothing was reloaded: ${workspace.dir} holds no store.`);
    return [];
  }
  return loadAll(workspace, config, { ...request, sources });
}

/** Loads the config's sources into its destinations as their commits are sealed, until the signal aborts. */
export async function keepLoading(
  workspace: Workspace,
  config: Config,
  signal: AbortSignal,
  onResult: (result: LoadResult) => void,
): Promise<void> {
  const store = await workspace.store();
  const options = { ...(await settingsOf(workspace, config)), sources: Object.keys(config.sources), signal };
  await Promise.all(
    Object.values(config.destinations).map((destination) => followCommits(store, destination, options, onResult)),
  );
}

/** Loads while `work` goes on, and then loads what is left. Each result sums up all of that. */
export async function loadBeside<T>(
  workspace: Workspace,
  config: Config,
  signal: AbortSignal | undefined,
  work: () => Promise<T>,
): Promise<{ worked: T; loads: LoadResult[] }> {
  const sums = new Map<string, LoadResult>();
  function add(result: LoadResult): LoadResult {
    const key = `${result.destination} ${result.source}`;
    const { rows = 0, expired = 0, warnings = [] } = sums.get(key) ?? {};
    const sum = {
      ...result,
      rows: rows + result.rows,
      expired: expired + result.expired,
      warnings: [...new Set([...warnings, ...result.warnings])],
    };
    sums.set(key, sum);
    return sum;
  }

  const ended = new AbortController();
  const [worked, followed] = await Promise.allSettled([
    work().finally(() => ended.abort()),
    keepLoading(workspace, config, ended.signal, add),
  ]);
  if (worked.status === 'rejected') throw worked.reason;
  if (followed.status === 'rejected') throw followed.reason;
  const loads = await loadAll(workspace, config, { sources: Object.keys(config.sources), signal });
  return { worked: worked.value, loads: loads.map(add) };
}
