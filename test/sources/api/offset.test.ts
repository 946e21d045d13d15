import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { movingList } from '../../../bench/drift/moving-list.mjs';
import { type Asked, answer, range, rowsOf, walk } from '../../support/walk.js';

const offset = (more = {}) => ({
  paginate: { type: 'offset', param: 'offset', sizeParam: 'limit', size: 20, ...more },
});
const slice = (rows: unknown[], { query }: Asked, cap = Number.POSITIVE_INFINITY) =>
  rows.slice(Number(query.offset)).slice(0, Math.min(cap, Number(query.limit)));
const missing = (owed: number[], ids: number[]) => owed.filter((id) => !ids.includes(id));

describe('a list that moves', () => {
  const lists = (minSize: number, maxPace: number) =>
    fc.record({
      seed: fc.nat(),
      size: fc.integer({ min: minSize, max: 300 }),
      newestFirst: fc.boolean(),
      changes: fc.subarray(['insert', 'delete', 'edit']),
      pace: fc.integer({ min: 1, max: maxPace * 2 }).map((halves) => halves / 2),
    });

  test('loses no row and raises no doubt at a moderate pace', async () => {
    const property = fc.asyncProperty(lists(40, 3), fc.integer({ min: 15, max: 120 }), async (options, cap) => {
      const list = movingList(options);
      const { ids, doubt } = await walk(offset({ size: 200 }), ({ query }) => list.page(Number(query.offset), cap));
      expect({ doubt, missing: missing(list.owed(), ids) }).toEqual({ missing: [] });
    });
    await fc.assert(property, { seed: 1, endOnFailure: true, numRuns: 150 });
  });

  test('ends at any pace and page size, with every row or with a doubt', async () => {
    const property = fc.asyncProperty(lists(0, 30), fc.integer({ min: 1, max: 30 }), async (options, cap) => {
      // A list that grows faster than it is read has no end to find.
      fc.pre(options.newestFirst || options.pace * 4 < cap || options.changes.join() === 'delete');
      const list = movingList(options);
      const { ids, doubt } = await walk(offset(), ({ query }) => list.page(Number(query.offset), cap));
      if (!doubt) expect(missing(list.owed(), ids)).toEqual([]);
    });
    await fc.assert(property, { seed: 2, endOnFailure: true, numRuns: 200 });
  });

  test('survives a block of rows deleted or inserted anywhere, at any moment', async () => {
    const bulk = fc.record({ at: fc.nat(999), count: fc.nat(900), after: fc.nat(40), inserts: fc.boolean() });
    const property = fc.asyncProperty(
      fc.array(bulk, { maxLength: 3 }),
      fc.constantFrom(20, 100, 300),
      async (bulks, size) => {
        const rows = rowsOf(1, 1000);
        let requests = 0;
        const { ids, doubt } = await walk(offset({ size }), (asked) => {
          for (const [index, { at, count, after, inserts }] of bulks.entries()) {
            if (after !== requests) continue;
            if (inserts) rows.splice(at, 0, ...rowsOf((index + 2) * 1000, (index + 2) * 1000 + count));
            else rows.splice(at, count);
          }
          requests++;
          return slice(rows, asked);
        });
        const owed = rows.map(({ id }) => id).filter((id) => id <= 1000);
        expect({ doubt, missing: missing(owed, ids) }).toEqual({ missing: [] });
      },
    );
    await fc.assert(property, { seed: 3, endOnFailure: true, numRuns: 50 });
  });

  test('ends on a small list that grows by a row with each request', async () => {
    const list = movingList({ seed: 1, size: 2, changes: ['insert'], pace: 1 });
    const { doubt, asked } = await walk(offset(), ({ query }) => list.page(Number(query.offset), 20));
    expect([doubt, asked.length]).toEqual([undefined, 10]);
  });

  test('counts the pages that it found moved', async () => {
    const rows = rowsOf(1, 100);
    const { counts, ids } = await walk(offset(), (asked) => {
      if (asked.query.offset === '19') rows.splice(0, 3);
      return slice(rows, asked);
    });
    expect(ids).toEqual(range(1, 100));
    expect(counts).toEqual({ drift: 1, stepsBack: 1 });
  });
});

describe('a still list', () => {
  test.each([
    [0, ['0', '20']],
    [1, ['0', '1']],
    [5, ['0', '4', '10']],
    [20, ['0', '19', '40']],
    [45, ['0', '19', '38', '44', '65']],
  ])('of %i rows is read at offsets %j', async (size, offsets) => {
    const { asked, ids, counts, doubt } = await walk(offset(), (page) => slice(rowsOf(1, size), page));
    expect(asked.map(({ query }) => query.offset)).toEqual(offsets);
    expect({ ids, counts, doubt }).toEqual({ ids: range(1, size), counts: {} });
  });

  test('is read whole when pages vary in length', async () => {
    const caps = [20, 3, 7, 2, 20, 5];
    let requests = 0;
    const { ids, doubt } = await walk(offset(), (asked) =>
      slice(rowsOf(1, 200), asked, caps[requests++ % caps.length]),
    );
    expect({ ids, doubt }).toEqual({ ids: range(1, 200) });
  });

  test('is read whole when the cap shrinks in mid-walk', async () => {
    for (const size of range(21, 70)) {
      for (const cap of [2, 7, 15]) {
        const server = (asked: Asked) => slice(rowsOf(1, size), asked, asked.query.offset === '0' ? 20 : cap);
        expect(await walk(offset(), server)).toMatchObject({ ids: range(1, size), doubt: undefined });
      }
    }
  });

  test('needs no overlap if it is stable', async () => {
    const { asked, ids } = await walk(offset({ stable: true, first: 1 }), ({ query }) =>
      rowsOf(1, 20).slice(Number(query.offset) - 1, Number(query.offset) + 6),
    );
    expect(asked.map(({ query }) => query.offset)).toEqual(['1', '8', '15', '21', '28']);
    expect(ids).toEqual(range(1, 20));
  });

  test('ends where the server says so', async () => {
    const config = { ...offset({ totalPath: 'total' }), records: 'rows' };
    const { asked, doubt } = await walk(config, (page) => ({ rows: slice(rowsOf(1, 30), page), total: 30 }));
    expect([asked.length, doubt]).toEqual([2, undefined]);
  });

  test('ends at a limit that a rule names', async () => {
    const config = { ...offset(), responses: [{ status: 416, means: 'end' }] };
    const { ids, doubt, asked } = await walk(config, (page) =>
      Number(page.query.offset) > 80 ? answer('', 416) : slice(rowsOf(1, 500), page),
    );
    expect(doubt).toBeUndefined();
    expect(ids).toEqual(range(1, ids.length));
    expect(ids.length).toBeGreaterThanOrEqual(96);
    expect(asked.length).toBeLessThan(20);
  });

  test('keeps a task under 2 kB, whatever the page size', async () => {
    const { tasks } = await walk(offset({ size: 1000 }), (asked) => slice(rowsOf(1, 9000), asked));
    expect(Math.max(...tasks.map(({ data }) => JSON.stringify(data).length))).toBeLessThan(1600);
  });
});

describe('doubt', () => {
  const rows = rowsOf(1, 600);
  let tick = 0;
  const ticking = (asked: Asked) =>
    slice(
      rows.map((row) => (row.id > 300 ? { ...row, now: tick++ } : row)),
      asked,
    );
  const live = movingList({ seed: 1, newestFirst: true, changes: ['insert'] });

  test.each<[string, object, (asked: Asked) => unknown, RegExp]>([
    ['an ignored offset', {}, () => rows.slice(0, 20), /ignores or clamps/],
    ['an ignored offset on a live list', {}, () => live.page(0, 20), /ignores/],
    ['an ignored offset on a stable list', { stable: true }, () => rows.slice(0, 20), /ignores or clamps/],
    ['a clamped offset', {}, ({ query }) => rows.slice(Math.min(50, Number(query.offset))).slice(0, 20), /clamps/],
    ['nothing past a depth', {}, (asked) => (Number(asked.query.offset) > 100 ? [] : slice(rows, asked)), /clamps/],
    ['pages of one row', {}, (asked) => slice(rows, asked, 1), /one record cannot overlap/],
    ['a field that always changes', {}, ticking, /belongs in `ignore`/],
  ])('names %s', async (_name, paging, server, cause) => {
    const { doubt, asked } = await walk(offset(paging), server);
    expect(doubt).toMatch(cause);
    expect(asked.length).toBeLessThan(500);
  });

  test('is lifted by ignoring the field that always changes', async () => {
    const { doubt, ids } = await walk({ ...offset(), ignore: ['now'] }, ticking);
    expect({ doubt, ids }).toEqual({ ids: range(1, 600) });
  });

  test("follows a walk that ends short of the server's count", async () => {
    const config = { ...offset({ totalPath: 'total' }), records: 'rows' };
    const { doubt } = await walk(config, (asked) => ({ rows: slice(rows.slice(0, 50), asked), total: 600 }));
    expect(doubt).toMatch(/gave 50 distinct records, short of the server's own count of 600/);
  });

  test('does not follow from a count that moved with the list', async () => {
    for (const changes of [['insert'], ['delete'], ['insert', 'delete']]) {
      const list = movingList({ seed: 4, size: 300, changes });
      const { doubt } = await walk({ ...offset({ totalPath: 'total' }), records: 'rows' }, ({ query }) => ({
        total: list.oldestFirst.length,
        rows: list.page(Number(query.offset), 20),
      }));
      expect(doubt).toBeUndefined();
    }
  });
});
