// Reading and moving a source's cursor. Every cursor that leaves this file has its credentials masked.

import { messageOf, UsageError } from '../../base/errors.js';
import type { Redactor } from '../../base/options/source-options.js';
import { REDACTED } from '../../base/secrets/redactor.js';
import { mapStrings } from '../../base/tree.js';
import { findCredentials } from '../../config/credential-places.js';
import { shownCursor, withShownCursor } from '../../config/shown-cursor.js';
import { type CursorMove, cursorHistory, setCursor } from '../../engine/state/cursors.js';
import { readHead } from '../../engine/state/head.js';
import { readRows } from '../../output/read-rows.js';
import { createSource } from '../../sources/registry.js';
import type { CursorTools } from '../../sources/source.js';
import type { Store } from '../../store/ports/store.js';
import { chooseSources, chooseStoredSources } from '../workspace/choose-sources.js';
import type { Workspace } from '../workspace/workspace.js';

async function cursorTools(workspace: Workspace, source: string): Promise<CursorTools & { redactor: Redactor }> {
  const project = await workspace.project({ needsSecrets: true });
  chooseSources(project.outline, [source]);
  const { sources, redactor } = await project.resolve([source]);
  const config = sources[source];
  const tools = config && (await createSource(config)).cursors;
  if (!tools)
    throw new UsageError(`${source} has no cursor that can be set: it needs \`incremental\`, or to be of type ids.`);
  return { ...tools, redactor };
}

/** Gives the function that takes the credentials out of a stored cursor. */
async function cursorMask(workspace: Workspace): Promise<(cursor: unknown) => unknown> {
  const params = findCredentials((await workspace.project()).raw).flatMap(({ param }) => param ?? []);
  return (cursor) => shownCursor(cursor, params);
}

/**
 * Restores the credentials in a cursor that was printed masked. If a stored cursor prints the same, that one is used.
 */
async function unmasked(workspace: Workspace, source: string, given: unknown, redactor: Redactor): Promise<unknown> {
  const [store, mask] = [await workspace.store(), await cursorMask(workspace)];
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

/** Stores a cursor, and gives it with its credentials masked. `by` is what the cursor's history says moved it. */
async function move(workspace: Workspace, source: string, cursor: unknown, by: string): Promise<unknown> {
  await setCursor(await workspace.store(), source, cursor, by);
  return (await cursorMask(workspace))(cursor);
}

async function cursorAfter(store: Store, source: string, run: string): Promise<unknown> {
  for await (const { by, cursor } of cursorHistory(store, source)) if (by === run) return cursor;
  throw new UsageError(
    `No run ${run} has moved the cursor of ${source} in the last seven days; see \`weir cursor history\`.`,
  );
}

export type ShownCursorMove = Omit<CursorMove, 'at'> & { at: string };

/** Yields the source's cursor, or nothing if it has none. */
export async function* readCursor(workspace: Workspace, source: string): AsyncIterable<{ cursor: unknown }> {
  const store = await workspace.existingStore();
  const cursor = store && (await readHead(store, source)).cursor;
  if (cursor !== undefined) yield { cursor: (await cursorMask(workspace))(cursor) };
}

export async function* readCursorHistory(workspace: Workspace, source: string): AsyncIterable<ShownCursorMove> {
  const [store, mask] = [await workspace.existingStore(), await cursorMask(workspace)];
  for await (const { cursor, by, at } of store ? cursorHistory(store, source) : [])
    yield { cursor: mask(cursor), by, at: new Date(at).toISOString() };
}

/** `value` is a time, an id or a token, or the JSON of a cursor as it is shown. */
export async function setCursorTo(workspace: Workspace, source: string, value: string): Promise<unknown> {
  const tools = await cursorTools(workspace, source);
  let cursor: unknown;
  try {
    cursor = tools.parse(value);
  } catch (error) {
    throw new UsageError(`The cursor of ${source} cannot be set to that: ${tools.redactor.text(messageOf(error))}`);
  }
  return move(workspace, source, await unmasked(workspace, source, cursor, tools.redactor), 'set');
}

/** Goes back to the cursor that a run left. */
export async function restoreCursor(workspace: Workspace, source: string, run: string): Promise<unknown> {
  await chooseStoredSources(workspace, [source]);
  return move(workspace, source, await cursorAfter(await workspace.store(), source, run), 'set');
}

export async function clearCursor(workspace: Workspace, source: string): Promise<unknown> {
  await chooseStoredSources(workspace, [source]);
  return move(workspace, source, undefined, 'set');
}

/** Derives the cursor from the stored rows. */
export async function rebuildCursor(workspace: Workspace, source: string): Promise<unknown> {
  const tools = await cursorTools(workspace, source);
  const store = await workspace.store();
  const cursor = await tools.rebuild(readRows(store, source), store.clock.now());
  return move(workspace, source, withShownCursor(cursor, tools.redactor), 'rebuild');
}
