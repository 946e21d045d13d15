import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { eraseKeys } from '../../shared/app/control/erase.js';
import type { Hooks } from '../../shared/base/options/source-options.js';
import { readLines } from '../../shared/output/read-rows.js';
import { spreadPartitions } from '../../shared/store/layout.js';
import { testBench } from '../support/engine.js';
import { type Handler, links, reply, routes, serve } from '../support/origin.js';
import { collect } from '../support/stores.js';
import { tagged } from '../support/tagged-page.js';

const JSON_TYPE = { 'content-type': 'application/json' };
const echo: Handler = async (request, response) =>
  response.writeHead(200, JSON_TYPE).end(JSON.stringify({ method: request.method, body: await text(request) }));

async function hooked(table: Record<string, Handler | string>, parse: Hooks['parse'], options = {}) {
  const site = await serve(routes(table));
  const source = { type: 'site', start: site.url, rate: 'unlimited', hooks: { parse }, retry: { parse: [] } };
  return { site, bench: testBench({ ...source, ...options }) };
}

test('requests for one URL stay apart, their data keeps every digit, and erase removes it', async () => {
  const table = { '/': '<b>desk</b><b>lamp</b>', '/stock': echo };
  const { bench } = await hooked(table, (response, { $, enqueue, data }) => {
    if (data) return { ...data, ...JSON.parse(response.text) };
    for (const item of $('b')) enqueue({ url: '/stock', body: $(item).text() }, { id: 2n ** 64n, name: 'Ann Orr' });
    return null;
  });
  expect(await bench.run()).toMatchObject({ status: 'complete', inserts: 2 });
  const rows = await bench.rows();
  expect(rows.map(({ method, body }) => `${method} ${body}`).sort()).toEqual(['POST desk', 'POST lamp']);
  expect((await collect(readLines(bench.store, 's'))).flat()[0]).toContain('"id":18446744073709551616');
  expect(await bench.run()).toMatchObject({ status: 'complete', rows: 0 });

  await eraseKeys(
    bench.store,
    's',
    rows.map(({ _weir }) => _weir.key),
  );
  for (const pk of spreadPartitions('s', 'tasks'))
    expect(JSON.stringify(await collect(bench.store.table.scan(pk)))).not.toContain('Ann Orr');
});

test('a plain URL is one task with the link to it, is found again behind a 304, and may be gone', async () => {
  const table = { '/': tagged(`<h1>Home</h1>${links(['/a'])}`), '/a': '<h1>A</h1>', '/b': '<h1>B</h1>' };
  const { site, bench } = await hooked(table, ({ url }, { $, enqueue }) => {
    if (url.endsWith('/')) for (const path of ['/a', 'b', '/gone']) enqueue(path);
    return { title: $('h1').text() };
  });
  expect(await bench.run()).toMatchObject({ status: 'complete', inserts: 3, counts: { notFound: 1 } });
  table['/b'] = '<h1>B2</h1>';
  expect(await bench.run()).toMatchObject({ status: 'complete', updates: 1, counts: { unchanged: 1 } });
  expect(site.hits.filter(({ path }) => path === '/a')).toHaveLength(2);
});

test('a task that failed keeps its request and data for a later worker', async () => {
  const table = { '/': '<h1>Home</h1>', '/stock': reply('', {}, 400) };
  const { site, bench } = await hooked(table, (response, { enqueue, data }) => {
    if (data) return { ...data, ...JSON.parse(response.text) };
    enqueue({ url: '/stock', method: 'put', body: 'desk' }, { room: 'study' });
    return null;
  });
  expect(await bench.run()).toMatchObject({ status: 'partial', failures: 1 });
  table['/stock'] = echo;
  expect(await bench.run({ kind: 'retry' })).toMatchObject({ status: 'complete' });
  expect(await bench.rows()).toMatchObject([{ room: 'study', method: 'PUT', body: 'desk' }]);
  expect(site.hits.filter(({ path }) => path === '/')).toHaveLength(1);
});

test("an API's hook can enqueue too, and `$` reads XML as XML", async () => {
  const xml = reply('<item><link>/next</link></item>', { 'content-type': 'application/xml' });
  const site = await serve(routes({ '/': reply('[{"id":1}]', JSON_TYPE), '/1': xml }));
  const parse: Hooks['parse'] = (response, context) => {
    if (context.data) return { ...context.data, link: context.$('link').text() };
    context.enqueue('/1', { id: 'child' });
    return JSON.parse(response.text);
  };
  const bench = testBench({ type: 'api', request: { url: site.url }, rate: 'unlimited', key: 'id', hooks: { parse } });
  expect(await bench.run()).toMatchObject({ status: 'complete' });
  expect(await bench.rows()).toMatchObject([{ id: 1 }, { id: 'child', link: '/next' }]);
});

test.each([
  [undefined, 'takes a URL'],
  ['mailto:a@shop.example', 'an http or https URL'],
  [{ url: '/a', json: {} }, 'not `json`'],
  [{ url: '/a', body: {} }, '`body` as text'],
])('enqueue refuses %j', async (request, message) => {
  const { bench } = await hooked({ '/': '<h1>Home</h1>' }, (_response, { enqueue }) => enqueue(request as string));
  await bench.run();
  expect((await bench.failed())[0].error).toContain(message);
});
