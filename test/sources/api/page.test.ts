import fc from 'fast-check';
import { expect, test } from 'vitest';
import { movingList } from '../../../bench/drift/moving-list.mjs';
import { type Asked, answer, range, rowsOf, walk } from '../../support/walk.js';

const paged = (more = {}) => ({ paginate: { type: 'page', param: 'page', ...more } });
const pageOf = (rows: unknown[], { query }: Asked) => rows.slice((Number(query.page) - 1) * 10).slice(0, 10);
const pages = (asked: Asked[]) => asked.map(({ query }) => Number(query.page));

test('a sweep of a moving list misses no row without a doubt', async () => {
  const lists = fc.record({
    seed: fc.nat(),
    size: fc.integer({ min: 20, max: 120 }),
    newestFirst: fc.boolean(),
    changes: fc.subarray(['insert', 'delete']),
    pace: fc.constantFrom(0.03, 0.05, 0.08, 0.12, 2),
  });
  let sweptAgain = 0;
  const property = fc.asyncProperty(lists, async (options) => {
    const list = movingList(options);
    const { ids, doubt, counts } = await walk(paged(), ({ query }) => list.page((Number(query.page) - 1) * 10, 10));
    if (doubt) return void expect([options.changes.includes('delete'), counts.sweeps]).toEqual([true, 5]);
    if ((counts.sweeps ?? 0) > 2) sweptAgain++;
    expect(list.owed().filter((id: number) => !ids.includes(id))).toEqual([]);
  });
  await fc.assert(property, { seed: 1, endOnFailure: true, numRuns: 150 });
  expect(sweptAgain).toBeGreaterThan(0);
});

test('a still list is swept twice, and a stable one once', async () => {
  const server = (asked: Asked) => pageOf(rowsOf(1, 15), asked);
  expect(pages((await walk(paged(), server)).asked)).toEqual([1, 2, 3, 4, 1, 2, 3, 4]);
  expect(pages((await walk(paged({ stable: true }), server)).asked)).toEqual([1, 2, 3, 4]);
  expect(pages((await walk(paged({ first: 0 }), () => [])).asked)).toEqual([0, 1]);
});

test('one deletion costs a third sweep, and shows as drift', async () => {
  const rows = rowsOf(1, 30);
  const { ids, counts, doubt } = await walk(paged(), (asked) => {
    if (asked.query.page === '2' && rows.length === 30) rows.shift();
    return pageOf(rows, asked);
  });
  expect({ ids, counts, doubt }).toEqual({ ids: range(1, 30), counts: { sweeps: 3, drift: 2 } });
});

test('a list that never holds still is in doubt, and keeps its rows', async () => {
  const rows = rowsOf(1, 100);
  const { doubt, ids } = await walk(paged(), (asked) => {
    if (asked.query.page === '2') rows.shift();
    return pageOf(rows, asked);
  });
  expect(doubt).toMatch(/still moving after 5 sweeps/);
  expect(ids).toEqual(range(1, 100));
});

test.each<[string, object, (asked: Asked) => unknown]>([
  [
    'a 404 after a short page',
    {},
    (asked) => (Number(asked.query.page) > 2 ? answer('', 404) : pageOf(rowsOf(1, 15), asked)),
  ],
  ['the short last page again', {}, ({ query }) => (query.page === '1' ? rowsOf(1, 10) : rowsOf(11, 15))],
  [
    'a status that a rule names',
    { responses: [{ status: 400, means: 'end' }] },
    (asked) => (Number(asked.query.page) > 2 ? answer('{}', 400) : pageOf(rowsOf(1, 15), asked)),
  ],
  [
    'a null link at hasMorePath',
    { ...paged({ hasMorePath: 'next' }), records: 'rows' },
    (asked) => ({
      rows: Number(asked.query.page) > 2 ? undefined : pageOf(rowsOf(1, 15), asked),
      next: asked.query.page === '1' ? '?page=2' : null,
    }),
  ],
])('the list ends at %s', async (_name, config, server) => {
  const { ids, doubt } = await walk({ ...paged(), ...config }, server);
  expect({ ids, doubt }).toEqual({ ids: range(1, 15) });
});

test('a 404 between full pages is a failure', async () => {
  const server = (asked: Asked) => (asked.query.page === '3' ? answer('', 404) : pageOf(rowsOf(1, 50), asked));
  await expect(walk(paged(), server)).rejects.toThrow('HTTP 404');
});

test('an ignored page number is named', async () => {
  const { doubt, asked } = await walk(paged(), () => rowsOf(1, 10));
  expect(doubt).toMatch(/"page".*ignores or clamps/);
  expect(asked).toHaveLength(4);
});

test('an ignored page number is named on a live list too', async () => {
  const list = movingList({ seed: 1, newestFirst: true, changes: ['insert', 'delete'] });
  expect((await walk(paged(), () => list.page(0, 10))).doubt).toMatch(/ignores or clamps/);
});

test('a count that is never reached, or never found, is a doubt', async () => {
  const server = (asked: Asked) => ({ rows: pageOf(rowsOf(1, 20), asked), total: '25' });
  expect((await walk({ ...paged({ totalPath: 'total' }), records: 'rows' }, server)).doubt).toMatch(
    /20 distinct records.*of 25/,
  );
  expect((await walk({ ...paged({ totalPath: 'count' }), records: 'rows' }, server)).doubt).toMatch(
    /No response had a count/,
  );
});
