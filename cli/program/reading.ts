import { type Command, Option } from 'commander';
import { filled, runs, wholeNumber } from './declare.js';

const LATEST_HELP = "only each live key's newest row";

export function addReading(program: Command): void {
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
    .requiredOption('--out <path>', 'the file to write or replace; an SQLite file keeps its other tables', filled)
    .addOption(
      new Option('--format <format>', "by default, from the file's name").choices(['csv', 'parquet', 'sqlite']),
    )
    .option('--latest', LATEST_HELP)
    .option('--raw', "in CSV, put no ' before text that a spreadsheet would run")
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
