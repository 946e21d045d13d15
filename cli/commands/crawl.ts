import type { Command } from 'commander';
import type { CrawlOptions } from '../../shared/app/runs/crawl.js';
import { UsageError } from '../../shared/base/errors.js';
import { commandLine } from '../command-line.js';
import { type CommandContext, refuseAws } from '../context.js';
import { handledBy } from './support/declare.js';
import { wholeNumber } from './support/flag-values.js';
import { waitForRuns } from './support/wait-for-runs.js';

async function crawl(context: CommandContext, options: CrawlOptions): Promise<number> {
  const { flags, out, app } = context;
  refuseAws(context, 'a stack runs only the sources that it was deployed with.');
  if (flags.config) throw new UsageError('crawl takes no config; `weir run` runs the sources of one.');
  const started = await app.crawl(options, { hasOwnDir: flags.dir !== undefined });
  if (started.cancelled) out.note(`The unfinished crawl of ${started.cancelled} is cancelled; its rows are kept.`);
  const code = await waitForRuns(context, started);
  out.note(`Read the pages with ${commandLine(flags, 'cat', started.source)}.`);
  return code;
}

export function declareCrawl(program: Command): void {
  program
    .command('crawl')
    .description('crawl a site with no config, as the source "crawl"')
    .argument('<url>', 'where to start')
    .option('--rate <rate>', 'requests to the host, such as 5/s, 30/m or unlimited (default: 2/s)')
    .option('--max-pages <count>', 'stop after this many pages', wholeNumber(1))
    .option('--depth <links>', 'go no further than this many links from the start', wholeNumber(0))
    .option('--render', 'read each page in a browser, after its scripts have run')
    .option('--documents', 'read linked PDF and DOCX files too')
    .action(handledBy(crawl));
}
