import type { Command } from 'commander';
import { formatTime } from '../../shared/base/display.js';
import { UsageError } from '../../shared/base/errors.js';
import type { CommandContext } from '../context.js';
import { printListing } from '../print/listing.js';
import { handledBy } from './support/declare.js';
import { filled } from './support/flag-values.js';

function printMoved({ out }: CommandContext, source: string, cursor: unknown): Promise<void> {
  const text = cursor === undefined ? 'no cursor; the next run is full' : `the cursor is now ${JSON.stringify(cursor)}`;
  return out.result({ source, cursor: cursor ?? null }, `${source}: ${text}`);
}

function show(context: CommandContext, { sources }: { sources: string[] }): Promise<void> {
  return printListing(context, sources, {
    read: context.app.cursor,
    columns: { CURSOR: ({ cursor }) => JSON.stringify(cursor) },
    empty: 'No cursor is stored, so the next run is full.',
  });
}

function history(context: CommandContext, { sources }: { sources: string[] }): Promise<void> {
  return printListing(context, sources, {
    read: context.app.cursorHistory,
    columns: { AT: ({ at }) => formatTime(at), BY: ({ by }) => by, CURSOR: ({ cursor }) => JSON.stringify(cursor) },
    empty: 'No cursor has moved in the last seven days.',
  });
}

async function set(
  context: CommandContext,
  { source, value, run, clear }: { source: string; value?: string; run?: string; clear?: boolean },
): Promise<void> {
  const { app } = context;
  if ([value, run, clear].filter((given) => given !== undefined).length !== 1) {
    throw new UsageError('Give one of a value, --run <id> and --clear.');
  }
  if (value !== undefined) return printMoved(context, source, await app.setCursor(source, value));
  return printMoved(context, source, await (run ? app.restoreCursor(source, run) : app.clearCursor(source)));
}

async function rebuild(context: CommandContext, { source }: { source: string }): Promise<void> {
  return printMoved(context, source, await context.app.rebuildCursor(source));
}

export function declareCursor(program: Command): void {
  const cursor = program.command('cursor').description("see, set, restore or rebuild a source's cursor");
  cursor
    .command('show')
    .description('print the cursor')
    .argument('[sources...]', 'by default, all')
    .action(handledBy(show));
  cursor
    .command('set')
    .description('say where the next incremental run starts')
    .argument('<source>')
    .argument('[value]', 'a time, an id or a token, or the JSON that `show` prints')
    .option('--run <id>', 'restore the cursor that this run left', filled)
    .option('--clear', 'forget the cursor, so that the next run is full')
    .action(handledBy(set));
  cursor
    .command('history')
    .description('list the cursors of the last seven days')
    .argument('[sources...]', 'by default, all')
    .action(handledBy(history));
  cursor
    .command('rebuild')
    .description('derive the cursor from the shards')
    .argument('<source>')
    .action(handledBy(rebuild));
}
