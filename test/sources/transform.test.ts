import { describe, expect, test } from 'vitest';
import { openWeir } from '../../library/index.js';
import { openApp } from '../../shared/app/app.js';
import { compileFilter } from '../../shared/base/records/filter.js';
import { type JsonObject, parseJson, stringifyJson } from '../../shared/base/records/json.js';
import { compilePath } from '../../shared/base/records/path.js';
import { reshaper } from '../../shared/sources/transform.js';
import { API, refusal, resolve, SITE } from '../support/config.js';
import { testBench } from '../support/engine.js';
import { serve } from '../support/origin.js';
import { createProject } from '../support/project.js';

const parse = (text: string) => parseJson(text) as JsonObject;
const bare = ({ _weir, ...record }: Record<string, unknown>) => record;

const serveJson = (answer: (url: URL) => unknown) =>
  serve((request, response) =>
    response
      .writeHead(200, { 'content-type': 'application/json' })
      .end(JSON.stringify(answer(new URL(request.url ?? '', 'http://origin')))),
  );
const api = (url: string, rest: object) => ({ type: 'api', request: { url }, rate: 'unlimited', ...rest });

describe('where', () => {
  const record = parse(
    '{"id":9007199254740993,"price":0.50,"cell":"12.5","zip":"01","none":null,"items":[{"n":1.0},{"n":2.50}]}',
  );

  test.for([
    ['@.id == 9007199254740993', true],
    ['@.id == 9007199254740992', false],
    ['@.id > 9007199254740992', true],
    ['@.price == 0.5 && @.price > 0.05 && @.price >= 0.0 && @.price > -0.5', true],
    ['@.cell > 9 && 13 > @.cell', true],
    ["@.zip == '1' || @.cell == '0.5'", false],
    ['@.items[?@.n == 2.5] && length(@.items) == 2 && count(@.items[?@.n < 2]) == 1', true],
    ['@.missing > 0 || @.none < 1 || @.missing == 0', false],
    ['@.missing != 0 && @.none == null && !@.missing', true],
    ["!(@.price < $.id) || match(@.zip, '1.')", false],
  ] as const)('%s is %s', ([filter, kept]) => expect(compileFilter(filter)(record)).toBe(kept));

  test('any JSONPath takes a number below one', () => {
    expect(compilePath("$[?@ > 0.25 || @ == '0.5']").select([0.1, 0.5, '0.5'])).toEqual([0.5, '0.5']);
  });
});

test.for([
  [{ rename: { a: 'b', b: 'a', gone: 'c' } }, '{"a":1.0,"b":2}', '{"b":1.0,"a":2}'],
  [{ rename: { 'a.b': 'c' }, drop: ['a.d'] }, '{"a":{"b":null,"d":1,"e":1e400}}', '{"a":{"e":1e400},"c":null}'],
  [{ drop: ['$.l[*].x', 'm[0]', 'm[-1]'] }, '{"l":[{"x":1,"y":[2]}],"m":[1,[2],3]}', '{"l":[{"y":[2]}],"m":[[2]]}'],
  [{ drop: ['$..x'] }, '{"x":{"x":1},"__proto__":{"x":1,"y":2}}', '{"__proto__":{"y":2}}'],
] as const)('%j reshapes %s', ([transform, before, after]) => {
  const record = parse(before);
  expect(stringifyJson(reshaper({ set: {}, rename: {}, drop: [], ...(transform as object) })(record))).toBe(after);
  expect(stringifyJson(record)).toBe(before);
});

test.for([
  [{ where: 'total > 0' }, 'transform.where: this is no JSONPath filter'],
  [{ where: '@.a, ?@.b' }, 'it must be one test'],
  [{ rename: { '$.a[*]': 'b' } }, 'must name one place'],
  [{ rename: { 'a[': 'b' } }, 'is not a path'],
  [{ rename: { a: 'c', b: 'c' } }, 'two fields get the same name'],
  [{ drop: '$' }, 'this is the whole record'],
  [{ set: { a: '{each.shop}' } }, 'no value for {each.shop}'],
  [{ set: { a: '{parent.id}' } }, 'no value for {parent.id}'],
] as const)('%j is refused', async ([transform, message]) => {
  expect(await refusal(resolve({ sources: { s: { ...API, transform } } }))).toContain(message);
});

test('what `where` drops counts as found, and a changed transform reads everything again', async () => {
  const all = [1, 2, 3, 4].map((n) => ({ number: n, id: 'shared', total: n % 2 }));
  const origin = await serveJson(({ searchParams: query }) => {
    const data = all.filter(({ number }) => number > Number(query.get('after')));
    const offset = Number(query.get('offset'));
    return { count: data.length, data: data.slice(offset, offset + 2) };
  });
  const source = (where: string) =>
    api(origin.url, {
      records: 'data',
      paginate: { type: 'offset', param: 'offset', totalPath: 'count' },
      incremental: { type: 'id', field: 'number', param: 'after' },
      transform: { where, rename: { number: 'id' } },
    });
  const bench = testBench(source('@.total > 0'));
  expect(await bench.run()).toMatchObject({ status: 'complete', inserts: 2 });
  expect(await bench.run()).toMatchObject({ status: 'complete', rows: 0 });
  bench.source = source('@.total >= 0');
  await bench.run();
  expect(await bench.changes()).toEqual(['insert 1', 'insert 3', 'insert 2', 'insert 4']);
});

test("a record's versions are told apart by a cursor field that was renamed", async () => {
  const origin = await serveJson(() => [2, 1].map((day) => ({ id: 1, meta: { at: `2026-01-0${day}T00:00:00Z` } })));
  const transform = { rename: { 'meta.at': 'updated' }, drop: 'meta' };
  const bench = testBench(api(origin.url, { incremental: { field: 'meta.at', param: 'since' }, transform }));
  expect(await bench.run()).toMatchObject({ status: 'complete' });
  expect((await bench.rows()).map(bare)).toEqual([{ id: 1, updated: '2026-01-02T00:00:00Z' }]);
});

test('an ids source can set the id that it asked for', async () => {
  const origin = await serveJson(() => ({ name: 'x' }));
  const bench = testBench(api(`${origin.url}/{id}`, { type: 'ids', to: 1, transform: { set: { id: '{id}' } } }));
  await bench.run();
  expect((await bench.rows()).map(bare)).toEqual([{ id: 1, name: 'x' }]);
});

describe('on a site', () => {
  async function site(rest: object) {
    let visits = 0;
    const page = () => `<h1>Desk</h1><p><b>Oak</b><i>${++visits}</i></p><p><b>Ash</b><i>0</i></p>`;
    const origin = await serve((_, response) => response.writeHead(200, { 'content-type': 'text/html' }).end(page()));
    return testBench({ ...SITE, start: origin.url, robots: false, rate: 'unlimited', ...rest });
  }

  test('a dropped field is no part of the key of a record that has none', async () => {
    const extract = [{ each: 'p', fields: { wood: 'b', views: 'i' } }];
    const bench = await site({ extract, transform: { where: '@.views > 0', drop: 'views' } });
    expect(await bench.run()).toMatchObject({ inserts: 1, counts: { filtered: 1 } });
    expect(await bench.run()).toMatchObject({ status: 'complete', rows: 0 });
  });

  test.for([{ fields: { name: 'h1' } }, { each: 'h1', fields: { name: { css: ':scope' } } }])(
    "each record in the `record` hook's list is kept, with %j",
    async (rule) => {
      const record = (one: object) => ['S', 'L'].map((size) => ({ ...one, size }));
      const bench = await site({ extract: [rule], hooks: { record } });
      await bench.run();
      expect((await bench.rows()).map(({ size }) => size).sort()).toEqual(['L', 'S']);
      expect(await bench.run()).toMatchObject({ status: 'complete', rows: 0 });
    },
  );
});

test("a run, a preview and a replay all fill in a parent's fields and `forEach`", async () => {
  const origin = await serveJson(({ pathname }) =>
    pathname === '/orgs'
      ? [{ id: 7, name: 'acme' }]
      : [
          { id: 1, open: true },
          { id: 2, open: false },
        ],
  );
  const project = createProject();
  const options = (where: string) => {
    const set = { org: '{parent.name}', shop: '{each.shop}', label: 'by {parent.owner}' };
    const child = { parent: 'orgs', forEach: { shop: [5] }, archive: true, transform: { where, set } };
    const sources = { orgs: api(`${origin.url}/orgs`, {}), s: api(`${origin.url}/{parent.id}/{each.shop}`, child) };
    return { dir: `${project.dir}/.weir`, config: { sources } as never };
  };
  const record = (id: number) => ({ id, open: id === 1, org: 'acme', shop: 5, label: null });
  const weir = await openWeir(options('@.open == true'));
  await weir.run('orgs');
  await weir.run('s');
  expect(project.rows('s').map(bare)).toEqual([record(1)]);

  const app = openApp(options('@.open == false'));
  try {
    expect(await app.previewPage({ source: 's' })).toMatchObject({
      records: [{ record: record(2) }],
      notes: ['`transform.where` dropped 1.'],
    });
    await app.replay('s', {});
  } finally {
    app.close();
  }
  expect(project.rows('s').map(bare)).toEqual([record(1), record(2)]);
});
