import type { Command } from 'commander';
import { runs, wholeNumber } from './declare.js';

export function addUpkeep(program: Command): void {
  program.commandsGroup('Upkeep:');
  program
    .command('verify')
    .description('audit the shards against the index, the checksums and the keys')
    .argument('[sources...]', 'by default, all')
    .action(runs(() => import('../commands/verify.js')));
  program
    .command('recover')
    .description('rebuild a lost table from the shards and commit files')
    .argument('[sources...]', 'by default, all')
    .action(runs(() => import('../commands/recover.js')));
  program
    .command('replay')
    .description("extract again from the archive, by today's rules and with no request")
    .argument('<source>')
    .option('--rekey', 'accept a changed `key` or `ignore`')
    .option('--allow-erased', 'with --rekey, accept that erased records may return under new keys')
    .action(runs(() => import('../commands/replay.js')));
  program
    .command('compact')
    .description('merge small shards')
    .argument('<source>')
    .option('--rows <count>', 'the most rows in a merged shard (default: 100000)', wholeNumber(2))
    .action(runs(() => import('../commands/compact.js')));
  program
    .command('erase')
    .description("remove keys' rows for good")
    .argument('<source>')
    .argument('<keys...>', 'as `_weir.key` has them')
    .option('-y, --yes', 'do not ask')
    .action(runs(() => import('../commands/erase.js')));
}
