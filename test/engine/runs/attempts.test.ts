import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openWeir, type WeirConfig } from '../../../library/index.js';
import { openApp } from '../../../shared/app/app.js';
import { html, links, reply, routes, serve } from '../../support/origin.js';
import { scratchFolder } from '../../support/stores.js';

const QUICK = { rate: 'unlimited', retry: { server: [], tiers: ['1h'] } };

async function client(sources: object) {
  const options = { dir: join(scratchFolder(), 'store'), config: { sources } as WeirConfig };
  async function retry() {
    const app = openApp(options);
    return (await app.wait(await app.retry([]), { log() {} }).finally(app.close))[0];
  }
  return { weir: await openWeir(options), options, retry };
}

async function brokenSite() {
  const table: Parameters<typeof routes>[0] = {
    '/': links(['/a', '/b']),
    '/a': html('no', 403),
    '/b': html('no', 500),
    '/c': 'c',
  };
  const { url, hits } = await serve(routes(table));
  const made = await client({ s: { type: 'site', start: [`${url}/`], ...QUICK } });
  expect(await made.weir.run('s', { id: 'night' })).toMatchObject({ status: 'partial', failures: 1, waiting: 1 });
  return {
    ...made,
    url,
    table,
    asked: () =>
      hits
        .splice(0)
        .map(({ path }) => path)
        .sort(),
  };
}

test('the id of a partial run asks for its failed and waiting tasks and what they lead to, until it is whole', async () => {
  const { weir, table, asked } = await brokenSite();
  asked();
  table['/a'] = links(['/c']);
  expect([(await weir.run('s', { id: 'night' })).status, asked()]).toEqual(['partial', ['/a', '/b', '/c']]);
  table['/b'] = 'b';
  await weir.start('s', { id: 'night' });
  const summary = await weir.wait('s', 'night');
  expect([summary.status, asked()]).toEqual(['complete', ['/b']]);
  expect(summary).not.toHaveProperty('walk');
  expect([await weir.run('s', { id: 'night' }), asked()]).toEqual([summary, []]);
});

test('a retry makes it whole, but not one that dismissed tasks are missing from', async () => {
  for (const isDismissed of [false, true]) {
    const { weir, url, table, retry } = await brokenSite();
    if (isDismissed) await weir.dismiss('s', { urls: [`${url}/a`] });
    Object.assign(table, { '/a': 'a', '/b': 'b' });
    expect(await retry()).toMatchObject({ status: 'complete' });
    expect((await weir.wait('s', 'night')).status).toBe(isDismissed ? 'partial' : 'complete');
    expect((await weir.run('s', { id: 'night' })).status).toBe('complete');
  }
});

test('a backfill whose tasks a later walk has replaced is read again', async () => {
  let isDown = true;
  const { url } = await serve((request, response, at) =>
    (isDown && at.pathname === '/2' ? reply('no', {}, 403) : reply(`{"id":${at.pathname.slice(1)}}`))(
      request,
      response,
      at,
    ),
  );
  const { weir } = await client({ s: { type: 'ids', request: { url: `${url}/{id}` }, to: 9, ...QUICK } });
  const first = { id: 'first', from: '1', to: '2' };
  await weir.run('s', first);
  expect(await weir.run('s', { id: 'second', from: '3', to: '4' })).toMatchObject({ status: 'complete' });
  expect((await weir.wait('s', 'first')).status).toBe('partial');
  isDown = false;
  expect(await weir.run('s', first)).toMatchObject({ status: 'complete', inserts: 1 });
  expect((await weir.wait('s', 'first')).status).toBe('complete');
});

test('a child asks for the parents that the second attempt has found', async () => {
  let ids = [1, 2];
  const { url, hitsOf } = await serve((request, response, at) => {
    const id = Number(at.pathname.split('/')[2]);
    return (
      ids.includes(id) ? reply(at.pathname.startsWith('/p') ? `{"id":${id}}` : `[{"id":${id}}]`) : reply('no', {}, 403)
    )(request, response, at);
  });
  const parents = (to: number) => ({ type: 'ids', request: { url: `${url}/p/{id}` }, to, ...QUICK });
  const sources = {
    p: parents(2),
    c: { type: 'api', parent: 'p', request: { url: `${url}/c/{parent.id}` }, ...QUICK },
  };
  const { options } = await client(sources);
  async function runBoth(id: string) {
    const app = openApp(options);
    const ends = await app.wait(await app.start([], { id }), { log() {} }).finally(app.close);
    return ends.map((end) => end?.status);
  }
  await runBoth('before');
  sources.p = parents(3);
  expect(await runBoth('night')).toEqual(['partial', 'complete']);
  ids = [1, 2, 3];
  expect([await runBoth('night'), hitsOf('/c/3').length]).toEqual([['complete', 'complete'], 1]);
});
