import type { Command } from 'commander';
import { counted } from '../../shared/base/display.js';
import type { CommandContext } from '../context.js';
import { EXIT } from '../exit-codes.js';
import { handledBy } from './support/declare.js';

async function verify(context: CommandContext, options: { sources: string[] }): Promise<number> {
  const { out } = context;
  const verdicts = await context.app.verify(options.sources, {
    onFault: (source, fault) => out.result({ source, ...fault }, `${source}: ${fault.message}`),
    async onVerdict(source, verdict) {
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
    },
  });
  if (verdicts === undefined) out.note(`There is nothing to verify: ${context.app.dir} holds no store.`);
  return verdicts?.some(({ ok }) => !ok) ? EXIT.error : EXIT.complete;
}

export function declareVerify(program: Command): void {
  program
    .command('verify')
    .description('audit the shards against the index, the checksums and the keys')
    .argument('[sources...]', 'by default, all')
    .action(handledBy(verify));
}
