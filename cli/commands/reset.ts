import type { Command } from 'commander';
import { WeirError } from '../../shared/base/errors.js';
import type { CommandContext } from '../context.js';
import { handledBy } from './support/declare.js';

async function reset(context: CommandContext, { source, yes }: { source: string; yes?: boolean }): Promise<void> {
  const { flags, out, app } = context;
  const question = `Remove every row and all state of ${source} from ${flags.aws ? 'the deployed stack' : app.dir}?`;
  await app.reset(source, async () => {
    if (!yes && !(await out.confirm(question))) throw new WeirError('Nothing was removed.');
  });
  await out.result({ source, reset: true }, `${source}: reset; its next run starts over`);
}

export function declareReset(program: Command): void {
  program
    .command('reset')
    .description("forget a source's state and remove its output")
    .argument('<source>')
    .option('-y, --yes', 'do not ask')
    .action(handledBy(reset));
}
