import { type Command, Option } from 'commander';
import type { CommandContext } from '../context.js';
import { handledBy, LATEST_HELP } from './support/declare.js';
import { wholeNumber } from './support/flag-values.js';

interface CatOptions {
  source: string;
  latest?: boolean;
  fromCommit?: number;
}

async function cat(context: CommandContext, { source, latest, fromCommit }: CatOptions): Promise<void> {
  await context.app.storedSources([source]);
  let isEmpty = true;
  await context.app.lines(source, { latest, fromCommit }, (lines) => {
    isEmpty &&= lines.length === 0;
    return context.out.lines(lines);
  });
  const rows = fromCommit === undefined ? 'rows yet' : `rows from commit ${fromCommit} on`;
  if (isEmpty) context.out.note(`${source} has no ${latest ? 'live keys' : rows}.`);
}

export function declareCat(program: Command): void {
  program
    .command('cat')
    .description("print a source's rows as JSON lines, oldest first")
    .argument('<source>')
    .option('--latest', LATEST_HELP)
    .addOption(
      new Option('--from-commit <number>', 'only the rows of this commit and later ones')
        .argParser(wholeNumber(1))
        .conflicts('latest'),
    )
    .action(handledBy(cat));
}
