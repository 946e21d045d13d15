// The cursor is the newest time seen, but never later than the walk's start: neither a row dated in the future nor one
// written during the walk can carry it past rows that are still to come. The next walk asks from there less the
// lookback, and the sealer drops the unchanged rows of the overlap.
import { DateTime } from 'luxon';
import { UsageError } from '../../../base/errors.js';
import { Failure } from '../../../base/failures.js';
import { compareIds, isId } from '../../../base/records/ids.js';
import { type JsonObject, type JsonValue, textOf } from '../../../base/records/json.js';
import { compilePath } from '../../../base/records/path.js';
import { parseTime } from '../../../base/records/time.js';
import type { Param } from '../../rest/build-request.js';
import { pack, unpack } from '../../rest/packed.js';
import type { Walk } from '../../source.js';
import type { TimeCursorOptions } from '../schema.js';
import { type Cursor, cursorOf, type Incremental, type Observation } from './incremental.js';
import { timeFormat } from './time-format.js';
import { type Grid, halves, type Window, windowsOver } from './windows.js';

/** Bounds in epoch milliseconds. With `after`, the list starts just past that very row. */
export interface TimeFilter {
  from?: number | undefined;
  to?: number | undefined;
  after?: Cursor | undefined;
}

/** Added to the lookback if every recent request failed, and in proportion below that. */
const WIDENING_MS = 1_000_000;
const MAX_AHEAD_MS = 86_400_000;

export function timeCursor(options: TimeCursorOptions, deletes: boolean): Incremental<TimeFilter> {
  const { timeZone, endParam, idParam } = options;
  const field = compilePath(options.field);
  const idField = options.idField === undefined ? undefined : compilePath(options.idField);
  const format = timeFormat(options.format, timeZone);
  const grain = format.after(0) - format.floor(0);
  const grid: Grid = {
    floor: (ms) => BigInt(format.floor(Number(ms))),
    after: (ms) => BigInt(format.after(Number(ms))),
    // An overlap of a whole day would leave nothing to split.
    overlap: BigInt(grain <= 1000 ? grain : 0),
  };
  const start = options.start === undefined ? undefined : parseTime(options.start, timeZone);
  const timeOf = ({ time }: Cursor): number | undefined => parseTime(unpack(time ?? null), timeZone);
  const ceiling = (ms: number): number => (format.floor(ms) === ms ? ms : format.after(ms));
  const toFilter = ([from, to]: Window): TimeFilter => ({ from: Number(from), to: Number(to) });

  /** Where an incremental walk asks from. */
  function resumption(walk: Walk): TimeFilter | undefined {
    const cursor = cursorOf(walk);
    const stored = timeOf(cursor);
    if (stored === undefined) return undefined;
    // The cursor is ahead of the start if this clock has stepped back.
    const back = Math.min(stored, walk.startedAt) - options.lookback - Math.round(WIDENING_MS * walk.errorRate);
    const from = beforeRepeatedHour(back, timeZone);
    if (from === stored && idParam !== undefined && cursor.id !== undefined) {
      return { from: format.floor(from), after: { time: cursor.time, id: cursor.id } };
    }
    return { from: format.floor(start !== undefined && start <= stored ? Math.max(start, from) : from) };
  }

  function bound(walk: Walk, name: 'from' | 'to'): number | undefined {
    const text = walk.mode === 'backfill' ? walk.range?.[name] : undefined;
    const ms = text === undefined ? undefined : parseTime(text, timeZone);
    if (text === undefined || ms !== undefined) return ms;
    throw new Failure(
      'fatal',
      `--${name} is "${text}", which is not a time such as 2026-01-31 or 2026-01-31T12:00:00Z.`,
    );
  }

  /** A row edited during the walk, or stamped by a clock ahead of ours, is past its start and must not pass for gone. */
  function horizon(walk: Walk): number {
    const ahead = deletes && walk.mode === 'full' ? Math.min(options.step ?? MAX_AHEAD_MS, MAX_AHEAD_MS) : 0;
    return format.after(walk.startedAt + ahead);
  }

  function* filters(walk: Walk): Iterable<TimeFilter> {
    const [first = start, last] = [bound(walk, 'from'), bound(walk, 'to')];
    if (first !== undefined && last !== undefined && last < first) {
      throw new Failure('fatal', 'The backfill ends before it starts: check --from and --to.');
    }
    const resumed = walk.mode === 'incremental' ? resumption(walk) : undefined;
    const { from, after } = resumed ?? { from: first === undefined ? undefined : format.floor(first) };
    if (endParam === undefined) return yield { from, after };
    if (from === undefined) return yield { to: last === undefined ? undefined : ceiling(last) };
    const to = Math.max(from, last === undefined ? horizon(walk) : ceiling(last));
    if (options.step === undefined) return yield { from, to, after };
    for (const window of windowsOver([BigInt(from), BigInt(to)], BigInt(options.step), grid)) {
      yield { ...toFilter(window), after: Number(window[0]) === from ? after : undefined };
    }
  }

  function ask({ from, to, after }: TimeFilter): { params: Param[] } {
    const params: Param[] = [];
    const set = (name: string | undefined, value: JsonValue): void => {
      if (name !== undefined) params.push({ in: options.in, name, value });
    };
    if (from !== undefined) set(options.param, format.write(from));
    if (to !== undefined) set(endParam, format.write(to));
    if (after) {
      // An id breaks a tie only with the very same time, to its last digit.
      const written = format.write(timeOf(after) ?? 0);
      const fraction = fractionOf(after);
      const precise = options.format === 'iso' && fraction.length > 3;
      set(options.param, precise ? String(written).replace(/(\.\d+)?Z$/, `.${fraction}Z`) : written);
      set(idParam, unpack(after.id ?? null));
    }
    return { params };
  }

  function placeOf(record: JsonObject): Cursor | undefined {
    const time = field.get(record) ?? null;
    if (parseTime(time, timeZone) === undefined) return undefined;
    const id = idField?.get(record);
    return isId(id) ? { time: pack(time), id: pack(id) } : { time: pack(time) };
  }

  function later(a: Cursor | undefined, b: Cursor | undefined): Cursor | undefined {
    const [left, right] = [a && timeOf(a), b && timeOf(b)];
    if (!b || right === undefined) return left === undefined ? undefined : a;
    if (!a || left === undefined) return b;
    const order = left - right || Number(`0.${fractionOf(a)}`) - Number(`0.${fractionOf(b)}`);
    return (order || compareIds(unpack(a.id ?? ''), unpack(b.id ?? ''))) >= 0 ? a : b;
  }

  function observe({ records }: { records: JsonObject[] }, walk: Walk): Observation {
    const lateBefore = walk.mode === 'full' ? resumption(walk)?.from : undefined;
    // With no way to tell the server where a backfill ends, what lies beyond is dropped here.
    const last = endParam === undefined ? bound(walk, 'to') : undefined;
    const seen: Observation = { records: [], unread: 0 };
    let newest: { ms: number; records: JsonObject[] } = { ms: Number.NEGATIVE_INFINITY, records: [] };
    for (const value of records) {
      const written = field.get(value);
      const ms = parseTime(written ?? null, timeZone);
      if (ms === undefined && written !== null) seen.unread++;
      if (ms !== undefined && ms > newest.ms) newest = { ms, records: [value] };
      else if (ms === newest.ms && idField) newest.records.push(value);
      if (ms !== undefined && last !== undefined && ms > last) continue;
      seen.records.push(
        ms !== undefined && lateBefore !== undefined && ms < lateBefore ? { value, late: true } : { value },
      );
    }
    return { ...seen, newest: newest.records.map(placeOf).reduce(later, undefined) };
  }

  return {
    filters,
    precedesStart: (walk) => start !== undefined && (bound(walk, 'from') ?? start) < start,
    ask,
    split: ({ from = 0, to, after }, _newest, walk) =>
      endParam === undefined
        ? undefined
        : halves([BigInt(from), BigInt(to ?? horizon(walk))], grid)?.map((half, index) => ({
            ...toFilter(half),
            after: index === 0 ? after : undefined,
          })),
    observe,
    later,
    settle: (latest, startedAt) =>
      (timeOf(latest) ?? 0) > startedAt ? { time: new Date(startedAt).toISOString() } : latest,
    placeOf,
    precedes: (place, { from }) => from !== undefined && (timeOf(place) ?? from) < from,
    parse: (text) => {
      if (parseTime(text, timeZone) !== undefined) return { time: text };
      throw new UsageError(`"${text}" is not a time such as 2026-01-31 or 2026-01-31T12:00:00Z.`);
    },
    timeOf,
  };
}

function fractionOf({ time }: Cursor): string {
  return /:\d\d[.,](\d+)/.exec(textOf(unpack(time ?? null)))?.[1] ?? '';
}

/** When clocks go back, later rows bear earlier local times, so a walk that starts in that hour asks for all of it. */
function beforeRepeatedHour(ms: number, zone: string): number {
  if (zone === 'UTC') return ms;
  const readings = DateTime.fromMillis(ms, { zone })
    .getPossibleOffsets()
    .map((time) => time.toMillis());
  return 2 * Math.min(...readings) - Math.max(...readings);
}
