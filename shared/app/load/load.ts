// Loading the destinations from this process: on request, beside a run, and for as long as `serve` lasts.
import { dirname, resolve } from 'node:path';
import { UsageError } from '../../base/errors.js';
import type { Config } from '../../config/config.js';
import { chooseDestinations, type DestinationOutline, isLoadedByStack } from '../../config/destinations.js';
import { followCommits } from '../../deliver/load/follow.js';
import { type LoadOptions, type LoadResult, loadDestination } from '../../deliver/load/load.js';
import { chooseSources } from '../workspace/choose-sources.js';
import type { Workspace } from '../workspace/workspace.js';

export interface LoadRequest extends Pick<LoadOptions, 'reload' | 'signal'> {
  /** Only these sources, and so only the destinations that take one of them. */
  sources?: readonly string[] | undefined;
}

export async function settingsOf(
  workspace: Workspace,
  { destinationRedactor: redactor }: Config,
): Promise<Pick<LoadOptions, 'folder' | 'redactor'>> {
  return { folder: dirname(resolve((await workspace.project()).file)), redactor };
}

async function loadAll(workspace: Workspace, config: Config, request: LoadRequest): Promise<LoadResult[]> {
  const [store, options] = [await workspace.store(), { ...request, ...(await settingsOf(workspace, config)) }];
  const loads = Object.values(config.destinations).map((destination) => loadDestination(store, destination, options));
  return (await Promise.all(loads)).flat();
}

/** Gives a function that takes results as they come, and gives each summed up with the earlier ones of its table. */
function summing(): (result: LoadResult) => LoadResult {
  const sums = new Map<string, LoadResult>();
  return (result) => {
    const key = `${result.destination} ${result.source}`;
    const { rows = 0, expired = 0, warnings = [] } = sums.get(key) ?? {};
    const sum = {
      ...sums.get(key),
      ...result,
      rows: rows + result.rows,
      expired: expired + result.expired,
      warnings: [...new Set([...warnings, ...result.warnings])],
    };
    if (result.error === undefined) delete sum.error;
    sums.set(key, sum);
    return sum;
  };
}

async function loadOnStack(
  workspace: Workspace,
  { name, sources: taken }: DestinationOutline,
  { sources = taken, reload = false, signal }: LoadRequest,
): Promise<LoadResult[]> {
  const { askFetcherToLoad } = await import('./ask-fetcher.js');
  const load = { destination: name, sources: taken.filter((source) => sources.includes(source)), reload };
  const sums = (await askFetcherToLoad(workspace, load, signal)).map(summing());
  return [...new Map(sums.map((sum) => [sum.source, sum])).values()];
}

async function loadHere(workspace: Workspace, names: readonly string[], request: LoadRequest): Promise<LoadResult[]> {
  if (names.length === 0) return [];
  const config = await (await workspace.project()).resolve([], names);
  // With a mistyped `--dir`, a reload would replace the tables with the nothing that a new store holds.
  if ((await workspace.existingStore()) === undefined) {
    if (request.reload) throw new UsageError(`Nothing was reloaded: ${workspace.dir} holds no store.`);
    return [];
  }
  return loadAll(workspace, config, request);
}

/**
 * Catches up the named destinations, or all. It reads no secret of a source. A stack loads its own destinations, and
 * its rows reach a DuckDB file only if that is named, since the file may well follow this machine's own store.
 */
export async function load(
  workspace: Workspace,
  names: readonly string[],
  request: LoadRequest,
): Promise<LoadResult[]> {
  const project = await workspace.project();
  const sources = request.sources && chooseSources(project.outline, request.sources);
  const chosen = chooseDestinations(project.outline.destinations, names, sources);
  if (!workspace.aws) return loadHere(workspace, chosen, { ...request, sources });
  const onStack = Object.values(project.outline.destinations).filter(
    (destination) => chosen.includes(destination.name) && isLoadedByStack(destination),
  );
  const files = chosen.filter((name) => names.includes(name) && onStack.every((other) => other.name !== name));
  const loads = onStack.map((destination) => loadOnStack(workspace, destination, { ...request, sources }));
  return (await Promise.all([...loads, loadHere(workspace, files, { ...request, sources })])).flat();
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
  const add = summing();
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
