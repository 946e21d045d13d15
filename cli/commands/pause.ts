import type { Command } from 'commander';
import { commandLine } from '../command-line.js';
import type { CommandContext } from '../context.js';
import { handledBy } from './support/declare.js';

async function pause(context: CommandContext, { source }: { source: string }): Promise<void> {
  await context.app.pause(source);
  await context.out.result(
    { source, paused: true },
    `${source}: paused until ${commandLine(context.flags, 'resume', source)}`,
  );
}

export function declarePause(program: Command): void {
  program
    .command('pause')
    .description('stop fetching for a source, losing nothing')
    .argument('<source>')
    .action(handledBy(pause));
}
