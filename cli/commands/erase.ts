import type { Command } from 'commander';
import { counted } from '../../shared/base/display.js';
import { WeirError } from '../../shared/base/errors.js';
import type { CommandContext } from '../context.js';
import { handledBy } from './support/declare.js';
import { loadAfter } from './support/load-after.js';

async function erase(
  context: CommandContext,
  { source, keys, yes }: { source: string; keys: string[]; yes?: boolean },
): Promise<number> {
  const { out } = context;
  const question = `Remove every row of ${counted(new Set(keys).size, 'key')} from ${source}, and never write one again?`;
  const { rows, formerRows, movedTo, responses, files, commit } = await context.app.erase(source, keys, async () => {
    // With no terminal there is no question: a script has said what it means by naming each key.
    if (!yes && process.stdin.isTTY && !(await out.confirm(question))) throw new WeirError('Nothing was erased.');
  });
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
  if (files > 0) out.note(`  ${counted(files, 'stored file')} that no other row names went too.`);
  return loadAfter(context, source);
}

export function declareErase(program: Command): void {
  program
    .command('erase')
    .description("remove keys' rows for good")
    .argument('<source>')
    .argument('<keys...>', 'as `_weir.key` has them')
    .option('-y, --yes', 'do not ask')
    .action(handledBy(erase));
}
