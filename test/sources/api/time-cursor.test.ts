import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { API, type Asked, NOW, range, sourceOf, streamOf, walk } from '../../support/walk.js';

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
const iso = (ms: number) => new Date(ms).toISOString().replace('.000Z', 'Z');
const byTime = (more = {}) => ({ incremental: { field: 'at', param: 'since', ...more } });
const cursorAfter = async (times: unknown[], more = {}, options = {}) =>
  (await walk(byTime(more), () => times.map((at, id) => ({ id, at })), options)).cursor;
const sinceFrom = async (time: unknown, more = {}, options = {}) =>
  (await walk(byTime(more), () => [], { cursor: { time }, ...options })).asked[0]?.query.since;

describe('the cursor', () => {
  test.each([
    ['offsets', ['2026-03-01T09:00:00+08:00', '2026-02-28T21:00:00-05:00'], '2026-02-28T21:00:00-05:00'],
    ['seconds and milliseconds', [1772323200500, 1772323201], 1772323201],
    ['nulls', [null, '2026-03-01 00:00:00', null], '2026-03-01 00:00:00'],
    ['a leap second', ['2016-12-31T23:59:60Z', '2016-12-31T23:59:59Z'], '2016-12-31T23:59:60Z'],
    ['midnight', ['2026-02-28T24:00:00Z', '2026-02-28T23:59:60Z'], '2026-02-28T24:00:00Z'],
    ['a row dated next year', ['2026-03-01', '2027-03-01'], new Date(NOW).toISOString()],
  ])('is the newest time as it was written, among %s', async (_name, times, time) => {
    expect(await cursorAfter(times)).toEqual({ time });
  });

  test('never moves back, unless this clock has', async () => {
    const cursor = { time: '2026-03-05T00:00:00Z' };
    expect(await cursorAfter(['2026-03-01T00:00:00Z'], {}, { cursor })).toEqual(cursor);
    expect(await cursorAfter([], {}, { cursor })).toEqual(cursor);
    expect(await sinceFrom(iso(NOW + HOUR))).toBe(iso(NOW - 5 * MINUTE));
    expect(await cursorAfter([], {}, { cursor: { time: iso(NOW + HOUR) } })).toEqual({
      time: new Date(NOW).toISOString(),
    });
  });

  test('keeps and counts rows with no readable time, and is in doubt if no row has one', async () => {
    const some = await walk(byTime(), () => [{ id: 1, at: 'soon' }, { id: 2 }, { id: 3, at: null }, { id: 4, at: 5 }]);
    expect([some.ids, some.counts, some.doubt]).toEqual([[1, 2, 3, 4], { noCursorField: 2 }, undefined]);
    expect((await walk(byTime(), () => [{ id: 1, updated: 5 }])).doubt).toMatch(
      /no time at `incremental.field` \(at\)/,
    );
    expect((await walk(byTime(), () => [{ id: 1, at: null }])).doubt).toBeUndefined();
  });

  test('can be set, and rebuilt from rows', async () => {
    const { cursors } = (await sourceOf(byTime())).source;
    expect(cursors?.parse('2026-03-01')).toEqual({ time: '2026-03-01' });
    expect(cursors?.time?.(cursors.parse('{"time":1772323200,"id":4}'))).toBe(1772323200000);
    for (const text of ['yesterday', '{"id":4}', '{']) expect(() => cursors?.parse(text)).toThrow(/not/);
    const rows = [{ at: '2026-03-02' }, {}, { at: '2026-03-01' }].map((value, seq) => ({
      seq,
      key: '',
      op: 'insert' as const,
      value,
    }));
    expect(await cursors?.rebuild(streamOf(rows), NOW)).toEqual({ time: '2026-03-02' });
  });

  test('is rebuilt no later than the start of the run that read a row dated in the future', async () => {
    const { cursors } = (await sourceOf(byTime())).source;
    const rows = [
      { run: 'a', fetchedAt: '2026-03-01T00:00:00.000Z', value: { at: '2099-01-01' } },
      { run: 'b', fetchedAt: '2026-03-02T00:00:00.000Z', value: { at: '2026-03-01T12:00:00Z' } },
      { run: 'b', fetchedAt: '2026-03-02T01:00:00.000Z', value: { at: '2026-03-09' } },
    ].map((row, seq) => ({ ...row, seq, key: '', op: 'insert' as const }));
    expect(await cursors?.rebuild(streamOf(rows), NOW)).toEqual({ time: '2026-03-02T00:00:00.000Z' });
  });
});

describe('the filter', () => {
  const time = '2026-03-01T08:00:00.750+08:00';

  test.each([
    [{}, '2026-02-28T23:55:00Z'],
    [{ format: 'unix', lookback: '0s' }, '1772323200'],
    [{ format: 'unix-ms', lookback: '1s' }, '1772323199750'],
    [{ format: 'YYYY-MM-DD' }, '2026-02-28'],
    [{ format: 'yyyy-MM-ddTHH:mm:ssZ', timeZone: 'Asia/Kolkata' }, '2026-03-01T05:25:00+05:30'],
    [{ format: '%Y-%m-%dT%H:%M:%SZ' }, '2026-02-28T23:55:00Z'],
    [{ format: "is:added 'MM' updated:>=yyyyMMdd" }, 'is:added MM updated:>=20260228'],
    [{ start: '2026-02-28T23:58:00Z' }, '2026-02-28T23:58:00Z'],
  ])('with %j is %s', async (more, since) => {
    expect(await sinceFrom(time, more)).toBe(since);
  });

  test('is absent from a first or full walk, unless there is a start', async () => {
    expect(await sinceFrom(time, {}, { mode: 'full' })).toBeUndefined();
    expect(await sinceFrom(undefined, { start: '2020-01-01' }, { mode: 'full' })).toBe('2020-01-01T00:00:00Z');
  });

  test('widens by a thousand seconds times the error rate', async () => {
    expect(await sinceFrom('2026-03-01T01:00:00Z', {}, { errorRate: 0.3 })).toBe('2026-03-01T00:50:00Z');
  });

  test('covers the whole of an hour that the clocks repeat, and steps over one that they skip', async () => {
    const local = { timeZone: 'America/New_York', format: 'yyyy-MM-dd HH:mm' };
    expect(await sinceFrom('2025-11-02 01:50:00', local)).toBe('2025-11-02 00:45');
    expect(await sinceFrom('2026-03-08 03:02:00', local)).toBe('2026-03-08 01:57');
  });

  test('may go in the body', async () => {
    const request = { url: `${API}/search`, json: { filter: { open: true } } };
    const config = { request, ...byTime({ in: 'json', param: 'filter.since', format: 'unix' }) };
    expect((await walk(config, () => [], { cursor: { time: 1000 } })).asked[0]?.body).toBe(
      '{"filter":{"open":true,"since":700}}',
    );
  });
});

test('a full walk marks the rows that an incremental one would not have asked for', async () => {
  const rows = [10, 6, 4, 0].map((ago) => ({ id: ago, at: iso(NOW - ago * MINUTE) }));
  expect((await walk(byTime(), () => rows, { mode: 'full', cursor: { time: iso(NOW) } })).late).toEqual(['10', '6']);
  expect((await walk(byTime(), () => rows)).late).toEqual([]);
});

test('no row is lost that was committed within the lookback, whatever else the rows claim', async () => {
  const events = fc.array(
    fc.record({
      wait: fc.nat(20 * 60),
      skew: fc.oneof(fc.integer({ min: -299, max: 0 }), fc.nat(1e8)),
      run: fc.boolean(),
    }),
  );
  const property = fc.asyncProperty(events, async (steps) => {
    const rows: { id: number; at: number }[] = [];
    const read = new Set<number>();
    let [now, cursor] = [NOW, undefined];
    for (const { wait, skew, run } of [...steps, { wait: 0, skew: 0, run: true }]) {
      now += wait * 1000;
      rows.push({ id: rows.length, at: now + skew * 1000 });
      if (!run) continue;
      const server = ({ query }: Asked) => rows.filter(({ at }) => at > (Date.parse(query.since ?? '') || 0));
      const result = await walk(byTime(), server, { cursor, startedAt: now });
      for (const id of result.ids) read.add(id);
      cursor = result.cursor;
    }
    expect(read.size).toBe(rows.length);
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});

describe('time and id together', () => {
  const rows = range(1, 25).map((id) => ({ id, at: `2026-03-01T00:00:0${id > 22 ? 1 : 0}.123456Z` }));
  const server = ({ query: { since = '', after } }: Asked) =>
    rows.filter(({ id, at }) => at > since || (at === since && id > Number(after))).slice(0, 10);
  const config = byTime({ idField: 'id', idParam: 'after', lookback: '0s' });

  test('page through more ties than a page holds, and resume at the very row', async () => {
    const { ids, cursor, doubt } = await walk(config, server);
    expect({ ids, cursor, doubt }).toEqual({ ids: range(1, 25), cursor: { time: rows[24]?.at, id: 25 } });
    const next = await walk(config, server, { cursor });
    expect(next.asked.map(({ query }) => query)).toEqual([{ since: rows[24]?.at, after: '25' }]);
  });

  test('leave the id out when the lookback moves the time', async () => {
    const { asked } = await walk(config, () => [], {
      cursor: { time: '2026-03-01T01:00:00Z', id: 25 },
      errorRate: 0.06,
    });
    expect(asked[0]?.query).toEqual({ since: '2026-03-01T00:59:00Z' });
  });

  test('are in doubt if rows with no time fill the first page, and leave no way to the rest', async () => {
    const config = byTime({ idField: 'id', idParam: 'after' });
    const undated = () => [1, 2].map((id) => ({ id, at: null }));
    expect((await walk(config, undated)).doubt).toMatch(/found no time/);
    expect((await walk(config, undated, { cursor: { time: '2026-03-01', id: 9 } })).doubt).toBeUndefined();
  });

  test('are in doubt if the server ignores the id', async () => {
    expect((await walk(config, () => rows.slice(0, 10))).doubt).toMatch(/idParam/);
  });
});

describe('windows', () => {
  const windowed = (more = {}) => byTime({ endParam: 'until', step: '1d', start: iso(NOW - 3 * DAY), ...more });

  test('reach every row under a cap, whichever bounds the server includes, and none is wider than the step', async () => {
    const second = fc.oneof(
      fc.integer({ min: 1, max: 3 * 86_400 }),
      fc.integer({ min: 1, max: 12 }).map((quarter) => quarter * 21_600),
    );
    const property = fc.asyncProperty(
      fc.uniqueArray(second, { maxLength: 80, size: 'max' }),
      fc.nat(1),
      fc.nat(1),
      async (seconds, openFrom, openTo) => {
        const rows = seconds.map((after, id) => ({ id, at: NOW - 3 * DAY + after * 1000 }));
        const { ids, doubt } = await walk(windowed({ maxResults: 5 }), ({ query }) => {
          const [from, to] = [Date.parse(query.since ?? ''), Date.parse(query.until ?? '')];
          expect(to - from).toBeLessThanOrEqual(DAY);
          return rows.filter(({ at }) => at >= from + openFrom && at <= to - openTo).slice(0, 5);
        });
        expect({ doubt, ids }).toEqual({ ids: range(0, rows.length - 1) });
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });

  test('open together, and split at once when the count is over the cap', async () => {
    const config = {
      ...windowed({ maxResults: 100 }),
      records: 'rows',
      paginate: { type: 'page', totalPath: 'total' },
    };
    let total = 500;
    const { mostOpen, counts, asked } = await walk(config, () => {
      const body = { rows: total ? [{ id: 1, at: NOW }] : [], total };
      total = 0;
      return body;
    });
    expect([mostOpen, counts, asked.length]).toEqual([5, { splits: 1 }, 6]);
  });

  test('are in doubt when one instant holds more than the cap', async () => {
    const rows = range(1, 5).map((id) => ({ id, at: NOW - DAY }));
    const server = ({ query }: Asked) =>
      rows.filter(({ at }) => iso(at) >= (query.since ?? '') && iso(at) <= (query.until ?? 'z'));
    expect((await walk(windowed({ maxResults: 5 }), server)).doubt).toMatch(/cannot be split/);
    expect((await walk(windowed({ maxResults: 5, start: undefined }), server)).doubt).toMatch(/cannot be split/);
    expect((await walk(byTime({ maxResults: 5 }), server)).doubt).toMatch(/cannot be split/);
  });

  test("follow the zone's midnights when the format is a date", async () => {
    const config = windowed({ format: 'yyyy-MM-dd', timeZone: 'America/New_York', start: '2026-03-07' });
    const { asked } = await walk(config, () => []);
    expect(asked.map(({ query }) => `${query.since?.slice(8)}-${query.until?.slice(8)}`)).toEqual([
      '07-08',
      '08-09',
      '09-10',
      '10-11',
    ]);
  });
});

describe('a backfill', () => {
  const backfill = (from: string, to: string) => ({
    mode: 'backfill' as const,
    range: { from, to },
    cursor: { time: iso(NOW) },
  });

  test('asks for its range, and drops what lies beyond if it cannot say where that ends', async () => {
    const rows = [
      { id: 1, at: '2026-01-15' },
      { id: 2, at: '2026-02-15' },
    ];
    const bounded = await walk(byTime({ endParam: 'until' }), () => [], backfill('2026-01-01', '2026-02-01'));
    expect(bounded.asked.map(({ query }) => query)).toEqual([
      { since: '2026-01-01T00:00:00Z', until: '2026-02-01T00:00:00Z' },
    ]);
    expect((await walk(byTime(), () => rows, backfill('2026-01-01', '2026-02-01'))).ids).toEqual([1]);
  });

  test('refuses a range that is none', async () => {
    await expect(walk(byTime(), () => [], backfill('last week', '2026-02-01'))).rejects.toThrow(
      '--from is "last week"',
    );
    await expect(walk(byTime(), () => [], backfill('2026-02-02', '2026-02-01'))).rejects.toThrow(
      'ends before it starts',
    );
    await expect(
      walk(byTime({ endParam: 'to', step: '1s' }), () => [], backfill('2020-01-01', '2026-01-01')),
    ).rejects.toThrow('windows');
  });
});
