// Every command and flag. A command's code is imported only when it runs, so that `weir --help` loads next to nothing.
import { Command, Option } from 'commander';
import { VERSION } from '../../shared/version.js';
import { addCost } from './cost.js';
import { filled, percent, runs, wholeNumber } from './declare.js';
import { addUpkeep } from './upkeep.js';
import { address, addWatching } from './watching.js';

const LATEST_HELP = "only each live key's newest row";
const WAIT_HELP = 'also wait for the tasks in a delay tier';

function addSetup(program: Command): void {
  program.commandsGroup('Start:');
  program
    .command('init')
    .description('write a starter config')
    .addOption(
      new Option('--format <format>', "the config's format").choices(['yaml', 'ts', 'js', 'json']).default('yaml'),
    )
    .action(runs(() => import('../commands/init.js')));
  program
    .command('check')
    .description('check the config and its secrets, and print its next run times')
    .action(runs(() => import('../commands/check.js')));
  program
    .command('preview')
    .description('fetch one page, and show its records, its links and why a field is empty; store nothing')
    .argument('<source>')
    .argument('[url]', "by default, the source's first request")
    .option('--diff', "compare today's rules with the stored rows")
    .addOption(
      new Option('--sample <pages>', 'compare this many pages (default: 10)')
        .argParser(wholeNumber(1))
        .implies({ diff: true }),
    )
    .action(runs(() => import('../commands/preview.js')));
  program
    .command('crawl')
    .description('crawl a site with no config, as the source "crawl"')
    .argument('<url>', 'where to start')
    .option('--rate <rate>', 'requests to the host, such as 5/s, 30/m or unlimited (default: 2/s)')
    .option('--max-pages <count>', 'stop after this many pages', wholeNumber(1))
    .option('--depth <links>', 'go no further than this many links from the start', wholeNumber(0))
    .action(runs(() => import('../commands/crawl.js')));
}

function addWork(program: Command): void {
  program.commandsGroup('Work:');
  program
    .command('run')
    .description('join the open run, or start one, and work until only delay tiers remain')
    .argument('[sources...]', 'by default, all')
    .option('--wait', WAIT_HELP)
    .addOption(new Option('--full', 'ignore the cursor').conflicts(['from', 'to']))
    .option('--from <start>', 'backfill from this time or id, and leave the cursor alone', filled)
    .option('--to <end>', 'backfill up to this time or id', filled)
    .option('--rekey', 'accept a changed `key` or `ignore`')
    .option('--allow-deletes', 'delete more keys than `deletes.max` allows')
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

function addControls(program: Command): void {
  program.commandsGroup('Control:');
  program
    .command('pause')
    .description('stop fetching for a source, losing nothing')
    .argument('<source>')
    .action(runs(() => import('../commands/pause.js')));
  program
    .command('resume')
    .description('go on with a paused source')
    .argument('<source>')
    .action(runs(() => import('../commands/resume.js')));
  program
    .command('cancel')
    .description("end a source's open run, keeping its rows")
    .argument('<source>')
    .action(runs(() => import('../commands/cancel.js')));
  program
    .command('reset')
    .description("forget a source's state and remove its output")
    .argument('<source>')
    .option('-y, --yes', 'do not ask')
    .action(runs(() => import('../commands/reset.js')));
}

function addCursor(program: Command): void {
  const part = (name: 'show' | 'set' | 'history' | 'rebuild') =>
    runs(async () => ({ default: (await import('../commands/cursor.js'))[name] }));
  const cursor = program.command('cursor').description("see, set, restore or rebuild a source's cursor");
  cursor
    .command('show')
    .description('print the cursor')
    .argument('[sources...]', 'by default, all')
    .action(part('show'));
  cursor
    .command('set')
    .description('say where the next incremental run starts')
    .argument('<source>')
    .argument('[value]', 'a time, an id or a token, or the JSON that `show` prints')
    .option('--run <id>', 'restore the cursor that this run left', filled)
    .option('--clear', 'forget the cursor, so that the next run is full')
    .action(part('set'));
  cursor
    .command('history')
    .description('list the cursors of the last seven days')
    .argument('[sources...]', 'by default, all')
    .action(part('history'));
  cursor
    .command('rebuild')
    .description('derive the cursor from the shards')
    .argument('<source>')
    .action(part('rebuild'));
}

function addReading(program: Command): void {
  program.commandsGroup('Read:');
  program
    .command('cat')
    .description("print a source's rows as JSON lines, oldest first")
    .argument('<source>')
    .option('--latest', LATEST_HELP)
    .action(runs(() => import('../commands/cat.js')));
  program
    .command('export')
    .description("write a source's rows to a CSV, Parquet or SQLite file")
    .argument('<source>')
    .requiredOption('--out <path>', 'the file to write, or to replace', filled)
    .addOption(
      new Option('--format <format>', "by default, from the file's name").choices(['csv', 'parquet', 'sqlite']),
    )
    .option('--latest', LATEST_HELP)
    .action(runs(() => import('../commands/export.js')));
  program
    .command('runs')
    .description('list runs, newest first')
    .argument('[sources...]', 'by default, all')
    .option('--limit <count>', 'at most this many for each source', wholeNumber(1))
    .action(runs(() => import('../commands/runs.js')));
  program
    .command('failed')
    .description('list the waiting and failed tasks')
    .argument('[sources...]', 'by default, all')
    .action(runs(() => import('../commands/failed.js')));
  program
    .command('shards')
    .description('list the sealed shards')
    .argument('[sources...]', 'by default, all')
    .action(runs(() => import('../commands/shards.js')));
}

function addStack(program: Command): void {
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

export function createProgram(): Command {
  const program = new Command('weir')
    .description('Ingest sites and APIs without losing or repeating a record.')
    .version(VERSION)
    .option('--config <path>', 'the config file (default: weir.config.* in this folder)', filled)
    .option('--dir <path>', 'the folder for state and output (default: .weir)', filled)
    .addOption(new Option('--aws', 'work on the deployed stack').conflicts('dir'))
    .option('--json', 'print one JSON object a line')
    .configureHelp({
      showGlobalOptions: true,
      subcommandTerm: (command) => `${command.name()} ${command.usage().replace('[options]', '').trim()}`,
    })
    .configureOutput({ outputError: (text, write) => write(text.replace(/^error:/, 'weir:')) })
    .exitOverride();
  for (const add of [addSetup, addWork, addControls, addCursor, addWatching, addReading, addUpkeep, addStack, addCost])
    add(program);
  return program.commandsGroup('Help:').helpCommand(true);
}
