import type { Command } from 'commander';
import { commandLine } from '../command-line.js';
import type { CommandContext } from '../context.js';
import { EXIT } from '../exit-codes.js';
import { statusLines, verdictLine } from '../print/status-text.js';
import { handledBy } from './support/declare.js';

async function status(
  context: CommandContext,
  { sources, check }: { sources: string[]; check?: boolean },
): Promise<number> {
  const { flags, out, app } = context;
  const statuses = await app.status(await app.storedSources(sources), (...words) => commandLine(flags, ...words));
  if (flags.json) await out.lines(statuses.map((each) => JSON.stringify(each)));
  else {
    // The unhealthy come last, where a terminal leaves them in sight.
    const blocks = statuses.toSorted((a, b) => Number(b.healthy) - Number(a.healthy)).map(statusLines);
    await out.lines(
      [...blocks, ...(statuses.length > 1 ? [[verdictLine(statuses)]] : [])]
        .flatMap((block) => ['', ...block])
        .slice(1),
    );
  }
  return check && statuses.some(({ healthy }) => !healthy) ? EXIT.partial : EXIT.complete;
}

export function declareStatus(program: Command): void {
  program
    .command('status')
    .description('say whether each source is fresh and whole, and what to do if not')
    .argument('[sources...]', 'by default, all')
    .option('--check', 'exit 3 if a source is unhealthy')
    .action(handledBy(status));
}
