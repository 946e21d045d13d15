import pMap from 'p-map';
import { noFacts, type Watched } from '../shared/app/status/facts.js';
import type { SourceStatus } from '../shared/app/status/report.js';
import { readStatus, statusOf } from '../shared/app/status/status.js';
import { commonOptions } from '../shared/config/common.js';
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
