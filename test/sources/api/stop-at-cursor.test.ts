import { expect, test } from 'vitest';
import { type Asked, NOW, problemsOf, range, walk } from '../../support/walk.js';

const at = (id: number) => new Date(NOW - (1000 - id) * 3_600_000).toISOString();
const newestFirst = (last: number) =>
  range(1, last)
    .map((id) => ({ id, at: at(id) }))
    .reverse();
type Rows = { id: number; at: string | null }[];

const PAGING = {
  token: { type: 'token', path: 'next', param: 'from', totalPath: 'total' },
  page: { type: 'page', totalPath: 'total' },
  offset: { type: 'offset', param: 'from', totalPath: 'total' },
};
const KINDS = Object.keys(PAGING) as (keyof typeof PAGING)[];

/** Pages of ten. `rowsAt` gives the list as it stands at each request. */
function read(kind: keyof typeof PAGING, rowsAt: (request: number) => Rows, options: object = {}, more: object = {}) {
  let requests = 0;
  const server = ({ query }: Asked) => {
    const rows = rowsAt(requests++);
    const from = query.page ? (Number(query.page) - 1) * 10 : Number(query.from ?? 0);
    return {
      data: rows.slice(from, from + 10),
      total: rows.length,
      next: kind === 'token' && from + 10 < rows.length ? from + 10 : null,
    };
  };
  const incremental = { field: 'at', stopAtCursor: true, ...more };
  return walk({ records: 'data', paginate: PAGING[kind], incremental }, server, options);
}

const cursor = { time: at(200) };

test.each(KINDS)('by %s, paging ends behind the cursor, short of the total, and sends no filter', async (kind) => {
  const result = await read(kind, () => newestFirst(215), { cursor });
  expect([result.doubt, result.cursor]).toEqual([undefined, { time: at(215) }]);
  expect(result.ids).toEqual(expect.arrayContaining(range(200, 215)));
  expect(result.ids[0]).toBeGreaterThan(175);
  expect(
    result.asked.flatMap(({ query }) => Object.keys(query)).filter((name) => name !== 'from' && name !== 'page'),
  ).toEqual([]);
  expect((await read(kind, () => newestFirst(215), { cursor, mode: 'full' })).ids).toEqual(range(1, 215));
});

test.each(KINDS)(
  'by %s, records that arrive during the walk are no disorder, and none is passed over',
  async (kind) => {
    for (const burst of [1, 3, 10, 25, 70]) {
      for (const when of [1, 2, 3]) {
        const options = { cursor: { id: 200 } };
        const result = await read(kind, (request) => newestFirst(235 + (request >= when ? burst : 0)), options, {
          type: 'id',
          field: 'id',
        });
        expect(result.doubt, `${burst} at request ${when}`).toBeUndefined();
        expect(result.cursor.id).toBeGreaterThanOrEqual(235);
        expect(result.ids).toEqual(expect.arrayContaining(range(200, result.cursor.id)));
      }
    }
  },
);

test.each(KINDS)('by %s, ties, records with no time and a short list are no doubt', async (kind) => {
  const tied = newestFirst(230).map(({ id }) => ({ id, at: id % 17 === 0 ? null : at(Math.ceil(id / 25) * 25) }));
  for (const rows of [tied, newestFirst(205).slice(0, 18), []]) {
    const result = await read(kind, () => rows, { cursor });
    expect(result.doubt).toBeUndefined();
    expect(result.ids).toEqual(expect.arrayContaining(rows.map(({ id }) => id).filter((id) => id > 200)));
  }
});

test('the lookback is read, and what lies before `start` or a backfill is left out', async () => {
  const rows = () => newestFirst(215);
  expect((await read('token', rows, { cursor }, { lookback: '45h' })).ids[0]).toBe(136);
  const full = await read('token', rows, {}, { start: at(183) });
  expect([full.ids, full.asked.length, full.doubt]).toEqual([range(183, 215), 5, undefined]);
  const backfill = await read('token', rows, { mode: 'backfill', range: { from: at(150), to: at(160) } });
  expect(backfill.ids).toEqual(range(150, 160));
});

const pagesOf = (rows: Rows) => range(0, rows.length / 10 - 1).map((page) => rows.slice(page * 10, page * 10 + 10));
const DISORDERS: Record<string, [Rows, string]> = {
  'oldest first': [newestFirst(230).reverse(), 'within a page'],
  'a pinned record': [[{ id: 0, at: at(0) }, ...newestFirst(230)], 'within a page'],
  'pages in reverse': [pagesOf(newestFirst(230)).reverse().flat(), 'from one page to the next'],
  'two pages swapped': [
    [0, 2, 1, 3, 4, 5].flatMap((page) => pagesOf(newestFirst(230))[page] ?? []),
    'from one page to the next',
  ],
  'oldest first, after three pages of one time': [
    newestFirst(230)
      .reverse()
      .map(({ id }) => ({ id, at: at(Math.max(id, 30)) })),
    'rises from',
  ],
};

test.each(Object.entries(DISORDERS))('%s is a doubt', async (_name, [rows, words]) => {
  for (const kind of KINDS) {
    const result = await read(kind, () => rows, { cursor });
    expect([result.doubtKind, result.cursor]).toEqual(['out-of-order', undefined]);
    // Offset pages overlap, so they show any disorder within a page.
    if (kind !== 'offset') expect(result.doubt).toContain(words);
  }
});

test.each([
  [{ field: 'at' }, 'incremental.param: give the param'],
  [{ field: 'at', stopAtCursor: true, param: 'since' }, 'incremental.param: `stopAtCursor` sends no filter'],
  [{ type: 'id', stopAtCursor: true, endParam: 'to' }, 'incremental.endParam: `stopAtCursor` sends no filter'],
  [{ type: 'token', field: 'sync', stopAtCursor: true }, 'incremental.stopAtCursor'],
])('%j is refused', (incremental, message) => {
  expect(problemsOf({ incremental }).join('\n')).toContain(message);
});
