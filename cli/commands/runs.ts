import type { Command } from 'commander';
import { formatDuration, formatTime } from '../../shared/base/display.js';
import type { CommandContext } from '../context.js';
import { printListing } from '../print/listing.js';
import { handledBy } from './support/declare.js';
import { wholeNumber } from './support/flag-values.js';

function runs(context: CommandContext, { sources, limit }: { sources: string[]; limit?: number }): Promise<void> {
  return printListing(context, sources, {
    read: (source) => context.app.runs(source, { limit }),
    columns: {
      ID: (run) => run.id,
      KIND: (run) => run.kind,
      STATUS: (run) => (run.status === 'open' && run.paused ? 'paused' : run.status),
      START: (run) => formatTime(run.start),
      TOOK: (run) => formatDuration((run.status === 'open' ? Date.now() : Date.parse(run.end)) - Date.parse(run.start)),
      REQUESTS: (run) => run.requests,
      FAILED: (run) => (run.status === 'open' ? run.failed : run.failures),
      ROWS: (run) => (run.status === 'open' ? '-' : run.rows),
      WHY: (run) => (run.status === 'open' ? '' : run.reasons.join(' ')),
    },
    empty: 'There has been no run yet.',
  });
}

export function declareRuns(program: Command): void {
  program
    .command('runs')
    .description('list runs, newest first')
    .argument('[sources...]', 'by default, all')
    .option('--limit <count>', 'at most this many for each source', wholeNumber(1))
    .action(handledBy(runs));
}
