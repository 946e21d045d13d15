import { describe, expect, test } from 'vitest';
import { eraseKeys } from '../../../shared/app/control/erase.js';
import { recoverSource } from '../../../shared/app/control/recover.js';
import { loadSource } from '../../../shared/engine/context/source-runtime.js';
import { requestRun } from '../../../shared/engine/runs/run-requests.js';
import { readHead } from '../../../shared/engine/state/head.js';
import { readCommits } from '../../../shared/output/read-commits.js';
import { readLines } from '../../../shared/output/read-rows.js';
import { compact } from '../../../shared/output/upkeep/compact.js';
import { applyRetention } from '../../../shared/output/upkeep/retention.js';
import { allPartitions } from '../../../shared/store/layout.js';
import type { Store } from '../../../shared/store/ports/store.js';
import { resolve } from '../../support/config.js';
import { useEmulators } from '../../support/emulators.js';
import { testBench } from '../../support/engine.js';
import { serve } from '../../support/origin.js';
import { awsStore, collect } from '../../support/stores.js';
import { titledSite } from '../../support/titled-site.js';
import { copyOf, faultsOf, killedAfter, listBench, numbered, replay } from '../../support/upkeep.js';

const SMALL = { shards: { rows: 2 }, deletes: true };

async function recover({ store, source }: { store: Store; source: object }) {
  const { sources, redactor } = await resolve({ name: 'test', sources: { s: source } });
  return recoverSource(store, await loadSource(sources.s, redactor));
}

async function loseTable({ table, keys, blobs }: Store, ...folders: string[]) {
  await keys.clear('s');
  for (const pk of allPartitions('s')) for await (const rows of table.scan(pk)) await table.remove(rows);
  for (const name of folders) await blobs.remove((await collect(blobs.list(`${name}/`))).map(({ path }) => path));
}

const linesOf = async (store: Store) => (await collect(readLines(store, 's'))).flat();

/** Six inserts, an update of 1 and a delete of 2, and then the records that are live. */
async function withHistory(options: object = {}) {
  const bench = await listBench(numbered(6), { ...SMALL, ...options });
  await bench.run();
  const live = [{ id: 1, note: 'edited' }, ...numbered(4, 3)];
  await bench.runWith(live);
  return Object.assign(bench, { live });
}

test.each([
  ['the table', []],
  ['the table and the commit files', ['commits']],
])('after %s went, nothing runs until `recover`, and then no row repeats', async (_name, folders) => {
  const bench = await withHistory();
  const { store, live } = bench;
  await compact(store, 's', { rows: 4 });
  const lines = await linesOf(store);
  expect(await recover(bench)).toBeUndefined();
  await loseTable(store, ...folders);
  await expect(bench.run()).rejects.toThrow('`weir recover s`');
  await expect(linesOf(store)).rejects.toThrow('`weir recover s`');

  expect(await recover(bench)).toMatchObject({ rows: 8, keys: 5, lastSeq: 8 });
  expect(await linesOf(store)).toEqual(lines);
  expect(await bench.run()).toMatchObject({ status: 'complete', rows: 0 });
  await bench.runWith([...live.slice(1), ...numbered(1, 2)]);
  expect((await bench.changes()).slice(8)).toEqual(['insert 2', 'delete 1']);
  await compact(store, 's');
  const followed = (await collect(readCommits(store, 's', 1))).flatMap(({ rows }) => rows);
  expect(followed.map(({ _weir }) => _weir.seq)).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9, 10]);
  expect(await faultsOf(store)).toEqual([]);
});

test('an erased key stays out of the shards and the archive, and its `seq` is not given again', async () => {
  const bench = await listBench(numbered(3), { ...SMALL, archive: true });
  await bench.run();
  await eraseKeys(bench.store, 's', ['3']);
  await loseTable(bench.store);
  expect(await recover(bench)).toMatchObject({ rows: 2, lastSeq: 3, removedRows: 1 });
  await bench.runWith(numbered(4));
  expect((await bench.rows()).map(({ id, _weir }) => [id, _weir.seq])).toEqual([
    [1, 1],
    [2, 2],
    [4, 4],
  ]);
  expect(await replay(bench)).toMatchObject({ responses: 0, rows: 0 });
  expect(await faultsOf(bench.store)).toEqual([]);
});

test('`seq` goes on when every row has expired', async () => {
  const bench = await withHistory();
  await applyRetention(bench.store, 's', { shards: 0 });
  await loseTable(bench.store);
  expect(await recover(bench)).toMatchObject({ rows: 0, lastSeq: 8 });
  await bench.runWith(numbered(1, 7));
  expect(await bench.rows()).toMatchObject([{ id: 7, _weir: { seq: 9 } }]);
  expect(await faultsOf(bench.store)).toEqual([]);
});

test.each([{ key: 'note' }, { ignore: 'note' }])('no row repeats after a --rekey to %o', async (change) => {
  const bench = await withHistory();
  bench.source = { ...bench.source, ...change };
  await bench.run({ rekey: true });
  await loseTable(bench.store);
  expect(await recover(bench)).toMatchObject({ keys: 5, miskeyed: 0 });
  expect(await bench.run()).toMatchObject({ status: 'complete', rows: 0 });
  expect(await faultsOf(bench.store)).toEqual([]);
});

test('rows under another key than the config has need a --rekey', async () => {
  const bench = await withHistory();
  await loseTable(bench.store);
  bench.source = { ...bench.source, key: 'note' };
  expect(await recover(bench)).toMatchObject({ miskeyed: 5 });
  expect(await bench.run()).toMatchObject({ status: 'refused', rows: 0 });
  expect(await bench.run({ rekey: true })).toMatchObject({ status: 'complete', inserts: 5, deletes: 5 });
});

test('the cursor comes back, and one full run reads what lay behind it', async () => {
  let missing = 2;
  const { url } = await serve((_request, response, { pathname }) => {
    const id = Number(pathname.slice(1));
    response.end(JSON.stringify(id === missing ? null : { id }));
  });
  const bench = testBench({ type: 'ids', request: { url: `${url}/{id}` }, to: 4, rate: 'unlimited', recheck: '0s' });
  await bench.run();
  await loseTable(bench.store);
  await recover(bench);
  expect((await readHead(bench.store, 's')).cursor).toMatchObject({ highest: '4' });
  missing = 0;
  expect(await bench.run()).toMatchObject({ mode: 'full', rows: 1 });
  expect(await bench.run()).toMatchObject({ mode: 'incremental', rows: 0 });
});

test('a key that two pages give stays with its page', async () => {
  const extract = [{ match: '/t/*', fields: { id: 'h1', text: 'p' } }];
  const site = await titledSite({ a: '<h1>other</h1>', b: '<h1>k</h1><p>b</p>' }, { extract, key: 'id' });
  const bench = testBench(site.source);
  await bench.run();
  await loseTable(bench.store);
  await recover(bench);
  site.table['/t/a'] = '<h1>k</h1><p>a</p>';
  expect(await bench.run()).toMatchObject({ rows: 0, counts: { conflicts: 1 } });
});

test.each([[[]], [['commits']]])(
  'a recovery that is killed at any write is done again (also lost: %j)',
  async (folders) => {
    const bench = await withHistory();
    await compact(bench.store, 's', { rows: 4 });
    const lines = await linesOf(bench.store);
    await loseTable(bench.store, ...folders);
    for (let steps = 0, killed = true; killed; steps++) {
      const store = await copyOf(bench.store);
      killed = await killedAfter(store, steps, (dying) => recover({ ...bench, store: dying }));
      if (killed) await expect(requestRun(store, 's', { kind: 'run' })).rejects.toThrow('`weir recover s`');
      await recover({ ...bench, store });
      expect([await linesOf(store), await faultsOf(store)]).toEqual([lines, []]);
    }
  },
);

test.each([[[]], [['commits']]])(
  'a table that went at any write of a `compact` is recovered (also lost: %j)',
  async (folders) => {
    const bench = await withHistory();
    const lines = await linesOf(bench.store);
    for (let steps = 0, killed = true; killed; steps++) {
      const store = await copyOf(bench.store);
      killed = await killedAfter(store, steps, (dying) => compact(dying, 's', { rows: 4 }));
      await loseTable(store, ...folders);
      await recover({ ...bench, store });
      expect([await linesOf(store), await faultsOf(store)]).toEqual([lines, []]);
    }
  },
);

test('output that is missing, changed or from two stores is named, and nothing is touched', async () => {
  const bench = await withHistory();
  const [{ path }] = await bench.shards();
  const shard = (await bench.store.blobs.get(path)) as Buffer;
  await loseTable(bench.store);
  const harms: [(store: Store) => Promise<void>, RegExp][] = [
    [({ blobs }) => blobs.remove([path]), /00000001.jsonl.gz is missing/],
    [({ blobs }) => blobs.put(path, shard.subarray(1)), /00000001.jsonl.gz has changed/],
    [({ blobs }) => blobs.remove(['commits/s/1.json']), /1.json is missing/],
    [({ blobs }) => blobs.put('commits/s/1.json', Buffer.from('{')), /1.json cannot be read/],
    [({ blobs }) => blobs.put('data/s/other-00000001.jsonl.gz', shard), /has seq 1, and so has/],
  ];
  for (const [harm, message] of harms) {
    const store = await copyOf(bench.store);
    await harm(store);
    const files = await collect(store.blobs.list('data/'));
    await expect(recover({ ...bench, store })).rejects.toThrow(message);
    expect(await collect(store.blobs.list('data/'))).toEqual(files);
  }
});

describe('on AWS', () => {
  useEmulators();
  test("a stack takes up a laptop's output", async () => {
    const bench = await withHistory();
    const store = await awsStore();
    for (const path of [...(await bench.paths('data/')), ...(await bench.paths('commits/'))])
      await store.blobs.put(path, (await bench.store.blobs.get(path)) as Buffer);
    await expect(requestRun(store, 's', { kind: 'run' })).rejects.toThrow('`weir recover s`');
    expect(await recover({ ...bench, store })).toMatchObject({ keys: 5, lastSeq: 8 });
    expect([await linesOf(store), await faultsOf(store)]).toEqual([await linesOf(bench.store), []]);
  });
});
