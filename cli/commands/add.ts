import { type Command, Option } from 'commander';
import type { AddOptions } from '../../shared/app/add/add.js';
import { counted } from '../../shared/base/display.js';
import type { CommandContext } from '../context.js';
import { handledBy } from './support/declare.js';
import { filled } from './support/flag-values.js';

async function add({ app, out }: CommandContext, options: AddOptions): Promise<void> {
  const [{ source }, { added, noun }] = [options, await app.add(options)];
  await out.result({ source, added }, `${source}: added ${counted(added, noun)}`);
}

export function declareAdd(program: Command): void {
  program
    .command('add')
    .description('add URLs to a site, or ids to an `ids` source')
    .argument('<source>')
    .argument('[urls...]', 'URLs or ids, or - to read them from standard input')
    .option('--file <path>', 'one on each line, or CSV with a `url` or `id` column', filled)
    .addOption(new Option('--priority <priority>', "by default, the source's").choices(['high', 'normal', 'low']))
    .action(handledBy(add));
}
