import { UsageError } from '../../base/errors.js';
import { isJsonObject, parseJson, stringifyJson, textOf } from '../../base/records/json.js';
import { isMapping } from '../../base/tree.js';
import { unpack } from '../rest/packed.js';
import type { CursorTools } from '../source.js';
import { withOldNames } from '../transform.js';
import { combinationsOf } from './for-each.js';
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
    if (config.forEach && cursor.each !== undefined) return checkedEntries(cursor);
    parseValue(textOf(own ? unpack(cursor[own] ?? '') : (cursor.parent?.seq ?? '')));
    return forEveryValue(cursor);
  }

  function checkedEntries(cursor: Cursor): Cursor {
    const { each } = cursor;
    if (!Array.isArray(each) || !each.every((entry) => isMapping(entry) && isMapping(entry.for))) {
      throw new UsageError('`each` is a list of entries such as {"for": {"region": "eu"}, "time": "2026-01-31"}.');
    }
    // A list that has been empty so far has an entry with no value.
    for (const entry of each) if (own && entry[own] !== undefined) parseValue(textOf(unpack(entry[own])));
    return cursor;
  }

  /** With `forEach`, one time, id or token stands for each of the values that the config has now. */
  function forEveryValue(cursor: Cursor): Cursor {
    if (!config.forEach) return cursor;
    const { parent, time, id, token } = cursor;
    return { each: combinationsOf(config).map((each = {}) => ({ for: each, time, id, token })), parent };
  }

  /** With `forEach`, that of the newest record of any list. */
  function time(cursor: Cursor): number | undefined {
    const times = (cursor.each ?? [cursor]).flatMap((entry) => incremental?.timeOf?.(entry) ?? []);
    return times.length > 0 ? Math.max(...times) : undefined;
  }

  return {
    parse: (text) => (text.trim().startsWith('{') ? parseWhole(text) : forEveryValue(parseValue(text.trim()))),
    async rebuild(rows, now) {
      // A row does not say which value of `forEach` gave it.
      if (!incremental?.placeOf || config.forEach) {
        throw new UsageError(`The cursor of "${config.name}" is not in its rows. A run with --full makes a new one.`);
      }
      // A row's time is capped at the start of its run, as that run's cursor was. If the cap were today, a future date
      // would carry the cursor past all that has happened since.
      const asReceived = withOldNames(config.transform);
      const runs = new Map<string | undefined, { newest: Cursor | undefined; start: number }>();
      for await (const { value, run, fetchedAt } of rows) {
        const { newest, start = now } = runs.get(run) ?? {};
        runs.set(run, {
          newest: incremental.later(newest, incremental.placeOf(asReceived(value))),
          start: fetchedAt ? Math.min(start, Date.parse(fetchedAt)) : start,
        });
      }
      const cursors = [...runs.values()].map(({ newest, start }) => newest && incremental.settle(newest, start));
      return cursors.reduce(incremental.later, undefined);
    },
    time: (cursor) => time((cursor ?? {}) as Cursor),
  };
}
