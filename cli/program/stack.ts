import { type Command, Option } from 'commander';
import { filled, percent, runs } from './declare.js';

export function addStack(program: Command): void {
  program.commandsGroup('AWS:');
  program
    .command('deploy')
    .description('put the stack up, or bring it up to date')
    .option('-y, --yes', 'do not ask')
    .addOption(
      new Option('--canary <share>', 'give the new code only this share of the work, such as 10%').argParser(percent),
    )
    .addOption(new Option('--promote', 'give the canary all the work').conflicts(['canary', 'rollback']))
    .addOption(new Option('--rollback', 'remove the canary').conflicts('canary'))
    .option('--stack <name>', 'with --promote or --rollback: the stack, so that no config is read', filled)
    .setOptionValue('aws', true)
    .action(runs(() => import('../commands/deploy.js')));
  program
    .command('destroy')
    .description('take the stack down, keeping the bucket and the table')
    .option('-y, --yes', 'do not ask')
    .setOptionValue('aws', true)
    .action(runs(() => import('../commands/destroy.js')));
}
