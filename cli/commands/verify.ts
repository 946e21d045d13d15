import { counted } from '../../shared/base/display.js';
import { verify as verifySource } from '../../shared/output/verify/verify.js';
import { chooseStoredSources } from '../choose-sources.js';
import type { CommandContext } from '../context.js';
import { EXIT } from '../exit-codes.js';

export default async function verify(context: CommandContext, options: { sources: string[] }): Promise<number> {
  const { out } = context;
  const sources = await chooseStoredSources(context, options.sources);
  const store = await context.existingStore();
  if (store === undefined) {
    out.note(`There is nothing to verify: ${context.dir} holds no store.`);
    return EXIT.complete;
  }
  await store.checkIntegrity?.();
  let code: number = EXIT.complete;
  for (const source of sources) {
    const verdict = await verifySource(store, source, (fault) =>
      out.result({ source, ...fault }, `${source}: ${fault.message}`),
    );
    const { ok, faults, commits, shards, rows, keys, unfinished } = verdict;
    const audited = [
      counted(commits, 'commit'),
      counted(shards, 'shard'),
      counted(rows, 'row'),
      counted(keys, 'live key'),
    ];
    await out.result(verdict, `${source}: ${ok ? 'whole' : counted(faults, 'fault')} (${audited.join(', ')})`);
    if (unfinished)
      out.note(
        `  Commit ${unfinished} is under way. If it was cut short, the next run or \`weir compact\` finishes it.`,
      );
    if (!ok) code = EXIT.error;
  }
  return code;
}
