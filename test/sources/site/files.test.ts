import { hash } from 'node:crypto';
import { expect, test, vi } from 'vitest';
import { eraseKeys } from '../../../shared/app/control/erase.js';
import { recoverSource } from '../../../shared/app/control/recover.js';
import { resetSource } from '../../../shared/app/control/reset.js';
import { replayArchive } from '../../../shared/app/replay/replay.js';
import { loadSource } from '../../../shared/engine/context/source-runtime.js';
import { filePath, publishFile } from '../../../shared/output/files/contents.js';
import { extensionFor } from '../../../shared/output/files/extension.js';
import { sweepFiles } from '../../../shared/output/files/sweep.js';
import { verify } from '../../../shared/output/verify/verify.js';
import { allPartitions, downloadPath } from '../../../shared/store/layout.js';
import { resolve } from '../../support/config.js';
import { testBench } from '../../support/engine.js';
import { type Handler, html, links, redirect, reply, routes, serve } from '../../support/origin.js';
import { embeddedStore } from '../../support/stores.js';

const PNG = { 'content-type': 'image/png' };
const pathOf = (content: string | Buffer, extension = 'png') => filePath('s', hash('sha256', content), extension);
const card = (name: string, src: string) => `<li><b>${name}</b><img src="${src}"></li>`;

function image(content: string | Buffer): Handler {
  const etag = `"${hash('sha1', content)}"`;
  return (request, response) =>
    request.headers['if-none-match'] === etag
      ? response.writeHead(304).end()
      : response.writeHead(200, { ...PNG, etag }).end(content);
}

const rules = (photo = {}, more = {}) => [
  { each: 'li', fields: { name: 'b', photo: { css: 'img', type: 'file', ...photo }, ...more } },
];

async function shop(table: Record<string, Handler | string>, options = {}, robots?: string) {
  const site = await serve(routes(table), { robots });
  const source = { type: 'site', start: site.url, rate: 'unlimited', key: 'name', extract: rules(), ...options };
  const bench = testBench(source);
  const photos = async () => Object.fromEntries((await bench.rows()).map(({ name, photo }) => [name, photo?.path]));
  const configure = (more: object) => Object.assign(bench, { source: { ...source, ...more } });
  const loaded = async () => {
    const config = await resolve({ name: 'test', sources: { s: bench.source } });
    return { runtime: await loadSource(config.sources.s, config.redactor), redactor: config.redactor };
  };
  return Object.assign(bench, { site, photos, configure, loaded, files: () => bench.paths('files/') });
}

test('equal content is stored once, is not downloaded while unchanged, and gives an update when it changes', async () => {
  const large = Buffer.alloc(3 * 2 ** 20, 7);
  const table = {
    '/':
      card('a', '/a.png') + card('b', '/a.png') + card('c', '/copy.jpeg') + card('d', '/blank.gif" data-src="/large'),
    '/a.png': image('oak'),
    '/copy.jpeg': reply('oak', { 'content-type': 'image/jpeg' }),
    '/large': image(large),
  };
  const bench = await shop(table);
  expect(await bench.run()).toMatchObject({ status: 'complete', inserts: 4 });
  expect((await bench.rows()).find(({ name }) => name === 'c').photo).toEqual({
    url: `${bench.site.url}/copy.jpeg`,
    path: pathOf('oak'),
    bytes: 3,
    sha256: hash('sha256', 'oak'),
    contentType: 'image/jpeg',
  });
  expect(await bench.files()).toEqual([pathOf('oak'), pathOf(large)].sort());
  expect((await bench.store.blobs.get(pathOf(large)))?.equals(large)).toBe(true);
  expect(await bench.paths('downloads/')).toEqual([]);

  table['/a.png'] = image('ash');
  expect(await bench.run()).toMatchObject({ status: 'complete', rows: 2, updates: 2 });
  const asked = (path: string) => bench.site.hits.filter((hit) => hit.path === path);
  expect(asked('/a.png')).toHaveLength(2);
  expect(asked('/large').map(({ headers }) => 'if-none-match' in headers)).toEqual([false, true]);
  expect(await bench.photos()).toMatchObject({ a: pathOf('ash'), c: pathOf('oak') });
});

test.each([
  ['is gone', reply('', {}, 404), 'it is not there'],
  ['is a sign-in page', html('<form></form>'), 'A web page answered'],
  ['declares too much', reply(Buffer.alloc(2_000), { 'content-length': '2000' }), 'larger than `maxFileSize`'],
  ['streams too much', reply(Buffer.alloc(2_000)), 'larger than `maxFileSize`'],
])('a record whose file %s is left out, and the run is in doubt', async (_what, answer, reason) => {
  const table = { '/': card('a', '/a') + card('b', '/b'), '/a': image('oak'), '/b': answer };
  const bench = await shop(table, { maxFileSize: '1kB' });
  const { status, doubts } = await bench.run();
  expect([status, doubts[0].kind, doubts[0].message]).toEqual([
    'partial',
    'file-missing',
    expect.stringContaining(reason),
  ]);
  expect(await bench.photos()).toEqual({ a: pathOf('oak') });
  table['/b'] = image('ash');
  expect(await bench.run()).toMatchObject({ status: 'complete', rows: 1 });
});

test('a page whose only file fails is a failure, and its links are followed', async () => {
  const table = { '/': card('a', '/a') + links(['/2']), '/2': card('b', '/b'), '/b': image('ash') };
  const bench = await shop(table, {}, 'User-agent: *\nDisallow: /a');
  expect(await bench.run()).toMatchObject({ status: 'partial', failures: 1, rows: 1 });
  expect((await bench.failed())[0].error).toContain('/a cannot be downloaded: robots.txt forbids it');
  bench.configure({ extract: rules({ allowMissing: true }) });
  expect(await bench.run()).toMatchObject({ status: 'complete', counts: { missingFiles: 1 } });
  expect(await bench.photos()).toEqual({ a: undefined, b: pathOf('ash') });
});

test('a file that is cut short is tried again, and the files before it are not', async () => {
  const table = { '/': card('a', '/a') + card('b', '/b'), '/a': reply('oak', PNG), '/b': reply('') };
  table['/b'] = (_request, response) => {
    table['/b'] = image('ash');
    response.writeHead(200, { ...PNG, 'content-length': 3 }).write('a', () => response.destroy());
  };
  const bench = await shop(table, { retry: { network: ['1ms'] } });
  expect(await bench.run()).toMatchObject({ status: 'complete', rows: 2 });
  expect(await bench.files()).toEqual([pathOf('oak'), pathOf('ash')].sort());
  expect(bench.site.hits.filter(({ path }) => path === '/a')).toHaveLength(1);
});

test('a file gets no credential on another origin, and none is asked of a private address that is not named', async () => {
  const other = await serve(image('oak'));
  const unnamed = await serve(image('ash'), { host: '127.0.0.2' });
  const table = { '/': card('a', '/a') + card('b', unnamed.url), '/a': redirect(other.url) };
  const bench = await shop(table, { headers: { authorization: 'Bearer made-up-token' }, robots: false });
  expect(await bench.run()).toMatchObject({ status: 'partial', rows: 1 });
  expect(other.hits.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  expect(unnamed.hits).toEqual([]);
});

test('erase takes the files that no other row names, for good, and reset takes the rest', async () => {
  const table = { '/': card('a', '/1') + card('b', '/1') + card('c', '/2'), '/1': image('oak'), '/2': image('ash') };
  const bench = await shop(table);
  await bench.run();
  expect(await eraseKeys(bench.store, 's', ['a', 'c'])).toMatchObject({ files: 1 });
  expect(await bench.files()).toEqual([pathOf('oak')]);
  await bench.run({ kind: 'full' });
  expect([await bench.files(), await bench.paths('downloads/')]).toEqual([[pathOf('oak')], []]);
  await resetSource(bench.store, 's');
  expect(await bench.files()).toEqual([]);
});

test('a sweep spares a file that the open run has claimed, until that run is over', async () => {
  const store = embeddedStore();
  const sha256 = hash('sha256', 'oak');
  await store.blobs.put(downloadPath('s', sha256), Buffer.from('oak'));
  const file = { url: '', path: pathOf('oak'), bytes: 3, sha256, contentType: null };
  await publishFile(store, 's', file, ['b'], 'run');
  expect(await sweepFiles(store, 's', { openRun: 'run', erased: ['a'] })).toBe(0);
  expect(await sweepFiles(store, 's', { openRun: undefined })).toBe(1);
});

test('retention takes a file with its last row, and it comes back only with a new row', async () => {
  const table = { '/': `${card('a', '/1')}<i>old</i>`, '/1': image('oak') };
  const extract = rules({}, { note: { css: 'i', from: 'page' } });
  const bench = await shop(table, { extract });
  await bench.run();
  const { sealedAt } = (await bench.shards())[0];
  await vi.waitUntil(() => Date.now() > Date.parse(sealedAt) + 1);
  await bench.configure({ retention: { shards: '1ms' } }).run();
  await bench.configure({}).run();
  expect(await bench.files()).toEqual([]);
  table['/'] = `${card('a', '/1')}<i>new</i>`;
  expect(await bench.run()).toMatchObject({ status: 'complete', updates: 1 });
  expect(await bench.files()).toEqual([pathOf('oak')]);
});

test('verify finds a lost or changed file, a full run mends it, and recover and replay keep the files', async () => {
  const table = { '/': card('a', '/1') + card('b', '/2'), '/1': image('oak'), '/2': image('ash') };
  const bench = await shop(table, { archive: true });
  const { store } = bench;
  const faults = async () => {
    const found: string[] = [];
    await verify(store, 's', ({ fault, path }) => found.push(`${fault} ${path}`));
    return found.sort();
  };
  await bench.run();
  await store.blobs.remove([pathOf('oak')]);
  await store.blobs.put(pathOf('ash'), Buffer.from('elm'));
  expect(await faults()).toEqual([`file ${pathOf('oak')}`, `file ${pathOf('ash')}`].sort());
  await store.blobs.remove([pathOf('ash')]);
  expect(await bench.run({ kind: 'full' })).toMatchObject({ status: 'complete', rows: 0 });
  expect(await faults()).toEqual([]);

  const requests = bench.site.hits.length;
  bench.configure({ extract: rules({}, { again: 'b' }) });
  expect(await replayArchive(store, await bench.loaded())).toMatchObject({ updates: 2 });
  expect(bench.site.hits).toHaveLength(requests);
  expect(await bench.photos()).toEqual({ a: pathOf('oak'), b: pathOf('ash') });

  await store.keys.clear('s');
  for (const pk of allPartitions('s')) for await (const rows of store.table.scan(pk)) await store.table.remove(rows);
  await recoverSource(bench.store, (await bench.loaded()).runtime);
  expect(await bench.run()).toMatchObject({ status: 'complete', rows: 0 });
  expect(await faults()).toEqual([]);
});

test('a replay that lacks the file of a new field fails that page, and deletes nothing', async () => {
  const table = { '/': `${card('a', '/1')}<li><b>b</b></li>`, '/1': image('oak') };
  const bench = await shop(table, { archive: true, deletes: true, extract: [{ each: 'li', fields: { name: 'b' } }] });
  await bench.run();
  bench.configure({ extract: rules() });
  const replayed = await replayArchive(bench.store, await bench.loaded());
  expect(replayed).toMatchObject({ rows: 0 });
  expect(JSON.stringify(replayed?.failures)).toContain('The archive has no response');
});

test.each([
  ['image/jpeg', 'exe', 'jpg'],
  ['application/x-msdownload', 'exe', 'bin'],
  ['text/html', 'html', 'bin'],
  ['application/octet-stream', 'jpeg', 'jpg'],
  ['text/plain', 'csv', 'csv'],
  [undefined, 'constructor', 'bin'],
])('%s named .%s is stored as .%s', (type, named, stored) => {
  expect(extensionFor(type, named)).toBe(stored);
});

test("a file within a detail is resolved against the detail's page", async () => {
  const table = {
    '/': '<li><b>a</b><a href="/p/a">more</a></li>',
    '/p/a': '<img src="1.png">',
    '/p/1.png': image('oak'),
  };
  const detail = { link: 'a', fields: { photo: { css: 'img', type: 'file' } } };
  const bench = await shop(table, { follow: false, extract: [{ each: 'li', fields: { name: 'b' }, detail }] });
  expect(await bench.run()).toMatchObject({ status: 'complete', rows: 1 });
  expect(await bench.photos()).toEqual({ a: pathOf('oak') });
  expect(await bench.files()).toEqual([pathOf('oak')]);
});
