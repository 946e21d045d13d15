import { expect, test } from 'vitest';
import { eraseKeys } from '../../../shared/app/control/erase.js';
import { addUrls } from '../../../shared/engine/frontier/inbox.js';
import { requestRun } from '../../../shared/engine/runs/run-requests.js';
import { readRows } from '../../../shared/output/read-rows.js';
import { testBench } from '../../support/engine.js';
import { html, reply, serve } from '../../support/origin.js';
import { collect } from '../../support/stores.js';
import { tagged } from '../../support/tagged-page.js';
import { titledSite } from '../../support/titled-site.js';
import { copyOf, faultsOf, killedAfter, listBench, numbered, replay } from '../../support/upkeep.js';

type Bench = ReturnType<typeof testBench>;

const WHOLE = { failures: { count: 0 }, holes: { keys: { count: 0 }, pages: { count: 0 } } };
const page = (title: string, price: number) => tagged(`<h1>${title}</h1><b>${price}</b>`);
const rules = (fields: object) => ({ extract: [{ match: '/t/*', fields }] });
const PRICED = rules({ title: 'h1', price: 'b' });
const MARKED = { hooks: { record: (record: object) => ({ ...record, marked: true }) } };

function change(bench: Bench, options: object) {
  bench.source = { ...bench.source, ...options };
}

/** Each live key's newest record. */
async function latest(bench: Bench) {
  expect(await faultsOf(bench.store)).toEqual([]);
  const rows = (await bench.rows()).map(({ _weir, ...record }) => [
    _weir.key.replace(/^http.*\//, ''),
    _weir.op === 'delete' ? undefined : record,
  ]);
  return Object.fromEntries([...new Map(rows as [string, object][])].filter(([, record]) => record));
}

async function siteBench(pages: Parameters<typeof titledSite>[0], options: object = {}) {
  const site = await titledSite(pages, { archive: true, ...options });
  const bench = testBench(site.source);
  await bench.run();
  return { site, bench };
}

test('each key gets one row, from its newest response, with no request; a 304 and a deletion stand', async () => {
  const { site, bench } = await siteBench({ a: page('a', 1), b: page('b', 1), c: page('c', 1) }, { deletes: true });
  site.table['/t/a'] = page('a', 2);
  delete site.table['/t/c'];
  await bench.run();
  const hits = site.hits.length + site.robotsHits.length;
  change(bench, PRICED);
  expect(await replay(bench)).toMatchObject({ ...WHOLE, rows: 2, updates: 2 });
  expect(await latest(bench)).toEqual({ a: { title: 'a', price: '2' }, b: { title: 'b', price: '1' } });
  expect(await replay(bench)).toMatchObject({ ...WHOLE, rows: 0 });
  expect(site.hits.length + site.robotsHits.length).toBe(hits);
  expect(await bench.run()).toMatchObject({ status: 'complete', rows: 0 });
});

test('when the old rules come back, no 304 keeps the rows of a replay', async () => {
  const { site, bench } = await siteBench({ a: page('a', 1) });
  change(bench, PRICED);
  await replay(bench);
  bench.source = site.source;
  await bench.run();
  expect(await latest(bench)).toEqual({ a: { title: 'a' } });
});

test('what was fetched while the archive was off is left alone and named, and the next run fills the hole', async () => {
  const { site, bench } = await siteBench({ a: page('a', 1) });
  change(bench, { archive: false });
  Object.assign(site.table, { '/t/a': page('A', 2), '/t/b': page('b', 1), '/': '<a href=/t/a></a><a href=/t/b></a>' });
  await bench.run();
  const { rows, holes } = (await replay(bench)) ?? {};
  expect([rows, holes?.keys.examples.sort(), holes?.pages.examples]).toEqual([
    0,
    [`${site.url}/t/a`, `${site.url}/t/b`],
    [`${site.url}/t/b`],
  ]);

  change(bench, { archive: true });
  await bench.run();
  change(bench, PRICED);
  expect(await replay(bench)).toMatchObject({ ...WHOLE, updates: 2 });
});

test('a page that the old rules could not read is read, and one that the new cannot is reported', async () => {
  const { site, bench } = await siteBench({ old: html('<h1>old</h1>'), redesigned: html('<h2>new</h2>') });
  change(bench, rules({ title: 'h2' }));
  const { inserts, failures } = (await replay(bench)) ?? {};
  expect([inserts, failures?.examples]).toEqual([
    1,
    [expect.stringContaining(`${site.url}/t/old: The extraction is empty`)],
  ]);
  expect(await latest(bench)).toEqual({ old: { title: 'old' }, redesigned: { title: 'new' } });
});

test('a new rule draws on no page that is out of date, gone or no longer linked', async () => {
  const pages = { a: page('a', 1), b: page('b', 1), gone: page('gone', 1), unlinked: page('unlinked', 1) };
  const { site, bench } = await siteBench(pages, {
    deletes: true,
    key: 'title',
    extract: [{ match: '/none', fields: { title: 'h1' } }],
  });
  Object.assign(site.table, {
    '/t/a': page('A', 2),
    '/t/gone': html('', 410),
    '/': String(site.table['/']).replace('unlinked', 'a'),
  });
  await bench.run();
  change(bench, PRICED);
  await replay(bench);
  expect(Object.keys(await latest(bench)).sort()).toEqual(['A', 'b']);
});

test('a key stays with the page that owns it', async () => {
  const { site, bench } = await siteBench({ first: page('k', 1) }, { key: 'title' });
  Object.assign(site.table, { '/t/first': `<h1>k</h1><b>1</b><a href=/t/rival></a>`, '/t/rival': page('k', 2) });
  await bench.run();
  change(bench, PRICED);
  await replay(bench);
  expect(await latest(bench)).toEqual({ k: { title: 'k', price: '1' } });
});

test('a changed `key` is refused until --rekey, which may use a field that only the new rules give', async () => {
  const { site, bench } = await siteBench(
    { a: page('a', 1), b: page('b', 2), c: page('c', 3), d: page('d', 4) },
    { deletes: true },
  );
  delete site.table['/t/c'];
  await bench.run();
  await eraseKeys(bench.store, 's', [`${site.url}/t/d`]);
  change(bench, { ...PRICED, key: 'price' });
  await expect(replay(bench)).rejects.toThrow('weir replay s --rekey');
  expect(await replay(bench, { rekey: true, allowErased: true })).toMatchObject({ ...WHOLE, inserts: 2, deletes: 2 });
  expect(await latest(bench)).toEqual({ 1: { title: 'a', price: '1' }, 2: { title: 'b', price: '2' } });
  delete site.table['/t/d'];
  expect(await bench.run()).toMatchObject({ status: 'complete', rows: 0 });
});

test('under a new `key` an API gives no stale or deleted record, in this replay or the next', async () => {
  const bench = await listBench(numbered(3), { archive: true, deletes: true });
  await bench.run();
  await bench.runWith([{ id: 1, note: 'renamed' }, ...numbered(1, 2)]);
  change(bench, { key: 'note', deletes: false });
  await replay(bench, { rekey: true });
  change(bench, MARKED);
  expect(await replay(bench)).toMatchObject({ ...WHOLE, rows: 2 });
  expect(await latest(bench)).toEqual({
    renamed: { id: 1, note: 'renamed', marked: true },
    'note-2.': { id: 2, note: 'note-2.', marked: true },
  });
});

test('after --rekey, what `add` fetches still outranks the rows, and an incremental source is walked in full', async () => {
  const { site, bench } = await siteBench({ a: page('a', 1) }, PRICED);
  change(bench, { key: 'title' });
  await replay(bench, { rekey: true });
  site.table['/t/a'] = page('a', 2);
  await addUrls(bench.store, 's', [`${site.url}/t/a`], { named: true });
  await bench.run({ kind: 'add' });
  expect(await latest(bench)).toEqual({ a: { title: 'a', price: '2' } });

  const api = await listBench(numbered(2), { archive: true, incremental: { type: 'id', field: 'id', param: 'after' } });
  await api.run();
  change(api, { key: 'note' });
  await replay(api, { rekey: true });
  expect([await api.run(), await api.run()]).toMatchObject([{ mode: 'full', rows: 0 }, { mode: 'incremental' }]);
});

test('a record that the rules now drop keeps its row, and no older one takes its place', async () => {
  const bench = await listBench(numbered(2), { archive: true });
  await bench.run();
  await bench.runWith([{ id: 1, note: 'hidden' }]);
  change(bench, {
    hooks: { record: (record: { note: string }) => (record.note === 'hidden' ? null : { ...record, marked: true }) },
  });
  expect(await replay(bench)).toMatchObject({ ...WHOLE, rows: 1, holes: { dropped: { examples: ['1'] } } });
  expect(await latest(bench)).toEqual({ 1: { id: 1, note: 'hidden' }, 2: { id: 2, note: 'note-2.', marked: true } });
});

const FEED = `<rss version="2.0"><channel><title>t</title>${[1, 2, 3, 4, 5].map((n) => `<item><guid>${n}</guid></item>`).join('')}</channel></rss>`;

test.for([
  { type: 'feed', url: '/feed' },
  { type: 'ids', request: { url: '/item/{id}' }, to: 6 },
  { type: 'api', request: { url: '/list' }, paginate: { type: 'offset', param: 'offset', size: 2 } },
  { type: 'api', request: { url: '/list' }, incremental: { type: 'id', field: 'id', param: 'after' } },
])('it reads a source of type $type again', async (shape) => {
  const origin = await serve((request, response, url) => {
    const offset = url.searchParams.get('offset');
    const item = numbered(5)[Number(url.pathname.slice('/item/'.length)) - 1];
    const list = offset === null ? numbered(5) : numbered(5).slice(Number(offset), Number(offset) + 2);
    const body = { '/feed': FEED, '/list': JSON.stringify(list) }[url.pathname] ?? JSON.stringify(item);
    reply(body ?? '', {}, body ? 200 : 404)(request, response, url);
  });
  const bench = testBench({
    ...JSON.parse(JSON.stringify(shape).replace('"/', `"${origin.url}/`)),
    rate: 'unlimited',
    archive: true,
  });
  expect(await bench.run()).toMatchObject({ status: 'complete', rows: 5 });
  await bench.run();
  await origin.close();
  change(bench, MARKED);
  expect(await replay(bench)).toMatchObject({ ...WHOLE, rows: 5, updates: 5 });
});

test('a replay with --rekey that is killed at any step ends the same when it is done again', async () => {
  const bench = await listBench(numbered(2), { archive: true });
  await bench.run();
  const source = { ...bench.source, ...MARKED, key: 'note' };
  for (let steps = 0, killed = true; killed; steps++) {
    const copy = await copyOf(bench.store);
    killed = await killedAfter(copy, steps, (store) => replay({ store, source }, { rekey: true }));
    expect(await faultsOf(copy)).toEqual([]);
    await replay({ store: copy, source }, { rekey: true });
    const rows = await collect(readRows(copy, 's'));
    expect(rows.map(({ op, key, value }) => `${op} ${key} ${value.marked ?? ''}`).sort()).toEqual(
      [1, 2].flatMap((n) => [`insert ${n} `, `delete ${n} `, `insert note-${n}. `, `update note-${n}. true`]).sort(),
    );
  }
});

test('it names a damaged file, and an open run', async () => {
  const { bench } = await siteBench(1);
  const [path] = await bench.paths('archive/');
  await bench.store.blobs.put(path, Buffer.from('not a WARC'));
  await expect(replay(bench)).rejects.toThrow(`${path} cannot be read`);
  await requestRun(bench.store, 's', { kind: 'run', id: 'nightly' });
  await expect(replay(bench)).rejects.toThrow('The run nightly of s is still open');
});
