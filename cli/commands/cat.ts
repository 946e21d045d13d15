import type { Command } from 'commander';
import type { CommandContext } from '../context.js';
import { handledBy, LATEST_HELP } from './support/declare.js';

interface CatOptions {
  source: string;
  latest?: boolean;
}

async function cat(context: CommandContext, { source, latest }: CatOptions): Promise<void> {
  await context.app.storedSources([source]);
  let isEmpty = true;
  await context.app.lines(source, { latest }, (lines) => {
    isEmpty &&= lines.length === 0;
    return context.out.lines(lines);
  });
  if (isEmpty) context.out.note(`${source} has no ${latest ? 'live keys' : 'rows yet'}.`);
}

export function declareCat(program: Command): void {
  program
    .command('cat')
    .description("print a source's rows as JSON lines, oldest first")
    .argument('<source>')
    .option('--latest', LATEST_HELP)
    .action(handledBy(cat));
}
