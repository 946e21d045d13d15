import type { Command } from 'commander';
import type { CommandContext } from '../context.js';
import { handledBy } from './support/declare.js';

async function resume(context: CommandContext, { source }: { source: string }): Promise<void> {
  await context.app.resume(source);
  await context.out.result({ source, paused: false }, `${source}: resumed`);
}

export function declareResume(program: Command): void {
  program.command('resume').description('go on with a paused source').argument('<source>').action(handledBy(resume));
}
