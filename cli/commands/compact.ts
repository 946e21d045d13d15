import type { Command } from 'commander';
import { counted, formatCount } from '../../shared/base/display.js';
import type { CommandContext } from '../context.js';
import { handledBy } from './support/declare.js';
import { wholeNumber } from './support/flag-values.js';

async function compact(context: CommandContext, { source, rows }: { source: string; rows?: number }): Promise<void> {
  const done = await context.app.compact(source, { rows });
  const text =
    done.merged === 0 ? 'no shards to merge' : `merged ${counted(done.merged, 'shard')} into ${formatCount(done.into)}`;
  await context.out.result({ source, ...done }, `${source}: ${text}`);
}

export function declareCompact(program: Command): void {
  program
    .command('compact')
    .description('merge small shards')
    .argument('<source>')
    .option('--rows <count>', 'the most rows in a merged shard (default: 100000)', wholeNumber(2))
    .action(handledBy(compact));
}
