import type { Command } from 'commander';
import { formatShare } from '../../shared/base/display.js';
import { UsageError } from '../../shared/base/errors.js';
import type { CommandContext } from '../context.js';
import { printListing } from '../print/listing.js';
import { handledBy } from './support/declare.js';

async function fields(
  context: CommandContext,
  { sources, accept }: { sources: string[]; accept?: boolean },
): Promise<void> {
  if (accept) {
    if (sources.length === 0) throw new UsageError('Name the source whose emptied fields you accept.');
    await context.app.acceptFields(sources);
  }
  return printListing(context, sources, {
    read: context.app.fields,
    columns: {
      FIELD: ({ field }) => field,
      FILLED: ({ fill }) => formatShare(fill),
      USUALLY: ({ usualFill }) => formatShare(usualFill),
      'EMPTIED SINCE': ({ emptiedSinceRun }) => emptiedSinceRun ?? '',
    },
    empty: 'No run has given records yet.',
  });
}

export function declareFields(program: Command): void {
  program
    .command('fields')
    .description('list how often each field is filled')
    .argument('[sources...]', 'by default, all')
    .option('--accept', 'take the fields that have turned mostly null as normal')
    .action(handledBy(fields));
}
