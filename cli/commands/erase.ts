import { eraseKeys } from '../../shared/app/control/erase.js';
import { counted } from '../../shared/base/display.js';
import { WeirError } from '../../shared/base/errors.js';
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

  const { rows, formerRows, movedTo, responses, commit } = await eraseKeys(store, source, keys);
  for (const [key, count] of rows) {
    const found = count > 0 ? `erased ${counted(count, 'row')} of` : 'no row has the key';
    await out.result(
      { source, key, rows: count, commit, movedTo: movedTo.get(key) },
      `${source}: ${found} ${JSON.stringify(key)}`,
    );
  }
  if ([...rows.values()].includes(0))
    out.note('  A key is written as `_weir.key` has it. One with no row is kept out from now on all the same.');
  for (const [key, present] of movedTo) {
    const [old, now] = [JSON.stringify(key), JSON.stringify(present)];
    out.note(`  The record that had the key ${old} before a --rekey is still stored as ${now}. Erase that key too.`);
  }
  if (formerRows > 0) out.note(`  ${counted(formerRows, 'row')} under keys from before a --rekey went too.`);
  if (responses > 0) out.note(`  ${counted(responses, 'response')} left the archive too.`);
}
