import pMap from 'p-map';
import { commonOptions } from '../shared/config/common.js';
import { noFacts, type Watched } from '../shared/health/facts.js';
import type { SourceStatus } from '../shared/health/report.js';
import { readStatus, statusOf } from '../shared/health/status.js';
import { commandLine } from './command-line.js';
import type { CommandContext } from './context.js';

/** For a source that is stored but not in the config. */
const unconfigured = (name: string): Watched => ({
  name,
  timeZone: 'UTC',
  health: commonOptions.health.parse(undefined),
  backlog: commonOptions.backlog.parse(undefined),
});

export async function readStatuses(context: CommandContext, names: readonly string[]): Promise<SourceStatus[]> {
  const { flags } = context;
  const { sources } = (await context.project()).outline;
  const store = await context.existingStore();
  const audience = { isAws: flags.aws === true, weir: (...words: string[]): string => commandLine(flags, ...words) };
  const read = async (name: string): Promise<SourceStatus> => {
    const source = (Object.hasOwn(sources, name) && sources[name]) || unconfigured(name);
    return store ? readStatus(store, source, audience) : statusOf(source, noFacts(Date.now()), audience);
  };
  return pMap(names, read, { concurrency: 4 });
}
