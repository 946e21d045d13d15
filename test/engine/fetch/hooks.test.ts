import { gunzipSync } from 'node:zlib';
import { expect, test, vi } from 'vitest';
import { cancelRun } from '../../../shared/app/control/controls.js';
import { LOCAL_TUNING } from '../../../shared/engine/context/tuning.js';
import { runKeeper } from '../../../shared/engine/runs/keeper.js';
import { requestRun } from '../../../shared/engine/runs/run-requests.js';
import { readHead } from '../../../shared/engine/state/head.js';
import { createEngine } from '../../../shared/engine/worker/engine.js';
import { resolve } from '../../support/config.js';
import { testBench } from '../../support/engine.js';
import { reply, serve } from '../../support/origin.js';
import { NO_RETRIES, SOON, titledSite } from '../../support/titled-site.js';

const never = () => new Promise(() => {});
const api = (url: string, more: object) => ({
  type: 'api',
  request: { url },
  rate: 'unlimited',
  retry: NO_RETRIES,
  ...more,
});
const benchFor = async (body: string, more: object) => testBench(api((await serve(reply(body))).url, more));

test.each([
  [{ request: never }, 'The request hook took longer than `hookTimeout`'],
  [{ parse: never }, 'The parse hook took longer than `hookTimeout`'],
  [{ record: never }, 'The record hook took longer than `hookTimeout`'],
  [
    { record: (row: { id: object }) => ({ id: Number(String(row.id)) }) },
    'record hook gave 9007199254740992, a number',
  ],
  [{ parse: (response: { text: string }) => JSON.parse(response.text) }, 'parse hook gave 9007199254740992, a number'],
  [{ record: () => ({ id: new Map([[1, 2]]) }) }, 'The record hook gave an object as the key "id"'],
  [{ record: () => ({ id: 1, rate: { usd: Promise.resolve(2) } }) }, 'The record hook gave a promise at "rate.usd"'],
])('the hook in %o fails its task with %s', async (hooks, error) => {
  const bench = await benchFor('[{"id":9007199254740993}]', { hooks, hookTimeout: '20ms' });
  expect(await bench.run()).toMatchObject({ status: 'partial', rows: 0 });
  expect(await bench.failed()).toMatchObject([{ error: expect.stringContaining(error) }]);
});

test("a response's own keys, and a bigint, pass through a hook", async () => {
  const record = (row: { n?: number; big?: true }) => (row.big ? { id: 2n ** 54n } : { id: row.n, ...row });
  const body = '[{"id":9007199254740993},{"n":9007199254740994},{"id":{"$oid":"a"}},{"big":true}]';
  const bench = await benchFor(body, { hooks: { record } });
  await bench.run();
  expect((await bench.rows()).map(({ _weir }) => _weir.key).sort()).toEqual([
    '18014398509481984',
    '9007199254740993',
    '9007199254740994',
    '{"$oid":"a"}',
  ]);
});

test('a cancelled run does not wait for a hook, and keeps the rows of one that is merely slow', async () => {
  const called: string[] = [];
  let finish = () => {};
  const slow = new Promise<void>((resolve) => {
    finish = resolve;
  });
  const record = (row: { title: string }) => (called.push(row.title) === 1 ? never() : slow.then(() => row));
  const bench = testBench((await titledSite(2, { hooks: { record } })).source);
  const running = bench.run();
  await vi.waitUntil(() => called.length === 2, SOON);
  await cancelRun(bench.store, 's');
  finish();
  expect(await running).toMatchObject({ status: 'cancelled', rows: 1 });
});

test('credentials are masked and counted, and a signature is sent but not stored', async () => {
  const origin = await serve((request, response, url) => {
    const page = Number(url.searchParams.get('page') ?? 1);
    const sig = url.searchParams.get('sig');
    if (page === 2 && url.pathname === '/acme-prod')
      return reply('', { location: `/moved${url.search}` }, 307)(request, response, url);
    const link = page === 1 ? `</acme-prod?sig=${sig}&page=2>; rel=next` : '';
    const rows = [{ id: `acme-prod/${page}`, self: request.url, sent: page === 1 && request.headers['x-api-key'] }];
    return reply(JSON.stringify(rows), { link })(request, response, url);
  });
  let signed = 0;
  const request = (draft: { url: string }) => {
    draft.url += `${draft.url.includes('?') ? '&' : '?'}sig=made-up-${++signed}`;
  };
  const source = api(`${origin.url}/\${env:ACCOUNT}`, {
    headers: { 'x-api-key': '${env:KEY}' },
    paginate: { type: 'link' },
    archive: true,
    hooks: { request },
  });
  const bench = testBench(source, { secrets: { '${env:ACCOUNT}': 'acme-prod', '${env:KEY}': 'made-up-key' } });
  expect(await bench.run()).toMatchObject({ status: 'complete', counts: { masked: 1 } });
  expect(origin.hits.map(({ target }) => target)).toEqual([
    '/acme-prod?sig=made-up-1',
    '/acme-prod?page=2&sig=made-up-2',
    '/moved?page=2&sig=made-up-2',
  ]);
  const rows = await bench.rows();
  expect(rows).toMatchObject([
    { id: 'acme-prod/1', self: '/acme-prod', sent: '${env:KEY}' },
    { id: 'acme-prod/2', self: '/moved?page=2', _weir: { url: `${origin.url}/moved?page=2` } },
  ]);
  const archived = await Promise.all((await bench.paths('archive/')).map((path) => bench.store.blobs.get(path)));
  const stored = JSON.stringify(rows) + archived.map((bytes) => gunzipSync(bytes as Buffer)).join('');
  expect(stored).toContain('HTTP/1.1 307');
  expect(stored).not.toContain('made-up');
  expect(await bench.run()).toMatchObject({ status: 'complete', rows: 0 });
});

test('after a change to a hook, an incremental source is read in full', async () => {
  const incremental = { field: 'at', param: 'since' };
  const bench = await benchFor('[{"id":1,"at":"2026-01-01"}]', {
    incremental,
    hooks: { record: (row: object) => row },
  });
  const modes = [(await bench.run()).mode, (await bench.run()).mode];
  bench.source = { ...bench.source, hooks: { record: (row: object) => ({ ...row, marked: true }) } };
  modes.push((await bench.run()).mode, (await bench.run()).mode);
  expect(modes).toEqual(['full', 'incremental', 'full', 'incremental']);
});

test('a worker that was there before leaves a run with other hooks alone', async () => {
  const bench = await benchFor('[{"id":1}]', { hooks: { record: (row: object) => ({ ...row, by: 'old' }) } });
  const { store } = bench;
  const engineFor = async (hooks: object) => {
    const config = await resolve({ sources: { s: { ...bench.source, ...hooks } } });
    return createEngine({ store, worker: store.worker, config, tuning: LOCAL_TUNING, log: () => {} });
  };
  const old = { ...(await engineFor({})), startedAt: 0 };
  bench.source = { ...bench.source, hooks: { record: (row: object) => ({ ...row, by: 'new' }) } };
  const hooks = (await engineFor({})).config.sources.s?.hooksDigest;
  const { id } = await requestRun(store, 's', { kind: 'run', hooks });
  const { signal } = new AbortController();

  expect(await runKeeper(old, 's', signal)).toBeUndefined();
  expect((await readHead(store, 's')).open?.phase).toBe('requested');
  await runKeeper(await engineFor({}), 's', signal);
  expect((await readHead(store, 's')).open?.phase).toBe('working');
  expect(await runKeeper(old, 's', signal)).toBeUndefined();
  await bench.follow(id);
  expect(await bench.rows()).toMatchObject([{ by: 'new' }]);
});
