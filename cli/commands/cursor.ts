import { type CursorMove, cursorHistory, setCursor } from '../../shared/engine/control/cursors.js';
import { readHead } from '../../shared/engine/rows/head.js';
import { messageOf, UsageError } from '../../shared/errors.js';
import { formatTime } from '../../shared/format.js';
import { readRows } from '../../shared/output/read-rows.js';
import type { Store } from '../../shared/ports/store.js';
import { createSource } from '../../shared/sources/create-source.js';
import type { CursorTools } from '../../shared/sources/source.js';
import { chooseSources, chooseStoredSources } from '../choose-sources.js';
import type { CommandContext } from '../context.js';
import { printListing } from '../print/listing.js';

async function cursorTools(context: CommandContext, source: string): Promise<CursorTools> {
  const project = await context.project({ needsSecrets: true });
  chooseSources(project.outline, [source]);
  const config = (await project.resolve([source])).sources[source];
  const tools = config && (await createSource(config)).cursors;
  if (!tools)
    throw new UsageError(`${source} has no cursor that can be set: it needs \`incremental\`, or to be of type ids.`);
  return tools;
}

async function move(context: CommandContext, source: string, cursor: unknown, by: string): Promise<void> {
  await setCursor(await context.store(), source, cursor, by);
  const text = cursor === undefined ? 'no cursor; the next run is full' : `the cursor is now ${JSON.stringify(cursor)}`;
  await context.out.result({ source, cursor: cursor ?? null }, `${source}: ${text}`);
}

async function cursorAfter(store: Store, source: string, run: string): Promise<unknown> {
  for await (const { by, cursor } of cursorHistory(store, source)) if (by === run) return cursor;
  throw new UsageError(
    `No run ${run} has moved the cursor of ${source} in the last seven days; see \`weir cursor history\`.`,
  );
}

export function show(context: CommandContext, { sources }: { sources: string[] }): Promise<void> {
  return printListing(context, sources, {
    async *read(store, source) {
      const { cursor } = await readHead(store, source);
      if (cursor !== undefined) yield { cursor };
    },
    columns: { CURSOR: ({ cursor }) => JSON.stringify(cursor) },
    empty: 'No cursor is stored, so the next run is full.',
  });
}

export function history(context: CommandContext, { sources }: { sources: string[] }): Promise<void> {
  return printListing<Omit<CursorMove, 'at'> & { at: string }>(context, sources, {
    async *read(store, source) {
      for await (const entry of cursorHistory(store, source)) yield { ...entry, at: new Date(entry.at).toISOString() };
    },
    columns: { AT: ({ at }) => formatTime(at), BY: ({ by }) => by, CURSOR: ({ cursor }) => JSON.stringify(cursor) },
    empty: 'No cursor has moved in the last seven days.',
  });
}

export async function set(
  context: CommandContext,
  { source, value, run, clear }: { source: string; value?: string; run?: string; clear?: boolean },
): Promise<void> {
  if ([value, run, clear].filter((given) => given !== undefined).length !== 1) {
    throw new UsageError('Give one of a value, --run <id> and --clear.');
  }
  if (value === undefined) {
    await chooseStoredSources(context, [source]);
    return move(context, source, run && (await cursorAfter(await context.store(), source, run)), 'set');
  }
  const tools = await cursorTools(context, source);
  let cursor: unknown;
  try {
    cursor = tools.parse(value);
  } catch (error) {
    throw new UsageError(`The cursor of ${source} cannot be set to that: ${messageOf(error)}`);
  }
  return move(context, source, cursor, 'set');
}

export async function rebuild(context: CommandContext, { source }: { source: string }): Promise<void> {
  const tools = await cursorTools(context, source);
  const store = await context.store();
  return move(context, source, await tools.rebuild(readRows(store, source), store.clock.now()), 'rebuild');
}
