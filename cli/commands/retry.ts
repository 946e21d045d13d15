import type { Command } from 'commander';
import type { CommandContext } from '../context.js';
import { EXIT } from '../exit-codes.js';
import { handledBy, WAIT_HELP } from './support/declare.js';
import { waitForRuns } from './support/wait-for-runs.js';

async function retry(context: CommandContext, options: { sources: string[]; wait?: boolean }): Promise<number> {
  const pending = await context.app.retry(options.sources);
  if (pending.runs.length > 0) return waitForRuns(context, pending, options.wait);
  context.out.note('No task is waiting or failed.');
  return EXIT.complete;
}

export function declareRetry(program: Command): void {
  program
    .command('retry')
    .description('work the waiting and failed tasks again, now')
    .argument('[sources...]', 'by default, all')
    .option('--wait', WAIT_HELP)
    .action(handledBy(retry));
}
