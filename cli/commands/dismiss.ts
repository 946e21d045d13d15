import type { Command } from 'commander';
import { counted } from '../../shared/base/display.js';
import { UsageError } from '../../shared/base/errors.js';
import { commandLine } from '../command-line.js';
import type { CommandContext } from '../context.js';
import { handledBy } from './support/declare.js';
import { filled } from './support/flag-values.js';

interface DismissOptions {
  source: string;
  urls: string[];
  cause?: string;
}

async function dismiss({ app, flags, out }: CommandContext, { source, urls, cause }: DismissOptions): Promise<void> {
  const { dismissed, unmatched } = await app.dismiss(source, { urls: urls.length > 0 ? urls : undefined, cause });
  await out.result({ source, dismissed }, `${source}: dismissed ${counted(dismissed, 'task')}`);
  if (unmatched.length === 0) return;
  // A URL may hold a credential, so it is named by its place.
  const places = unmatched.map((url) => urls.indexOf(url) + 1).join(', ');
  throw new UsageError(
    `No failed or waiting task${cause ? ' of that cause' : ''} has URL ${places} of those given; ${commandLine(flags, 'failed', source)} lists them.`,
  );
}

export function declareDismiss(program: Command): void {
  program
    .command('dismiss')
    .description('forget failed and waiting tasks')
    .argument('<source>')
    .argument('[urls...]', 'as `failed` lists them; by default, all')
    .option('--cause <error>', 'only those with an error like this, such as "HTTP 403"', filled)
    .action(handledBy(dismiss));
}
