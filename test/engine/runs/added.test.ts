import { expect, test } from 'vitest';
import { takeCheckedUrls } from '../../../shared/app/add/checked-urls.js';
import { ID_LISTS } from '../../../shared/app/add/id-list.js';
import { requestRetry } from '../../../shared/app/control/failed-tasks.js';
import { addUrls } from '../../../shared/engine/frontier/inbox.js';
import { requestRun } from '../../../shared/engine/runs/run-requests.js';
import { readHead } from '../../../shared/engine/state/head.js';
import { testBench } from '../../support/engine.js';
import { type Handler, HTML, html, redirect, reply, routes, serve } from '../../support/origin.js';
import { heldPage, NO_RETRIES, SOON } from '../../support/titled-site.js';

/** A site with no `start`, each of whose paragraphs is a record. */
async function shelves(table: Record<string, Handler | string>, more = {}) {
  const { url, hitsOf } = await serve(routes(table));
  const extract = [{ each: 'p', fields: { sku: ':scope' } }];
  const bench = testBench({ type: 'site', rate: 'unlimited', extract, key: 'sku', deletes: true, ...more });
  const post = (...paths: string[]) =>
    addUrls(
      bench.store,
      's',
      paths.map((path) => url + path),
      { named: true },
    );
  async function add(...paths: string[]) {
    await post(...paths);
    return bench.run({ kind: 'add' });
  }
  const deleted = async () => (await bench.changes()).filter((change) => change.startsWith('delete')).sort();
  return { bench, post, add, deleted, hitsOf };
}

test('an added page that is gone loses the keys that it owns, but not one that has moved', async () => {
  const table: Record<string, Handler | string> = {
    '/a': '<p>1</p><p>2</p>',
    '/b': redirect('/b/'),
    '/b/': '<p>3</p>',
    '/c': '<p>4</p>',
    '/new': '<p>2</p>',
  };
  const { bench, add, deleted } = await shelves(table);
  await add('/a', '/b', '/c');
  await add('/new');
  Object.assign(table, { '/a': html('no', 404), '/b/': html('no', 410) });
  expect(await add('/a', '/b', '/never')).toMatchObject({ status: 'complete', failures: 0, counts: { notFound: 3 } });
  expect(await deleted()).toEqual(['delete 1', 'delete 3']);

  Object.assign(table, { '/a': '<p>1</p>', '/new': html('no', 404) });
  await add('/a', '/new');
  expect((await bench.changes()).slice(-2)).toEqual(['insert 1', 'delete 2']);
});

test('past `deletes.max` the keys stay, and so does the doubt, until the deletions are allowed', async () => {
  const table: Record<string, Handler | string> = { '/a': '<p>1</p><p>2</p>', '/b': '<p>3</p>' };
  const { bench, add, deleted } = await shelves(table, { deletes: { floor: 1 } });
  await add('/a', '/b');
  table['/a'] = html('no', 404);
  const inDoubt = { status: 'partial', deletes: 0, doubts: [{ kind: 'too-many-deletes' }] };
  expect([await add('/a'), await bench.run()]).toMatchObject([inDoubt, inDoubt]);
  expect(await bench.run({ allowDeletes: true })).toMatchObject({ status: 'complete' });
  expect([await deleted(), (await readHead(bench.store, 's')).doubts]).toEqual([['delete 1', 'delete 2'], []]);
});

test('the keys of a gone page that a doubt kept are deleted by the run that clears the doubt', async () => {
  const table: Record<string, Handler | string> = { '/a': '<p>1</p>', '/b': '<p>2</p>' };
  const { bench, add, deleted } = await shelves(table, { retry: NO_RETRIES });
  await add('/a', '/b');
  const challenge = reply('<h1>Just a moment</h1>', { ...HTML, 'cf-mitigated': 'challenge' }, 403);
  Object.assign(table, { '/a': html('no', 404), '/b': challenge });
  expect(await add('/a', '/b')).toMatchObject({ deletes: 0, doubts: [{ times: 1 }] });
  table['/b'] = '<p>2</p>';
  expect(await bench.run({ kind: 'retry' })).toMatchObject({ status: 'complete', doubts: [] });
  expect(await deleted()).toEqual(['delete 1']);
});

test('an added row is sealed while its batch goes on, and a page that is added again is read again', async () => {
  const held = heldPage('<p>9</p>');
  const table = { '/a': '<p>1</p>', '/slow': held.page };
  const { bench, post, hitsOf } = await shelves(table, { shards: { maxAge: '1h' }, concurrency: 2 });
  await post('/a', '/slow');
  const { id } = await requestRun(bench.store, 's', { kind: 'add' });
  const running = bench.follow(id);
  await expect.poll(bench.changes, SOON).toEqual(['insert 1']);
  table['/a'] = '<p>1</p><p>2</p>';
  await post('/a');
  held.release();
  await running;
  expect([(await bench.changes()).sort(), hitsOf('/a').length]).toEqual([['insert 1', 'insert 2', 'insert 9'], 2]);
});

test('an added id moves no cursor, and outlasts later walks until it is read', async () => {
  let [edition, isDown] = [1, false];
  const { url } = await serve((request, response, at) => {
    const id = Number(at.pathname.slice(1));
    const status = id === 50 ? 404 : isDown && id === 2 ? 403 : 200;
    return reply(JSON.stringify({ id, edition }), {}, status)(request, response, at);
  });
  const bench = testBench({ type: 'ids', request: { url: `${url}/{id}` }, to: 3, rate: 'unlimited' });
  await bench.run();
  [edition, isDown] = [2, true];
  await addUrls(bench.store, 's', ['1', '2', '9', '50'], { named: true });
  const added = await bench.run({ kind: 'add' });
  expect([added.updates, added.inserts, added.failures, added.counts]).toEqual([1, 1, 1, { notFound: 1 }]);
  expect(await bench.run()).toMatchObject({ status: 'complete', requests: 0 });
  expect((await readHead(bench.store, 's')).cursor).toMatchObject({ highest: '3' });
  isDown = false;
  expect(await bench.follow((await requestRetry(bench.store, 's'))?.id as string)).toMatchObject({ updates: 1 });
});

async function idsIn(text: string) {
  const ids: string[] = [];
  async function* chunks() {
    yield Buffer.from(text);
  }
  await takeCheckedUrls([], [{ name: 'ids.txt', chunks: chunks() }], async (part) => void ids.push(...part), ID_LISTS);
  return ids;
}

test.for([
  '7\n12345678901234567890',
  '\ufeff# late\r\n007 # again\r\n\r\n"12345678901234567890"\r\n7\r\n',
  'Late orders\n\nName;ID;Total\n"a;\nb";7;1,5\n;;\nc;"12345678901234567890";2\n',
])('the ids of %j are read', async (text) => expect(await idsIn(text)).toEqual(['7', '12345678901234567890']));

test.for(['7\nthree', '7\n1,234', 'id\n1.2E+17', '7\n-1', '7\n#8'])('%j is refused', (text) =>
  expect(idsIn(text)).rejects.toThrow('ids.txt:2'),
);
