import type { Command } from 'commander';
import { formatTime } from '../../shared/base/display.js';
import type { CommandContext } from '../context.js';
import { printListing } from '../print/listing.js';
import { handledBy } from './support/declare.js';

function failed(context: CommandContext, { sources }: { sources: string[] }): Promise<void> {
  return printListing(context, sources, {
    read: context.app.failed,
    columns: {
      STATE: (task) => (task.due ? `${task.state} until ${formatTime(task.due)}` : task.state),
      ATTEMPTS: (task) => task.attempts,
      URL: (task) => task.url,
      ERROR: (task) => task.error,
    },
    empty: 'No task is waiting or failed.',
  });
}

export function declareFailed(program: Command): void {
  program
    .command('failed')
    .description('list the waiting and failed tasks')
    .argument('[sources...]', 'by default, all')
    .action(handledBy(failed));
}
