// The commands and flags with which to see how things stand.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { LOG_LEVELS } from '../../shared/base/log.js';
import { runs } from './declare.js';

function port(text: string): number {
  if (!/^\d{1,5}$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError('Expected a port, up to 65535.');
  return Number(text);
}

export interface Address {
  host?: string | undefined;
  port: number;
}

export function address(text: string): Address {
  const [, bracketed, plain, rest = text] = /^(?:\[(.+)\]|([^:]+)):(.*)$/.exec(text) ?? [];
  return { host: bracketed ?? plain, port: port(rest) };
}

export function addWatching(program: Command): void {
  program
    .addOption(
      new Option('--log-level <level>', 'what to log (default: warn)').choices(LOG_LEVELS).env('WEIR_LOG_LEVEL'),
    )
    .addOption(
      new Option('--log-format <format>', 'of standard error').choices(['text', 'json']).env('WEIR_LOG_FORMAT'),
    );
  program.commandsGroup('See:');
  program
    .command('status')
    .description('say whether each source is fresh and whole, and what to do if not')
    .argument('[sources...]', 'by default, all')
    .option('--check', 'exit 3 if a source is unhealthy')
    .action(runs(() => import('../commands/status.js')));
  program
    .command('ui')
    .description('show status, runs, failures and rows in a browser')
    .argument('[sources...]', 'by default, all')
    .option('--port <port>', 'on 127.0.0.1 (default: 9347, or a free one)', port)
    .action(runs(() => import('../commands/ui.js')));
  program
    .command('fields')
    .description('list how often each field is filled')
    .argument('[sources...]', 'by default, all')
    .option('--accept', 'take the fields that have turned mostly null as normal')
    .action(runs(() => import('../commands/fields.js')));
}
