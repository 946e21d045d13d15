import type { Command } from 'commander';
import { UsageError } from '../../shared/base/errors.js';
import { commandLine } from '../command-line.js';
import type { CommandContext } from '../context.js';
import { handledBy, WAIT_HELP } from './support/declare.js';
import { waitForRuns } from './support/wait-for-runs.js';

interface WaitOptions {
  id: string;
  sources: string[];
  wait?: boolean;
}

/** On the embedded store this also works the run, so that it cannot wait for ever on a run whose process has died. */
async function waitFor(context: CommandContext, { id, sources, wait }: WaitOptions): Promise<number> {
  const pending = await context.app.findRuns(id, sources, { wait });
  if (pending.runs.length === 0)
    throw new UsageError(`There is no run "${id}"; ${commandLine(context.flags, 'runs')} lists them.`);
  return waitForRuns(context, pending, wait);
}

export function declareWait(program: Command): void {
  program
    .command('wait')
    .description('wait for a run, and exit as `run` would have')
    .argument('<id>', 'as given to `run --id`, or printed by `run --detach`')
    .argument('[sources...]', 'by default, all that have a run of this id')
    .option('--wait', WAIT_HELP)
    .action(handledBy(waitFor));
}
