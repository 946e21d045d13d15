import pMap from 'p-map';
import { commonOptions } from '../../config/common.js';
import { destinationsOf } from '../../config/destinations.js';
import type { Workspace } from '../workspace/workspace.js';
import { noFacts, type Watched } from './facts.js';
import type { SourceStatus } from './report.js';
import { readStatus, statusOf } from './status.js';

/** For a source that is stored but not in the config. */
const unconfigured = (name: string): Watched => ({
  name,
  timeZone: 'UTC',
  health: commonOptions.health.parse(undefined),
  backlog: commonOptions.backlog.parse(undefined),
});

/** `weir` spells a command for the advice to suggest, with whatever flags lead to this store. */
export async function readStatuses(
  workspace: Workspace,
  names: readonly string[],
  weir: (...words: string[]) => string,
): Promise<SourceStatus[]> {
  const { sources, destinations } = (await workspace.project()).outline;
  const store = await workspace.existingStore();
  const audience = { isAws: workspace.aws, weir };
  const read = async (name: string): Promise<SourceStatus> => {
    const source = (Object.hasOwn(sources, name) && sources[name]) || unconfigured(name);
    if (!store) return statusOf(source, noFacts(Date.now()), audience);
    return readStatus(store, source, audience, destinationsOf(destinations, name, workspace.aws));
  };
  return pMap(names, read, { concurrency: 4 });
}
