import { expect, test } from 'vitest';
import { testBench } from '../../support/engine.js';
import { serve } from '../../support/origin.js';
import { API, type Asked, problemsOf, range, sourceOf, walk } from '../../support/walk.js';

const day = (number: number) => `2026-03-0${number}T00:00:00Z`;
const request = { url: `${API}/{each.region}` };
const incremental = { field: 'at', param: 'since', start: day(1), lookback: '0s' };
const regions = (...region: string[]) => ({ request, forEach: { region }, incremental });
const newest: Record<string, number> = { '/eu': 8, '/us': 3, '/ap': 5 };
const server = ({ path }: Asked) => (path in newest ? [{ id: path, at: day(newest[path] ?? 0) }] : []);
const since = ({ asked }: { asked: Asked[] }) => asked.map(({ path, query }) => `${path} ${query.since}`);

test('every combination is a list, whose values keep their types and may name a host', async () => {
  const config = {
    request: { url: 'https://{each.region}.api.example/{each.kind}', json: { year: '{each.year}' } },
    forEach: { region: ['eu', 'us'], kind: ['a/b'], year: [2025, 2026] },
  };
  const { asked, cursor } = await walk(config, () => []);
  expect(asked.map(({ url, body }) => `${url} ${body}`)).toEqual(
    ['eu', 'us'].flatMap((region) =>
      [2025, 2026].map((year) => `https://${region}.api.example/a%2Fb {"year":${year}}`),
    ),
  );
  expect(cursor).toBeUndefined();
  expect((await sourceOf(config)).source.traits.origins).toEqual(['https://eu.api.example', 'https://us.api.example']);
});

test('each value has its own cursor; a new one, and one that was removed and returns, is read from start', async () => {
  const first = await walk(regions('eu', 'us', 'empty'), server);
  expect(first.cursor).toEqual({
    each: [
      { for: { region: 'eu' }, time: day(8) },
      { for: { region: 'us' }, time: day(3) },
      { for: { region: 'empty' } },
    ],
  });
  const second = await walk(regions('ap', 'us', 'empty'), server, { cursor: first.cursor });
  expect(since(second)).toEqual([`/ap ${day(1)}`, `/us ${day(3)}`, `/empty ${day(1)}`]);
  const third = await walk(regions('eu', 'ap'), server, { cursor: second.cursor });
  expect(since(third)).toEqual([`/eu ${day(1)}`, `/ap ${day(5)}`]);
});

test('a cursor from before `forEach` counts for no value, and one with values counts for no plain source', async () => {
  const gained = await walk(regions('eu', 'us'), server, { cursor: { time: day(9) } });
  expect(since(gained)).toEqual([`/eu ${day(1)}`, `/us ${day(1)}`]);
  const plain = await walk({ request: { url: `${API}/us` }, incremental }, server, { cursor: gained.cursor });
  expect([since(plain), plain.cursor]).toEqual([[`/us ${day(1)}`], { time: day(3) }]);
});

test('only a row behind its own cursor counts as missed, and a backfill reads every value', async () => {
  const cursor = { each: [{ for: { region: 'ap' }, time: day(6) }] };
  expect((await walk(regions('ap', 'us'), server, { cursor, mode: 'full' })).late).toEqual(['/ap']);
  const backfill = await walk(regions('ap', 'us'), server, { cursor, mode: 'backfill', range: { from: day(2) } });
  expect(since(backfill)).toEqual([`/ap ${day(2)}`, `/us ${day(2)}`]);
});

test('tokens are kept apart, and a doubt names its value', async () => {
  const config = {
    ...regions('eu', 'us'),
    records: 'rows',
    incremental: { type: 'token', field: 'sync', param: 'sync' },
  };
  const tokens =
    (usToken: string) =>
    ({ path }: Asked) => ({ rows: [], sync: path === '/us' ? usToken : 'e' });
  const { cursor } = await walk(config, tokens('u'));
  expect((await walk(config, tokens('u'), { cursor })).asked.map(({ query }) => query.sync)).toEqual(['e', 'u']);
  expect((await walk(config, tokens(''))).doubt).toMatch(/^For region=us: The walk found no token/);

  const long = (length: number) => walk(config, () => ({ rows: [], sync: 'x'.repeat(length) }));
  expect([(await long(49_000)).doubtKind, (await long(51_000)).doubtKind]).toEqual([undefined, 'cursor-too-large']);
});

test('a child asks every parent for a new value, and only the changed ones for the others', async () => {
  const parentRows = range(1, 3).map((id) => ({ seq: id, key: `${id}`, op: 'insert' as const, value: { id } }));
  const child = (...region: string[]) => ({
    parent: 'shops',
    request: { url: `${API}/{each.region}/{parent.id}` },
    forEach: { region },
  });
  const { cursor } = await walk(child('eu'), () => [], { parentRows: parentRows.slice(0, 2) });
  const later = await walk(child('eu', 'us'), () => [], { parentRows, cursor });
  expect(later.asked.map(({ path }) => path)).toEqual(['/eu/3', '/us/1', '/us/2', '/us/3']);
  expect((await walk(child('eu', 'us'), () => [], { parentRows, cursor: later.cursor })).asked).toEqual([]);
});

test('`cursor set` takes one value for all lists, or what `cursor show` prints', async () => {
  const { cursors } = (await sourceOf(regions('eu', 'us'))).source;
  const forAll = await walk(regions('eu', 'us', 'ap'), server, { cursor: cursors?.parse(day(2)) });
  expect(since(forAll)).toEqual([`/eu ${day(2)}`, `/us ${day(2)}`, `/ap ${day(1)}`]);
  expect(cursors?.parse(JSON.stringify(forAll.cursor))).toEqual(forAll.cursor);
  expect(cursors?.time?.(forAll.cursor)).toBe(Date.parse(day(8)));
  expect(() => cursors?.parse('{"each": [{"for": {"region": "eu"}, "time": "soon"}]}')).toThrow('not a time');
  expect(() => cursors?.parse('{"each": {"eu": "2026-01-01"}}')).toThrow('is a list of entries');
});

test.each([
  [{ request }, 'request: {each.region} needs a list of its values'],
  [{ forEach: { region: ['eu'] } }, 'forEach.region: the request has no {each.region}'],
  [{ request, forEach: { region: [] } }, 'at least one value'],
  [{ request, forEach: { region: [7, '7'] } }, 'listed twice'],
  [{ request, forEach: { region: [{ name: 'eu' }] } }, 'expected text'],
  [{ request, forEach: { region: ['..'] } }, 'would leave the path'],
  [{ request: { url: '{+each.base}/rows' }, forEach: { base: [API, 'ftp://a'] } }, 'a faulty `request.url`'],
  [{ request, forEach: { region: range(1, 501) }, incremental }, '501 lists, over the limit of 500'],
  [
    {
      request: { url: `${API}/{each.a}/{each.b}/{each.c}` },
      forEach: { a: range(1, 999), b: range(1, 999), c: range(1, 999) },
    },
    'over the limit of 10000',
  ],
  [
    { parent: 'p', request: { url: 'http://{each.a}.{parent.host}/' }, forEach: { a: ['a'] } },
    'cannot choose the host',
  ],
])('a faulty `forEach` is refused (%#)', (config, message) => {
  expect(problemsOf(config).join('\n')).toContain(message);
});

test('in a run, a record may move or be listed twice, a removed value is deleted, and a shared key is a doubt', async () => {
  const rows: Record<string, object[]> = {
    '/eu': [{ id: 1 }, { id: 2, in: 'eu' }],
    '/us': [{ id: 1 }, { id: 3 }],
    '/ap': [{ id: 4 }],
  };
  const origin = await serve((request, response) => void response.end(JSON.stringify(rows[request.url ?? ''])));
  const source = (...region: string[]) => ({
    type: 'api',
    request: { url: `${origin.url}/{each.region}` },
    forEach: { region },
    rate: 'unlimited',
    deletes: true,
  });
  const bench = testBench(source('eu', 'us', 'ap'));
  expect(await bench.run()).toMatchObject({ status: 'complete', rows: 4 });

  Object.assign(rows, { '/eu': [{ id: 1 }], '/us': [{ id: 1 }, { id: 3 }, { id: 2, in: 'us' }] });
  bench.source = source('eu', 'us');
  expect((await bench.run()).status).toBe('complete');
  expect((await bench.changes()).slice(4)).toEqual(['update 2', 'delete 4']);

  rows['/eu'] = [{ id: 2, in: 'eu' }];
  expect(await bench.run()).toMatchObject({
    status: 'partial',
    counts: { conflicts: 1 },
    doubts: [{ kind: 'shared-key' }],
  });
});
