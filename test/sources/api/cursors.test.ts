import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { API, type Asked, answer, range, rowsOf, walk } from '../../support/walk.js';

describe('an id cursor', () => {
  const byId = (more = {}) => ({ incremental: { type: 'id', param: 'after', ...more } });

  test.each([
    ['[{"id":9},{"id":10},{"id":2}]', '10'],
    ['[{"id":"9"},{"id":"10"}]', '10'],
    ['[{"id":9007199254740993},{"id":9007199254740992}]', '9007199254740993'],
    ['[{"id":"zz"},{"id":"100"}]', '100'],
  ])('after %s asks from %s', async (body, after) => {
    const { cursor } = await walk(byId(), () => answer(body));
    expect((await walk(byId(), () => [], { cursor })).asked[0]?.query).toEqual({ after });
  });

  test('reads each row of a growing list once, whatever the size of its ids and the order of a page', async () => {
    const runs = fc.array(fc.array(fc.integer({ min: 1, max: 500 }), { maxLength: 5 }), { maxLength: 6 });
    const first = fc.constantFrom(0n, 2n ** 53n - 900n, 10n ** 20n - 900n);
    const property = fc.asyncProperty(
      first,
      runs,
      fc.constantFrom('', '"'),
      fc.boolean(),
      async (start, gaps, quote, newestFirst) => {
        const [ids, read]: [bigint[], string[]] = [[], []];
        let cursor: unknown;
        for (const added of gaps) {
          for (const gap of added) ids.push((ids.at(-1) ?? start) + BigInt(gap));
          const server = ({ query }: Asked) => {
            const rows = ids.filter((id) => id > BigInt(query.after ?? 0)).map((id) => `{"id":${quote}${id}${quote}}`);
            return answer(`[${newestFirst ? rows.reverse() : rows}]`);
          };
          const result = await walk(byId(), server, { cursor });
          read.push(...result.records.keys());
          cursor = result.cursor ?? cursor;
        }
        expect(read.sort()).toEqual(ids.map(String).sort());
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 100 });
  });

  test('looks back by a number of ids, and marks what a full walk finds behind that', async () => {
    const options = { cursor: { id: 10 } };
    const { asked, cursor } = await walk(byId({ lookback: 3 }), () => rowsOf(8, 9), options);
    expect([asked[0]?.query, cursor]).toEqual([{ after: '7' }, { id: 10 }]);
    expect((await walk(byId({ lookback: 3 }), () => rowsOf(6, 11), { ...options, mode: 'full' })).late).toEqual([
      '6',
      '7',
    ]);
  });

  test.each([1, -1])('splits a capped list, in order %i, and backfills in windows', async (order) => {
    const config = byId({ endParam: 'before', step: 30, maxResults: 10 });
    const server = ({ query }: Asked) =>
      rowsOf(Number(query.after ?? 0) + 1, Math.min(100, Number(query.before ?? 101) - 1))
        .sort((a, b) => order * (a.id - b.id))
        .slice(0, 10);
    const { ids, cursor } = await walk(config, server);
    expect([ids, cursor]).toEqual([range(1, 100), { id: 100 }]);
    expect((await walk(config, server, { mode: 'backfill', range: { from: '10', to: '80' } })).ids).toEqual(
      range(11, 79),
    );
  });
});

describe('a token cursor', () => {
  const paginate = { type: 'token', path: 'next', param: 'page' };
  const sync = { records: 'rows', paginate, incremental: { type: 'token', field: 'sync', param: 'sync' } };
  const server = ({ query }: Asked) => {
    if (query.sync === 'old') return answer('', 410);
    return query.page ? { rows: rowsOf(2, 2), sync: 'new' } : { rows: rowsOf(1, 1), next: 'b' };
  };

  test('is the last that the walk was given, and goes with every page of the next', async () => {
    const { asked, cursor } = await walk(sync, server, { cursor: { token: 'kept' } });
    expect(asked.map(({ query }) => query)).toEqual([{ sync: 'kept' }, { sync: 'kept', page: 'b' }]);
    expect(cursor).toEqual({ token: 'new' });
  });

  test('is dropped when it has expired', async () => {
    const { asked, cursor, ids } = await walk(sync, server, { cursor: { token: 'old' } });
    expect([asked[1]?.query, cursor, ids]).toEqual([{}, { token: 'new' }, [1, 2]]);
  });

  test("may be the paginator's own, which stays put when there is nothing new", async () => {
    const config = { records: 'rows', paginate, incremental: { type: 'token' } };
    const log = ({ query }: Asked) => {
      const at = Number(query.page ?? 0);
      return { rows: rowsOf(at + 1, Math.min(at + 2, 4)), next: Math.min(at + 2, 4) };
    };
    const first = await walk(config, log);
    expect([first.ids, first.cursor, first.doubt]).toEqual([range(1, 4), { token: 4 }, undefined]);
    const second = await walk(config, log, { cursor: first.cursor });
    expect([second.asked[0]?.query, second.ids, second.cursor]).toEqual([{ page: '4' }, [], { token: 4 }]);
  });

  test('may be a link', async () => {
    const config = {
      records: 'rows',
      paginate: { type: 'link', path: 'next' },
      incremental: { type: 'token', field: 'delta' },
    };
    const { cursor } = await walk(config, () => ({ rows: [], delta: '/changes?d=1' }));
    expect((await walk(config, () => ({ rows: [] }), { cursor })).asked[0]?.url).toBe(`${API}/changes?d=1`);
  });
});
