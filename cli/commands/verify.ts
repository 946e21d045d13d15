import type { Command } from 'commander';
import type { TableVerdict } from '../../shared/app/control/upkeep.js';
import { counted } from '../../shared/base/display.js';
import { oneLine } from '../../shared/base/terminal-text.js';
import { commandLine } from '../command-line.js';
import type { CommandContext } from '../context.js';
import { EXIT } from '../exit-codes.js';
import { handledBy } from './support/declare.js';

async function reportTables({ out, flags }: CommandContext, verdict: TableVerdict): Promise<void> {
  const { source, destination, status, commit, rows, rowsBehind, messages } = verdict;
  const held = `${counted(rows, 'row')}, up to commit ${commit}`;
  const outcomes = { same: `matches the shards (${held})`, differs: `differs (${held})`, unchecked: 'not checked' };
  const lines = [`${source} -> ${destination}: ${outcomes[status]}`, ...messages.map((text) => `  ${oneLine(text)}`)];
  await out.result({ ...verdict, ok: status === 'same' }, lines.join('\n'));
  if (rowsBehind > 0) out.note(`  It has yet to load ${counted(rowsBehind, 'row')}.`);
  if (status === 'differs')
    out.note(`  Replace its rows with ${commandLine(flags, 'load', destination, '--reload', '--source', source)}.`);
}

async function verify(context: CommandContext, options: { sources: string[]; tables: boolean }): Promise<number> {
  const { out } = context;
  const tables = new Set<TableVerdict['status']>();
  function onTables(verdict: TableVerdict): Promise<void> {
    tables.add(verdict.status);
    return reportTables(context, verdict);
  }
  const verdicts = await context.app.verify(options.sources, {
    onTables: options.tables ? onTables : undefined,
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
  if (verdicts?.some(({ ok }) => !ok) || tables.has('differs')) return EXIT.error;
  return tables.has('unchecked') ? EXIT.partial : EXIT.complete;
}

export function declareVerify(program: Command): void {
  program
    .command('verify')
    .description('audit the shards against the index, the checksums, the keys and the destinations')
    .argument('[sources...]', 'by default, all')
    .option('--no-tables', "leave out the destinations' tables")
    .action(handledBy(verify));
}
