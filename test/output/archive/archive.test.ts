import { randomBytes } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { expect, test, vi } from 'vitest';
import { pauseSource } from '../../../shared/app/control/controls.js';
import { eraseKeys } from '../../../shared/app/control/erase.js';
import { resetSource } from '../../../shared/app/control/reset.js';
import { listArchive, readObject } from '../../../shared/output/archive/objects.js';
import { responseIn } from '../../../shared/output/archive/responses.js';
import type { Store } from '../../../shared/store/ports/store.js';
import { testBench } from '../../support/engine.js';
import { HTML, redirect, reply, routes, serve } from '../../support/origin.js';
import { collect } from '../../support/stores.js';
import { tagged } from '../../support/tagged-page.js';
import { SOON, titledSite } from '../../support/titled-site.js';
import { faultsOf, listBench, numbered, replay, textIn } from '../../support/upkeep.js';

async function archived(store: Store) {
  const responses = [];
  for (const { path } of await collect(listArchive(store, 's'))) {
    for (const record of (await readObject(store, path))?.captures.flatMap((capture) => capture.responses) ?? [])
      responses.push({ ...responseIn(record), path: new URL(responseIn(record).url).pathname, fields: record.fields });
  }
  return responses;
}

test('it keeps pages, binaries, redirects and errors, and the run is what it would be without it', async () => {
  const image = randomBytes(900);
  const site = await titledSite(
    {
      zipped: reply(gzipSync('<h1>café</h1>'), { ...HTML, 'content-encoding': 'gzip' }),
      image: reply(image, { 'content-type': 'image/png' }),
      moved: redirect('/t/zipped'),
      gone: reply('no such page', {}, 404),
      large: reply(Buffer.alloc(5000), { 'content-type': 'video/mp4', 'content-length': '5000' }),
      chunked: reply(Buffer.alloc(5000), { 'content-type': 'video/mp4' }),
    },
    { maxBodySize: '1kB' },
  );
  const bench = testBench({ ...site.source, archive: true });
  const { status, rows, counts, errors } = await testBench(site.source).run();
  expect(await bench.run()).toMatchObject({ status, rows, counts, errors });
  expect(status).toBe('complete');

  const kept = Object.fromEntries((await archived(bench.store)).map((response) => [response.path.slice(3), response]));
  expect(kept.image.body).toEqual(image);
  expect([String(kept.zipped.body), String(kept.gone.body), kept.moved.status]).toEqual([
    '<h1>café</h1>',
    'no such page',
    302,
  ]);
  expect(
    Object.keys(kept)
      .filter((name) => kept[name].fields['WARC-Truncated'])
      .sort(),
  ).toEqual(['chunked', 'large', 'moved']);

  await resetSource(bench.store, 's');
  expect(await bench.paths('archive/')).toEqual([]);
});

test('no secret reaches it, and a replay gives the same rows all the same', async () => {
  const secrets = { '${env:SECRET}': 'client-secret-1', '${env:KEY}': 'query/key-2', '${env:HEADER}': 'header-key-3' };
  const origin = await serve(
    routes({
      '/token': reply('{"access_token":"access-token-4","refresh_token":"refresh-token-5","expires_in":600}'),
      '/list': (request, response, url) => {
        const isLast = url.searchParams.has('page');
        response.writeHead(200, {
          'set-cookie': 'session=cookie-6',
          'x-auth-token': 'handed-out-7',
          ...(!isLast && { link: `<${url.href}&page=2>; rel="next"` }),
        });
        response.end(
          JSON.stringify([
            { id: Number(isLast), echo: [request.url, request.headers.authorization, request.headers['x-key']] },
          ]),
        );
      },
    }),
  );
  const bench = testBench(
    {
      type: 'api',
      request: { url: `${origin.url}/list`, params: { key: '${env:KEY}' } },
      headers: { 'x-key': '${env:HEADER}' },
      auth: { type: 'oauth2', tokenUrl: `${origin.url}/token`, clientId: 'weir', clientSecret: '${env:SECRET}' },
      paginate: { type: 'link' },
      rate: 'unlimited',
      archive: true,
    },
    { secrets },
  );
  expect(await bench.run()).toMatchObject({ status: 'complete', rows: 2 });
  const text = await textIn(bench.store, 'archive');
  expect(text).toContain('key=${env:KEY}&page=2');
  expect(text.match(/secret-1|key-[23]|token-[45]|cookie-6|out-7/g)).toBeNull();
  expect(await replay(bench, { secrets })).toMatchObject({ responses: 2, rows: 0, failures: { count: 0 } });
});

test('no task is done while its response is not durable', async () => {
  const site = await titledSite(2, { archive: true });
  const bench = testBench(site.source);
  const { blobs } = bench.store;
  const { put } = blobs;
  blobs.put = (path, content) =>
    path.startsWith('archive/') ? Promise.reject(new Error('disk full')) : put(path, content);
  await expect(bench.run()).rejects.toThrow('disk full');
  blobs.put = put;
  await bench.run();
  expect((await archived(bench.store)).map(({ path }) => path).sort()).toEqual(['/', '/t/0', '/t/1']);
});

test('erase withholds the responses that hold a key, also later ones, and clears its rivals', async () => {
  const page = (sku: string, text: string) => `<h1>${sku}</h1><p>${text}</p>`;
  const site = await titledSite(
    { a: page('A', 'private-1'), twin: page('A', 'private-2'), b: page('B', 'public') },
    { archive: true, key: 'sku', extract: [{ match: '/t/*', fields: { sku: 'h1', text: 'p' } }] },
  );
  const bench = testBench(site.source);
  await bench.run();
  expect(await textIn(bench.store, 'rivals')).toContain('private');
  expect(await eraseKeys(bench.store, 's', ['A'])).toMatchObject({ responses: 2 });
  const everything = () => textIn(bench.store, 'data', 'commits', 'staging', 'pending', 'rivals', 'archive');
  expect(await everything()).not.toContain('private');

  expect(await replay(bench)).toMatchObject({ rows: 0, holes: { keys: { count: 0 }, pages: { count: 0 } } });
  expect(await bench.run()).toMatchObject({ status: 'complete', rows: 0 });
  expect(await everything()).not.toContain('private');
  expect(await textIn(bench.store, 'archive')).toContain('public');
  expect(await faultsOf(bench.store)).toEqual([]);
});

test('erase finds the responses from before a change of `key`', async () => {
  const bench = await listBench(numbered(2), { archive: true });
  await bench.run();
  await bench.runWith(numbered(1));
  await bench.runWith(numbered(1, 3));
  bench.source = { ...bench.source, key: 'note' };
  await replay(bench, { rekey: true });
  expect(await eraseKeys(bench.store, 's', ['note-1.'])).toMatchObject({ responses: 2 });
  expect((await textIn(bench.store, 'archive')).match(/note-\d/g)).toEqual(['note-3']);
});

test('retention drops old files as a run ends, and an unchanged page is archived again in time', async () => {
  const site = await titledSite(
    { a: tagged('<h1>a</h1>') },
    { archive: true, retention: { archive: '10d', shards: '10d' } },
  );
  const bench = testBench(site.source);
  const start = Date.now();
  let days = 0;
  bench.store.clock = { ...bench.store.clock, now: () => Date.now() + days * 86_400_000 };
  const copies = [];
  for (days of [0, 4, 8, 11]) {
    await bench.run();
    copies.push(
      (await archived(bench.store))
        .filter(({ path }) => path === '/t/a')
        .map(({ fields }) => Math.round((Date.parse(fields['WARC-Date']) - start) / 86_400_000)),
    );
  }
  expect(copies).toEqual([[0], [0], [0, 8], [8]]);
  expect(await bench.paths('data/')).toEqual([]);
  expect(await faultsOf(bench.store)).toEqual([]);
});

test('an unattended worker applies retention with no run, even to a paused source', async () => {
  const site = await titledSite(1, { archive: true });
  const bench = testBench(site.source, { tuning: { unattended: true } });
  await bench.run();
  bench.source = { ...site.source, retention: { archive: '1ms' } };
  await pauseSource(bench.store, 's');
  await bench.working(() => vi.waitFor(async () => expect(await bench.paths('archive/')).toEqual([]), SOON));
  expect(await bench.rows()).toHaveLength(1);
});
