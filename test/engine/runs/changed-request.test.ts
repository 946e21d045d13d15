// A cursor or a validator holds only for the request that earned it.
import { expect, test } from 'vitest';
import { setCursor } from '../../../shared/engine/state/cursors.js';
import { readHead } from '../../../shared/engine/state/head.js';
import { testBench } from '../../support/engine.js';
import { HTML, serve } from '../../support/origin.js';

/** `/old` lists the ids 1 to 3, and any other path 101 to 103. */
async function cursoredList(options = {}, tuning = {}) {
  const { url } = await serve((request, response) => {
    const { pathname, searchParams } = new URL(request.url, url);
    const ids = (pathname === '/old' ? [1, 2, 3] : [101, 102, 103]).filter((id) => id > +searchParams.get('after'));
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(ids.map((id) => ({ id }))));
  });
  const source = { type: 'api', request: { url }, incremental: { type: 'id', param: 'after' }, rate: 'unlimited' };
  const bench = testBench({ ...source, ...options }, { tuning });
  await bench.run();
  const runWith = (change) => Object.assign(bench, { source: { ...bench.source, ...change } }).run();
  return { url, bench, runWith };
}

test('another path is read in full, and its cursor replaces a later one', async () => {
  const { url, bench, runWith } = await cursoredList();
  expect(await runWith({ request: { url: `${url}/old` } })).toMatchObject({ mode: 'full', inserts: 3 });
  expect(JSON.stringify((await readHead(bench.store, 's')).cursor)).not.toContain('103');
  expect(await bench.run()).toMatchObject({ mode: 'incremental', rows: 0 });
});

test.each([false, true])('a changed header makes one run full (where canaries may run: %s)', async (canaries) => {
  const { bench, runWith } = await cursoredList({}, { canaries });
  expect(await runWith({ headers: { 'x-scope': 'all' } })).toMatchObject({ mode: 'full' });
  expect(await bench.run()).toMatchObject({ mode: 'incremental' });
});

test('another encoding makes a run full', async () => {
  const { runWith } = await cursoredList();
  expect(await runWith({ encoding: 'windows-1252' })).toMatchObject({ mode: 'full' });
});

test('a new credential, rate or lookback changes nothing', async () => {
  const { runWith } = await cursoredList({ headers: { authorization: 'Bearer first-made-up-token' } });
  const incremental = { type: 'id', param: 'after', lookback: 1 };
  const change = { headers: { authorization: 'Bearer second-made-up-token' }, rate: '90/s', incremental };
  expect(await runWith(change)).toMatchObject({ mode: 'incremental' });
});

test('a cursor that is set by hand is taken to fit the request as it is then', async () => {
  const { bench, runWith } = await cursoredList();
  await setCursor(bench.store, 's', (await readHead(bench.store, 's')).cursor, 'cursor set');
  expect(await runWith({ headers: { 'x-scope': 'all' } })).toMatchObject({ mode: 'incremental' });
});

test('a page whose validator never changes is read again by --full, and after reconcile', async () => {
  let title = 'old';
  const { url } = await serve((request, response) => {
    if (request.headers['if-none-match']) response.writeHead(304).end();
    else response.writeHead(200, { ...HTML, etag: '"1"' }).end(`<h1>${title}</h1>`);
  });
  const bench = testBench({ type: 'site', start: [url], robots: false, rate: 'unlimited' });
  await bench.run();
  title = 'new';
  expect(await bench.run()).toMatchObject({ updates: 0, counts: { unchanged: 1 } });
  expect(await bench.run({ kind: 'full' })).toMatchObject({ updates: 1 });
  title = 'newer';
  expect(await bench.run()).toMatchObject({ updates: 0 });
  bench.source = { ...bench.source, reconcile: '1ms' };
  expect(await bench.run()).toMatchObject({ updates: 1 });
});
