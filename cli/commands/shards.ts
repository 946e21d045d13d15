import { formatBytes } from '../../shared/base/display.js';
import { listShards } from '../../shared/output/shard-index.js';
import type { CommandContext } from '../context.js';
import { printListing } from '../print/listing.js';

export default function shards(context: CommandContext, { sources }: { sources: string[] }): Promise<void> {
  return printListing(context, sources, {
    read: listShards,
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
