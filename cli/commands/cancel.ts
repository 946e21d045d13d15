import type { Command } from 'commander';
import type { CommandContext } from '../context.js';
import { createLog } from '../print/log.js';
import { handledBy } from './support/declare.js';

async function cancel(context: CommandContext, { source }: { source: string }): Promise<void> {
  const { id, leftUnsealed } = await context.app.cancel(source, { log: createLog(context), ownsProcess: true });
  if (leftUnsealed) context.out.note(`${source}: its rows are sealed when a process next works on it.`);
  await context.out.result(
    { source, cancelled: id ?? null },
    `${source}: ${id ? `run ${id} is cancelled` : 'no run is open'}`,
  );
}

export function declareCancel(program: Command): void {
  program
    .command('cancel')
    .description("end a source's open run, keeping its rows")
    .argument('<source>')
    .action(handledBy(cancel));
}
