import { upkeepTurn } from '../../shared/app/control/upkeep-turn.js';
import { counted, formatCount } from '../../shared/base/display.js';
import { type Compacted, compact as compactShards } from '../../shared/output/upkeep/compact.js';
import { chooseStoredSources } from '../choose-sources.js';
import type { CommandContext } from '../context.js';

export default async function compact(
  context: CommandContext,
  { source, rows }: { source: string; rows?: number },
): Promise<void> {
  await chooseStoredSources(context, [source]);
  const store = await context.existingStore();
  const done: Compacted = store
    ? await compactShards(store, source, { rows, turn: (work) => upkeepTurn(store, source, work) })
    : { merged: 0, into: 0, commits: [] };
  const text =
    done.merged === 0 ? 'no shards to merge' : `merged ${counted(done.merged, 'shard')} into ${formatCount(done.into)}`;
  await context.out.result({ source, ...done }, `${source}: ${text}`);
}
