import { type Command, Option } from 'commander';
import { filled, runs } from './declare.js';
import { address } from './watching.js';

const WAIT_HELP = 'also wait for the tasks in a delay tier';

export function addWork(program: Command): void {
  program.commandsGroup('Work:');
  program
    .command('run')
    .description('join the open run, or start one, and work until only delay tiers remain')
    .argument('[sources...]', 'by default, all')
    .option('--wait', WAIT_HELP)
    .addOption(new Option('--full', 'read everything again, with no cursor or validator').conflicts(['from', 'to']))
    .option('--from <start>', 'backfill from this time or id, and leave the cursor alone', filled)
    .option('--to <end>', 'backfill up to this time or id', filled)
    .option('--rekey', 'accept a changed `key` or `ignore`')
    .option('--allow-erased', 'with --rekey, accept that erased records may return under new keys')
    .addOption(
      new Option('--accept', "take this walk's size, start pages, sitemaps and repeated texts as normal").conflicts([
        'from',
        'to',
      ]),
    )
    .option('--allow-deletes', 'as --accept, and delete more keys than `deletes.max` allows')
    .option('--id <id>', 'name the run; the same id never starts a second one', filled)
    .option('--detach', 'start the run, print its id and return')
    .action(runs(() => import('../commands/run.js')));
  program
    .command('wait')
    .description('wait for a run, and exit as `run` would have')
    .argument('<id>', 'as given to `run --id`, or printed by `run --detach`')
    .argument('[sources...]', 'by default, all that have a run of this id')
    .option('--wait', WAIT_HELP)
    .action(runs(() => import('../commands/wait.js')));
  program
    .command('serve')
    .description('run the schedules and the delay tiers on this machine')
    .argument('[sources...]', 'by default, all')
    .option('--metrics <[host:]port>', 'serve Prometheus metrics, by default on 127.0.0.1', address)
    .action(runs(() => import('../commands/serve.js')));
  program
    .command('add')
    .description('add URLs to a site')
    .argument('<source>')
    .argument('[urls...]', 'URLs, or - to read them from standard input')
    .option('--file <path>', 'a URL on each line, or CSV with a `url` column', filled)
    .addOption(new Option('--priority <priority>', "by default, the source's").choices(['high', 'normal', 'low']))
    .action(runs(() => import('../commands/add.js')));
  program
    .command('retry')
    .description('work the waiting and failed tasks again, now')
    .argument('[sources...]', 'by default, all')
    .option('--wait', WAIT_HELP)
    .action(runs(() => import('../commands/retry.js')));
}
