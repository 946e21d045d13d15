import pMap from 'p-map';
import { commonOptions } from '../../config/common.js';
import { destinationsOf } from '../../config/destinations.js';
import type { Workspace } from '../workspace/workspace.js';
import { type Facts, noFacts, readFacts, type Watched } from './facts.js';
import type { SourceStatus } from './report.js';
import { statusOf } from './status.js';

/** For a source that is stored but not in the config. */
const unconfigured = (name: string): Watched => ({
  name,
  timeZone: 'UTC',
  health: commonOptions.health.parse(undefined),
  backlog: commonOptions.backlog.parse(undefined),
});

/** `weir` spells a command for the advice to suggest, with whatever flags lead to this store. */
export function readStatuses(
  workspace: Workspace,
  names: readonly string[],
  weir: (...words: string[]) => string,
): Promise<SourceStatus[]> {
  return judgeSources(workspace, names, weir, async (status) => status);
}

/** Gives what `use` makes of each source's status, and of the facts that it was judged by. */
export async function judgeSources<T>(
  workspace: Workspace,
  names: readonly string[],
  weir: (...words: string[]) => string,
  use: (status: SourceStatus, facts: Facts) => Promise<T>,
): Promise<T[]> {
  const { sources, destinations } = (await workspace.project()).outline;
  const store = await workspace.existingStore();
  const audience = { isAws: workspace.aws, weir };
  const read = async (name: string): Promise<T> => {
    const source = (Object.hasOwn(sources, name) && sources[name]) || unconfigured(name);
    const loadedInto = destinationsOf(destinations, name, workspace.aws);
    const facts = store ? await readFacts(store, source, loadedInto) : noFacts(Date.now());
    return use(statusOf(source, facts, audience), facts);
  };
  return pMap(names, read, { concurrency: 4 });
}
