// Lists that lie, and honest ones that look like them.
import { describe, expect, test } from 'vitest';
import { API, type Asked, answer, problemsOf, range, rowsOf, walk } from '../../support/walk.js';

const data = rowsOf(1, 3);
const byToken = { records: 'data', paginate: { type: 'token', path: 'token', param: 'cursor' } };

describe('a next page that the config does not lead to', () => {
  test.each<[string, object, object?]>([
    ['next', { count: 9, next: `${API}/rows?page=2` }],
    ['has_more', { has_more: true }],
    ['response_metadata.next_cursor', { response_metadata: { next_cursor: 'dGVh' } }],
    ['["@odata.nextLink"]', { '@odata.nextLink': '/rows?$skip=3' }],
    ['_links.next.href', { _links: { next: { href: '/rows?page=2' } } }],
    ['link[1].url', { link: [{ relation: 'self' }, { relation: 'next', url: '/rows?page=2' }] }],
    ['pageInfo.hasNextPage', { pageInfo: { hasNextPage: true, endCursor: 'a' } }],
    ['NextPageToken', { NextPageToken: 'a' }],
    ['LastEvaluatedKey', { LastEvaluatedKey: { id: 3 } }],
    ['isLast', { isLast: false }],
    ['meta.total_pages', { meta: { total_pages: 4 } }],
    ['pages', { page: 1, pages: 4 }],
    ['pagination.page_count', { pagination: { page_count: 4 } }],
    ['nextCursorMark', { nextCursorMark: 'AoE' }],
    ['hasMoreRows', { hasMoreRows: true }],
    ['Link', {}, { link: '</rows?page=2>; rel="next"' }],
    ['x-next-page', {}, { 'x-next-page': '2' }],
  ])('is named at %s', async (name, beside, headers) => {
    const server = () => answer({ data, ...beside }, 200, headers);
    for (const config of [{ records: 'data' }, byToken]) {
      const { doubtKind, doubt, ids } = await walk(config, server);
      expect([doubtKind, ids]).toEqual(['next-page-unread', [1, 2, 3]]);
      expect(doubt).toContain(`\`${name}\``);
    }
    expect((await walk({ records: 'data', paginate: false }, server)).doubt).toBeUndefined();
  });

  test.each<object>([
    { next: null, previous: '/rows?page=1' },
    { next_cursor: 0, next_cursor_str: '0' },
    { _links: { next: { href: null } } },
    { has_more: false, next_cursor: 'a' },
    { nextSyncToken: 'a', '@odata.deltaLink': '/delta' },
    { title: 'Emma', pages: 474 },
    { book: { title: 'Emma', pageCount: 474 } },
    { account: { next_payment: '2030-01-01' } },
    { links: { next: `${API}/rows`, last: '/rows?page=1' }, total_pages: 1 },
    { data: [{ id: 1, next: '/rows/2', has_more: true }] },
  ])('is not offered by %j', async (beside) => {
    for (const config of [{ records: 'data' }, byToken])
      expect((await walk(config, () => ({ data, ...beside }))).doubt).toBeUndefined();
  });

  test("is not offered by another list, a lone record or a token cursor's own field", async () => {
    const connection = (hasNextPage: boolean) => ({ nodes: data, pageInfo: { hasNextPage } });
    const repo = () => ({ issues: connection(false), labels: connection(true) });
    expect((await walk({ records: 'issues.nodes' }, repo)).doubt).toBeUndefined();
    expect((await walk({ records: 'labels.nodes' }, repo)).doubt).toContain('labels.pageInfo.hasNextPage');
    expect((await walk({}, () => ({ id: 1, next: '/rows/2' }))).doubt).toBeUndefined();
    const synced = { records: 'data', incremental: { type: 'token', field: 'next', param: 'since' } };
    expect((await walk(synced, () => ({ data, next: 'a', next_url: '/rows?since=a' }))).doubt).toBeUndefined();
  });
});

describe('an empty page in the middle of a list', () => {
  const withheld = (first: number, last: number) => (start: number) =>
    rowsOf(1, 45)
      .slice(start, start + 10)
      .filter(({ id }) => id < first || id > last);

  test.each([
    [11, 20],
    [1, 10],
  ])('is passed when rows %i to %i are withheld', async (first, last) => {
    const from = withheld(first, last);
    const wanted = range(1, 45).filter((id) => id < first || id > last);
    const numbered = await walk({ paginate: { type: 'page' } }, ({ query }) => from((Number(query.page) - 1) * 10));
    const stable = await walk({ paginate: { type: 'offset', stable: true, size: 10 } }, ({ query }) =>
      from(Number(query.offset)),
    );
    for (const { ids, doubt } of [numbered, stable]) expect({ ids, doubt }).toEqual({ ids: wanted });
    const overlapping = await walk({ paginate: { type: 'offset', size: 10 } }, ({ query }) =>
      from(Number(query.offset)),
    );
    expect(overlapping.doubtKind).toBe('hole-in-list');
  });

  test.each([[], answer('', 404), answer('', 400), rowsOf(1, 10), rowsOf(6, 15)])(
    'is not shown by %j past the end',
    async (beyond) => {
      const server = ({ query }: Asked) =>
        Number(query.offset) > 15 ? beyond : rowsOf(1, 15).slice(Number(query.offset)).slice(0, 10);
      const { ids, doubt } = await walk({ paginate: { type: 'offset' } }, server);
      expect({ ids, doubt }).toEqual({ ids: range(1, 15) });
    },
  );
});

test.each([
  ['?page=2', '?page=2&state=open&tag=a&tag=b'],
  ['?offset=3&state=&tag=b', '?offset=3&state=open&tag=a&tag=b'],
  ['/rows/page/2', '/page/2?state=open&tag=a&tag=b'],
  ['?tag[0]=a&tag[1]=b&page=2&state=OPEN', '?tag[0]=a&tag[1]=b&page=2&state=OPEN'],
  ['?cursor=abc', '?cursor=abc'],
  ['?page=2&page_info=abc', '?page=2&page_info=abc'],
])('the next link %s is asked as %s', async (next, sent) => {
  const request = { url: `${API}/rows?state=open`, params: { tag: ['a', 'b'] } };
  const links = [next];
  const { asked } = await walk({ request, records: 'data', paginate: { type: 'link', path: 'next' } }, () => ({
    data,
    next: links.pop() ?? null,
  }));
  expect(asked[1]?.url).toBe(`${API}/rows${sent}`);
});

test('a numbered link to another origin that has lost the filter is not followed', async () => {
  const config = {
    request: { url: `${API}/rows?state=open` },
    records: 'data',
    paginate: { type: 'link', path: 'next' },
  };
  const { doubtKind, asked } = await walk(config, () => ({ data, next: 'http://127.0.0.1:2/rows?page=2' }));
  expect([doubtKind, asked.length]).toEqual(['link-lost-filter', 1]);
});

describe('an error that comes with a 200', () => {
  test('is a gap in `ids` only if it says that the item does not exist', async () => {
    const items = { type: 'ids', request: { url: `${API}/{id}` }, to: 1, records: 'data.item' };
    const saying = (type: string) => walk(items, () => ({ data: { item: null }, errors: [{ type }] }));
    expect((await saying('NOT_FOUND')).counts).toEqual({ gaps: 1 });
    await expect(saying('TIMEOUT')).rejects.toMatchObject({ kind: 'server' });
  });

  test.each<[object, object]>([
    [{ records: '$.data.edges[*].node' }, { data: null, errors: [{ message: 'timed out' }] }],
    [{ records: 'data' }, { data: [null], errors: { base: ['timed out'] } }],
    [{ records: 'members' }, { ok: false, error: 'timed out' }],
    [{}, { error: { code: 504, message: 'timed out' } }],
  ])('is retried, for %j and %j', async (config, body) => {
    await expect(walk(config, () => body)).rejects.toMatchObject({
      kind: 'server',
      message: expect.stringContaining('timed out'),
      doubt: { kind: 'error-in-response' },
    });
  });

  test.each<[object, object]>([
    [{ records: 'data' }, { data, errors: ['a field is deprecated'] }],
    [{ records: 'data' }, { data: [], errors: [], error: 'OK' }],
    [{ records: 'data' }, { data: [], error: { code: 0, message: 'all is well' } }],
    [{}, { id: 1, error: 'the job failed' }],
    [{ records: 'data', responses: [{ path: 'error', means: 'end' }] }, { error: 'no results' }],
  ])('is no fault, for %j and %j', async (config, body) => {
    expect((await walk(config, () => body)).doubt).toBeUndefined();
  });
});

describe('the count at totalPath', () => {
  const linked = { records: 'data', paginate: { type: 'link', path: 'next', totalPath: 'count' } };
  const timed = { ...linked, incremental: { field: 'at', param: 'since' } };
  const at = (day: number) => `2026-01-0${day}T00:00:00Z`;
  const pageOf = (rows: object[], { query }: Asked, size = 10) => {
    const page = Number(query.page ?? 1);
    const next = page * size < rows.length ? `?page=${page + 1}` : null;
    return { count: rows.length, next, data: rows.slice((page - 1) * size, page * size) };
  };

  test('is reached by another sweep when edits move rows during the first', async () => {
    const rows = range(1, 40).map((id) => ({ id, at: at(1) }));
    let edits = 2;
    const { ids, doubt, counts } = await walk(timed, (asked) => {
      const page = pageOf(rows, asked);
      if (edits-- > 0) rows.push(...rows.splice(0, 1).map((row) => ({ ...row, at: at(2) })));
      return page;
    });
    expect({ ids, doubt, sweeps: counts.sweeps }).toEqual({ ids: range(1, 40), sweeps: 2 });
  });

  test('is a doubt when rows repeat in the place of others in every sweep', async () => {
    const { doubt, counts } = await walk(timed, (asked) => pageOf([...rowsOf(1, 10), ...rowsOf(9, 18)], asked));
    expect([doubt, counts.sweeps]).toEqual([expect.stringMatching(/18 distinct records.*of 20/), 3]);
  });

  test('is no doubt when a list that gave nothing then counts nothing, and is one while it counts more', async () => {
    let count = 1;
    const emptied = await walk(timed, () => ({ count: count-- > 0 ? 1 : 0, next: null, data: [] }));
    expect([emptied.doubt, emptied.counts.sweeps]).toEqual([undefined, 2]);
    expect((await walk(timed, () => ({ count: 1, next: null, data: [] }))).doubt).toMatch(/0 distinct records.*of 1/);
  });

  test.each([{ type: 'link', path: 'next' }, { type: 'page' }, { type: 'offset' }, { type: 'after', param: 'after' }])(
    'is no doubt when a list by $type is emptied after its first page',
    async (paginate) => {
      let rows = rowsOf(1, 15);
      const { ids, doubt } = await walk({ ...linked, paginate: { ...paginate, totalPath: 'count' } }, (asked) => {
        const page = pageOf(rows, asked);
        rows = [];
        return page;
      });
      expect({ ids, doubt }).toEqual({ ids: range(1, 10), doubt: undefined });
    },
  );

  test('is a doubt when only the later pages are empty and count nothing', async () => {
    const paginate = { type: 'page', totalPath: 'count' };
    const { doubt } = await walk({ ...linked, paginate }, (asked) =>
      pageOf(asked.query.page === '1' ? rowsOf(1, 15) : [], asked),
    );
    expect(doubt).toMatch(/10 distinct records.*of 15/);
  });

  test('counts the versions of a record, and null places', async () => {
    const log = [...range(1, 10).map((id) => ({ id, at: at(1) })), { id: 1, at: at(2) }, null];
    for (const size of [10, 20])
      expect((await walk(timed, (asked) => pageOf(log as object[], asked, size))).doubt).toBeUndefined();
  });

  test('costs an honest list no second sweep, however long', async () => {
    const rows = rowsOf(1, 20_000);
    const { doubt, asked } = await walk(linked, (request) => pageOf(rows, request, 2_000));
    expect([doubt, asked.length]).toEqual([undefined, 10]);
  });
});

describe('parents', () => {
  const child = { parent: 'p', request: { url: `${API}/of/{parent.id}` } };
  const parentRows = (count: number) =>
    rowsOf(1, count).map((value) => ({ seq: value.id, key: `${value.id}`, op: 'insert' as const, value }));
  const gone = () => answer('', 404);

  test('that all answer 404 are a doubt in a full walk, and from five on in any', async () => {
    const kindFor = async (count: number, options: object = {}, config: object = {}) =>
      (await walk({ ...child, ...config }, gone, { parentRows: parentRows(count), ...options })).doubtKind;
    const later = { cursor: { parent: { seq: 1 } } };
    expect([await kindFor(1), await kindFor(6, later)]).toEqual(['parents-not-found', 'parents-not-found']);
    expect([await kindFor(0), await kindFor(5, later)]).toEqual([undefined, undefined]);
    expect(await kindFor(6, {}, { responses: [{ status: 404, means: 'end' }] })).toBeUndefined();
  });

  test('are needed by `refresh` and `reconcile`', () => {
    expect(problemsOf({ refresh: 'always', reconcile: '1d' })).toEqual([
      expect.stringMatching(/^refresh: needs `parent`/),
      expect.stringMatching(/^reconcile: needs `parent`/),
    ]);
  });
});
