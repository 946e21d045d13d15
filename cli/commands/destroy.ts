import type { Command } from 'commander';
import type { CommandContext } from '../context.js';
import { handledBy } from './support/declare.js';

async function destroy({ out, app }: CommandContext, options: { yes?: boolean }): Promise<void> {
  const { destroyStack } = await import('../../infra/deploy/destroy.js');
  const { outline } = await app.project();
  const { stack, account, region, where, destroyed, kept } = await destroyStack(out, outline, options);
  const lines = [destroyed ? `Destroyed ${stack}.` : `There is no stack ${stack} in ${where}.`];
  if (kept)
    lines.push(`Kept the table ${kept.table} and the bucket ${kept.bucket}; \`weir deploy\` takes them up again.`);
  await out.result({ stack, account, region, destroyed, ...kept }, lines.join('\n'));
}

export function declareDestroy(program: Command): void {
  program
    .command('destroy')
    .description('take the stack down, keeping the bucket and the table')
    .option('-y, --yes', 'do not ask')
    .setOptionValue('aws', true)
    .action(handledBy(destroy));
}
