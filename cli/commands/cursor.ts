import { formatTime } from '../../shared/base/display.js';
import { messageOf, UsageError } from '../../shared/base/errors.js';
import type { Redactor } from '../../shared/base/options/source-options.js';
import { REDACTED } from '../../shared/base/secrets/redactor.js';
import { mapStrings } from '../../shared/base/tree.js';
import { findCredentials } from '../../shared/config/credential-places.js';
import { shownCursor, withShownCursor } from '../../shared/config/shown-cursor.js';
import { type CursorMove, cursorHistory, setCursor } from '../../shared/engine/state/cursors.js';
import { readHead } from '../../shared/engine/state/head.js';
import { readRows } from '../../shared/output/read-rows.js';
import { createSource } from '../../shared/sources/registry.js';
import type { CursorTools } from '../../shared/sources/source.js';
import type { Store } from '../../shared/store/ports/store.js';
import { chooseSources, chooseStoredSources } from '../choose-sources.js';
import type { CommandContext } from '../context.js';
import { printListing } from '../print/listing.js';

async function cursorTools(context: CommandContext, source: string): Promise<CursorTools & { redactor: Redactor }> {
  const project = await context.project({ needsSecrets: true });
  chooseSources(project.outline, [source]);
  const { sources, redactor } = await project.resolve([source]);
  const config = sources[source];
  const tools = config && (await createSource(config)).cursors;
  if (!tools)
    throw new UsageError(`${source} has no cursor that can be set: it needs \`incremental\`, or to be of type ids.`);
  return { ...tools, redactor };
}

/** Gives the function that takes the credentials out of a stored cursor. */
async function cursorMask(context: CommandContext): Promise<(cursor: unknown) => unknown> {
  const params = findCredentials((await context.project()).raw).flatMap(({ param }) => param ?? []);
  return (cursor) => shownCursor(cursor, params);
}

/** Puts the credentials back into a cursor that was printed. A stored cursor that prints alike is taken as it is. */
async function unmasked(context: CommandContext, source: string, given: unknown, redactor: Redactor): Promise<unknown> {
  const [store, mask] = [await context.store(), await cursorMask(context)];
  const stored = [(await readHead(store, source)).cursor];
  for await (const { cursor } of cursorHistory(store, source)) stored.push(cursor);
  const cursor =
    stored.find((one) => JSON.stringify(mask(one)) === JSON.stringify(given)) ?? mapStrings(given, redactor.reveal);
  const { shown: _shown, ...own } = cursor as Record<string, unknown>;
  if (JSON.stringify(own).includes(REDACTED))
    throw new UsageError(
      `The cursor of ${source} cannot be set to that: write the credential in place of ${REDACTED}.`,
    );
  return withShownCursor(cursor, redactor);
}

async function move(context: CommandContext, source: string, cursor: unknown, by: string): Promise<void> {
  await setCursor(await context.store(), source, cursor, by);
  const shown = (await cursorMask(context))(cursor);
  const text = cursor === undefined ? 'no cursor; the next run is full' : `the cursor is now ${JSON.stringify(shown)}`;
  await context.out.result({ source, cursor: shown ?? null }, `${source}: ${text}`);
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
      if (cursor !== undefined) yield { cursor: (await cursorMask(context))(cursor) };
    },
    columns: { CURSOR: ({ cursor }) => JSON.stringify(cursor) },
    empty: 'No cursor is stored, so the next run is full.',
  });
}

export function history(context: CommandContext, { sources }: { sources: string[] }): Promise<void> {
  return printListing<Omit<CursorMove, 'at'> & { at: string }>(context, sources, {
    async *read(store, source) {
      const mask = await cursorMask(context);
      for await (const { cursor, by, at } of cursorHistory(store, source))
        yield { cursor: mask(cursor), by, at: new Date(at).toISOString() };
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
    throw new UsageError(`The cursor of ${source} cannot be set to that: ${tools.redactor.text(messageOf(error))}`);
  }
  return move(context, source, await unmasked(context, source, cursor, tools.redactor), 'set');
}

export async function rebuild(context: CommandContext, { source }: { source: string }): Promise<void> {
  const tools = await cursorTools(context, source);
  const store = await context.store();
  const cursor = await tools.rebuild(readRows(store, source), store.clock.now());
  return move(context, source, withShownCursor(cursor, tools.redactor), 'rebuild');
}
