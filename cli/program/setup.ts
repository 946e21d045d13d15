import { type Command, Option } from 'commander';
import { runs, wholeNumber } from './declare.js';

export function addSetup(program: Command): void {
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
