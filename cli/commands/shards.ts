import type { Command } from 'commander';
import { formatBytes } from '../../shared/base/display.js';
import type { CommandContext } from '../context.js';
import { printListing } from '../print/listing.js';
import { handledBy } from './support/declare.js';

function shards(context: CommandContext, { sources }: { sources: string[] }): Promise<void> {
  return printListing(context, sources, {
    read: context.app.shards,
    columns: {
      COMMIT: (shard) => shard.commit,
      ROWS: (shard) => shard.rows,
      SIZE: (shard) => formatBytes(shard.bytes),
      SEQ: (shard) => `${shard.firstSeq}-${shard.lastSeq}`,
      PATH: (shard) => shard.path,
    },
    empty: 'No shard has been sealed yet.',
  });
}

export function declareShards(program: Command): void {
  program
    .command('shards')
    .description('list the sealed shards')
    .argument('[sources...]', 'by default, all')
    .action(handledBy(shards));
}
