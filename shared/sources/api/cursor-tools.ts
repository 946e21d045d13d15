import { UsageError } from '../../base/errors.js';
import { isJsonObject, parseJson, stringifyJson, textOf } from '../../base/records/json.js';
import { unpack } from '../rest/packed.js';
import type { CursorTools } from '../source.js';
import type { Cursor } from './incremental/incremental.js';
import type { Lists } from './lists.js';

export function cursorTools({ config, incremental }: Lists): CursorTools | undefined {
  if (!incremental && config.parent === undefined) return undefined;
  const own = incremental ? (config.incremental?.type ?? 'time') : undefined;

  function parseValue(text: string): Cursor {
    if (incremental) return incremental.parse(text);
    if (/^\d{1,15}$/.test(text)) return { parent: { seq: Number(text) } };
    throw new UsageError(`The cursor is the \`seq\` of a row of "${config.parent}", not "${text}".`);
  }

  /** The JSON that `weir cursor show` prints. */
  function parseWhole(text: string): Cursor {
    let cursor: Cursor;
    try {
      const value = parseJson(text);
      cursor = isJsonObject(value) ? JSON.parse(stringifyJson(value)) : {};
    } catch {
      throw new UsageError('The cursor starts like JSON, but is not.');
    }
    parseValue(textOf(own ? unpack(cursor[own] ?? '') : (cursor.parent?.seq ?? '')));
    return cursor;
  }

  return {
    parse: (text) => (text.trim().startsWith('{') ? parseWhole(text) : parseValue(text.trim())),
    async rebuild(rows, now) {
      if (!incremental?.placeOf) {
        throw new UsageError(`The cursor of "${config.name}" is not in its rows. A run with --full makes a new one.`);
      }
      // A row's time is capped at the start of its run, as that run's cursor was. If the cap were today, a future date
      // would carry the cursor past all that has happened since.
      const runs = new Map<string | undefined, { newest: Cursor | undefined; start: number }>();
      for await (const { value, run, fetchedAt } of rows) {
        const { newest, start = now } = runs.get(run) ?? {};
        runs.set(run, {
          newest: incremental.later(newest, incremental.placeOf(value)),
          start: fetchedAt ? Math.min(start, Date.parse(fetchedAt)) : start,
        });
      }
      const cursors = [...runs.values()].map(({ newest, start }) => newest && incremental.settle(newest, start));
      return cursors.reduce(incremental.later, undefined);
    },
    time: (cursor) => incremental?.timeOf?.((cursor ?? {}) as Cursor),
  };
}
