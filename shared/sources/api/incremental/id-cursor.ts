// The cursor is the highest id seen. `lookback` is a number of ids, for servers that commit them out of order.
import { UsageError } from '../../../base/errors.js';
import { Failure } from '../../../base/failures.js';
import { compareIds, isId, wholeNumber } from '../../../base/records/ids.js';
import { exactNumber, type JsonObject, type JsonValue } from '../../../base/records/json.js';
import { compilePath } from '../../../base/records/path.js';
import { type Packed, pack, unpack } from '../../rest/packed.js';
import type { Walk } from '../../source.js';
import type { IdCursorOptions } from '../schema.js';
import { type Cursor, cursorOf, type Incremental, type Observation } from './incremental.js';
import { type Grid, halves, type Window, windowsOver } from './windows.js';

interface IdFilter {
  from?: Packed | undefined;
  to?: Packed | undefined;
}

const GRID: Grid = { floor: (id) => id, after: (id) => id + 1n, overlap: 1n };

export function idCursor(options: IdCursorOptions): Incremental<IdFilter> {
  const field = compilePath(options.field);
  const { param, endParam, step } = options;

  function resumption(walk: Walk): JsonValue | undefined {
    const { id, time } = cursorOf(walk);
    if (id === undefined || time !== undefined) return undefined;
    const whole = wholeNumber(unpack(id));
    if (whole === undefined || options.lookback === 0) return unpack(id);
    const back = String(whole > options.lookback ? whole - BigInt(options.lookback) : 0n);
    return typeof id === 'string' ? back : exactNumber(back);
  }

  function filters(walk: Walk): Iterable<IdFilter> {
    const from = bound(walk, 'from') ?? (walk.mode === 'incremental' ? resumption(walk) : undefined) ?? options.start;
    const to = bound(walk, 'to');
    if (from !== undefined && to !== undefined && compareIds(from, to) > 0) {
      throw new Failure('fatal', 'The backfill ends before it starts: check --from and --to.');
    }
    const [first, last] = [wholeNumber(from), wholeNumber(to)];
    if (step !== undefined && first !== undefined && last !== undefined) {
      return [...windowsOver([first, last], BigInt(step), GRID)].map(toFilter);
    }
    return [{ from: from === undefined ? undefined : pack(from), to: to === undefined ? undefined : pack(to) }];
  }

  function split(filter: IdFilter, newest: Cursor | undefined): IdFilter[] | undefined {
    const from = wholeNumber(unpack(filter.from ?? 0));
    const to = wholeNumber(unpack(filter.to ?? newest?.id ?? null));
    if (endParam === undefined || from === undefined || to === undefined || to - 1n <= from) return undefined;
    const parts = halves([from, to], GRID)?.map(toFilter);
    // Nothing says where an open range ends, so what lies above the highest id seen stays open.
    return parts && filter.to === undefined ? [...parts, { from: toFilter([to - 1n, to]).from }] : parts;
  }

  function placeOf(record: JsonObject): Cursor | undefined {
    const id = field.get(record);
    return isId(id) ? { id: pack(id) } : undefined;
  }

  function observe({ records }: { records: JsonObject[] }, walk: Walk): Observation {
    const lateTo = walk.mode === 'full' ? resumption(walk) : undefined;
    const last = endParam === undefined ? bound(walk, 'to') : undefined;
    const seen: Observation = { records: [], unread: 0 };
    let highest: JsonValue | undefined;
    for (const value of records) {
      const id = field.get(value);
      if (!isId(id)) {
        if (id !== null) seen.unread++;
        seen.records.push({ value });
        continue;
      }
      if (highest === undefined || compareIds(id, highest) > 0) highest = id;
      if (last !== undefined && compareIds(id, last) > 0) continue;
      seen.records.push(lateTo !== undefined && compareIds(id, lateTo) <= 0 ? { value, late: true } : { value });
    }
    return { ...seen, newest: highest === undefined ? undefined : { id: pack(highest) } };
  }

  return {
    filters,
    precedesStart: (walk) =>
      options.start !== undefined && compareIds(bound(walk, 'from') ?? options.start, options.start) < 0,
    ask: ({ from, to }) => ({
      params: [
        ...(from === undefined || !param ? [] : [{ in: options.in, name: param, value: unpack(from) }]),
        ...(to === undefined || !endParam ? [] : [{ in: options.in, name: endParam, value: unpack(to) }]),
      ],
    }),
    split,
    observe,
    later: (a, b) => {
      if (a?.id === undefined || a.time !== undefined) return b;
      return b?.id === undefined || compareIds(unpack(a.id), unpack(b.id)) >= 0 ? a : b;
    },
    settle: (latest) => latest,
    placeOf,
    precedes: ({ id }, { from }) => id !== undefined && from !== undefined && compareIds(unpack(id), unpack(from)) < 0,
    parse: (text) => {
      if (text === '') throw new UsageError('The cursor is an id, and cannot be empty.');
      return { id: pack(typed(text)) };
    },
  };
}

function bound(walk: Walk, name: 'from' | 'to'): JsonValue | undefined {
  const text = walk.mode === 'backfill' ? walk.range?.[name] : undefined;
  return text === undefined ? undefined : typed(text);
}

function typed(text: string): JsonValue {
  return /^(0|[1-9]\d*)$/.test(text) ? exactNumber(text) : text;
}

function toFilter([from, to]: Window): IdFilter {
  return { from: pack(exactNumber(String(from))), to: pack(exactNumber(String(to))) };
}
