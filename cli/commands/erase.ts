import { upkeepTurn } from '../../shared/engine/control/upkeep-turn.js';
import { readHead } from '../../shared/engine/rows/head.js';
import { WeirError } from '../../shared/errors.js';
import { counted } from '../../shared/format.js';
import { erase as eraseKeys } from '../../shared/output/upkeep/erase.js';
import { chooseStoredSources } from '../choose-sources.js';
import type { CommandContext } from '../context.js';

export default async function erase(
  context: CommandContext,
  { source, keys, yes }: { source: string; keys: string[]; yes?: boolean },
): Promise<void> {
  const { out } = context;
  await chooseStoredSources(context, [source]);
  const store = await context.existingStore();
  if (store === undefined) throw new WeirError(`Nothing was erased: ${context.dir} holds no store.`);
  // A script has said what it means by naming each key.
  const question = `Remove every row of ${counted(new Set(keys).size, 'key')} from ${source}, and never write one again?`;
  if (!yes && process.stdin.isTTY && !(await out.confirm(question))) throw new WeirError('Nothing was erased.');

  const { rows, responses, commit } = await upkeepTurn(store, source, async () =>
    eraseKeys(store, source, keys, (await readHead(store, source)).identity?.key),
  );
  for (const [key, count] of rows) {
    const found = count > 0 ? `erased ${counted(count, 'row')} of` : 'no row has the key';
    await out.result({ source, key, rows: count, commit }, `${source}: ${found} ${JSON.stringify(key)}`);
  }
  if ([...rows.values()].includes(0))
    out.note('  A key is written as `_weir.key` has it. One with no row is kept out from now on all the same.');
  if (responses > 0) out.note(`  ${counted(responses, 'response')} left the archive too.`);
}
