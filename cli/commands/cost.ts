import { type Command, Option } from 'commander';
import type { CostOptions } from '../../shared/app/estimate/bills.js';
import type { CommandContext } from '../context.js';
import { printBill } from '../print/bill.js';
import { handledBy } from './support/declare.js';
import { filled, wholeNumber } from './support/flag-values.js';

const WORKLOAD = ['pages', 'rows', 'rendered', 'rate', 'latency', 'links', 'concurrency'];

async function cost({ app, out }: CommandContext, options: CostOptions): Promise<void> {
  const bills = await app.estimate(options);
  if (bills.length === 0) out.note('There has been no run yet. To price one, give --pages or --rows.');
  for (const bill of bills) await printBill(out, bill);
}

export function declareCost(program: Command): void {
  program
    .command('cost')
    .description('price a past run or a planned workload, line by line')
    .argument('[sources...]', 'by default, all')
    .addOption(
      new Option('--run <id>', 'by default, the latest').argParser(filled).conflicts([...WORKLOAD, 'memory', 'idle']),
    )
    .option('--pages <count>', 'plan a crawl of this many pages', wholeNumber(1))
    .option('--rows <count>', 'its rows (default: one a page); with no --pages, plan an API', wholeNumber(0))
    .option('--rendered <count>', 'how many of the pages need the browser (default: none)', wholeNumber(0))
    .option('--rate <rate>', 'of the one host, such as 2/s (default: unlimited)')
    .option('--latency <duration>', "the origin's (default: 100ms)")
    .option('--links <count>', 'on each page, to pages found before, menus aside (default: 8)', wholeNumber(0))
    .option('--concurrency <count>', 'requests that a fetcher has open (default: 8)', wholeNumber(1))
    .option('--memory <megabytes>', "the fetcher's (default: 512)", wholeNumber(128))
    .addOption(
      new Option('--idle [sources]', 'price a month with no run, of a stack with this many sources (default: 1)')
        .argParser(wholeNumber(1))
        .conflicts(WORKLOAD),
    )
    .action(handledBy(cost));
}
