import { createHash } from 'node:crypto';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import type { ShardOptions } from '../../shared/base/options/source-options.js';
import { readLines } from '../../shared/output/read-rows.js';
import { sealOnce } from '../../shared/output/sealer.js';
import { type RecordEntry, stage } from '../../shared/output/staging.js';
import { versionOf } from '../../shared/output/versions.js';
import type { Store } from '../../shared/store/ports/store.js';
import { collect, embeddedStore } from '../support/stores.js';

const OPTIONS: ShardOptions = { rows: 3, by: { kind: 'fetch', every: 'day' }, compression: 'gzip', maxAge: 300_000 };

const entry = (key: string | number, value = 'v', at = 1, folder = 'dt=2026-12-25'): RecordEntry => ({
  kind: 'record',
  key: String(key),
  walk: 1,
  version: versionOf({ walk: 1, at, claim: 'c' })(0),
  hash: `1:${value}`,
  url: 'http://a/',
  run: 'r',
  at,
  folder,
  json: Buffer.from(JSON.stringify({ value })),
});
const entries = (count: number) => Array.from({ length: count }, (_, n) => entry(n));

async function seal(store: Store, flush: boolean, options: Partial<ShardOptions> = {}) {
  while (await sealOnce(store, { source: 's', run: 'r', options: { ...OPTIONS, ...options }, flush }));
}

const paths = async (store: Store, folder: string) => (await collect(store.blobs.list(folder))).map(({ path }) => path);

/** What a reader who globs finds. */
async function globbed(store: Store) {
  const shards = await Promise.all((await paths(store, 'data/s/')).map((path) => store.blobs.get(path)));
  return shards.map((shard) =>
    String(gunzipSync(shard as Buffer))
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  );
}
const changes = async (store: Store) =>
  (await globbed(store)).flat().map(({ value, _weir }) => `${_weir.op} ${_weir.key}=${value}`);

test('only full shards are sealed, until a flush or maxAge', async () => {
  const store = embeddedStore();
  await stage(store, 's', entries(7));
  await seal(store, false);
  expect((await globbed(store)).map((rows) => rows.length)).toEqual([3, 3]);
  await seal(store, false, { maxAge: 0 });
  expect((await globbed(store)).map((rows) => rows.map(({ _weir }) => _weir.seq))).toEqual([[1, 2, 3], [4, 5, 6], [7]]);
  expect([await paths(store, 'staging/'), await paths(store, 'pending/')]).toEqual([[], []]);
});

test('commits/ names every shard with its rows, size, checksum and seq range', async () => {
  const store = embeddedStore();
  await stage(store, 's', entries(2));
  await seal(store, true);
  const path = 'data/s/dt=2026-12-25/r-00000001.jsonl.gz';
  const content = (await store.blobs.get(path)) as Buffer;
  const checksum = `sha256:${createHash('sha256').update(content).digest('hex')}`;
  expect(JSON.parse(String(await store.blobs.get('commits/s/1.json')))).toMatchObject({
    format: 1,
    commit: 1,
    shards: [{ path, rows: 2, bytes: content.length, checksum, firstSeq: 1, lastSeq: 2 }],
  });
});

test('an unchanged record gives no row, but still shuts out an older one that comes late', async () => {
  const store = embeddedStore();
  for (const staged of [
    entry('k', 'a', 1),
    entry('k', 'a', 1),
    entry('k', 'a', 5),
    entry('k', 'b', 3),
    entry('k', 'c', 6),
  ]) {
    await stage(store, 's', [staged]);
    await seal(store, true);
  }
  expect(await changes(store)).toEqual(['insert k=a', 'update k=c']);
});

test('keys that no table would take as they are stay apart', async () => {
  const store = embeddedStore();
  const keys = ['\ud800', '\ud801', 'é', `${'x'.repeat(5000)}a`, `${'x'.repeat(5000)}b`, 'tab\tline\n'];
  for (const at of [1, 2]) {
    await stage(
      store,
      's',
      keys.map((key) => entry(key, 'v', at)),
    );
    await seal(store, true);
  }
  expect((await globbed(store)).flat().map(({ _weir }) => _weir.key)).toEqual(keys);
});

test('more folders than one commit may hold are sealed by several', async () => {
  const store = embeddedStore();
  await stage(
    store,
    's',
    Array.from({ length: 410 }, (_, n) => entry(n, 'v', 1, `id_from=${n}`)),
  );
  await seal(store, true);
  expect([(await paths(store, 'data/s/')).length, (await paths(store, 'commits/s/')).length]).toEqual([410, 2]);
});

test('sealers that race write each row once', async () => {
  const store = embeddedStore();
  for (let n = 0; n < 20; n++) await stage(store, 's', [entry(n)]);
  await Promise.all([1, 2, 3, 4].map(() => seal(store, true)));
  expect((await changes(store)).sort()).toEqual(
    entries(20)
      .map(({ key }) => `insert ${key}=v`)
      .sort(),
  );
});

/** The same store, for a process that dies just after its nth write has taken effect. */
function dyingAfter(store: Store, nth: number): Store {
  let writes = 0;
  const mortal = <Port extends object>(port: Port, methods: string[]): Port =>
    new Proxy(port, {
      get: (target, name: string) => {
        const method = Reflect.get(target, name) as (...args: unknown[]) => Promise<unknown>;
        if (!methods.includes(name)) return method;
        return async (...args: unknown[]) => {
          if (writes >= nth) throw new Error('dead');
          const isLast = ++writes === nth;
          const result = await method.apply(target, args);
          if (isLast) throw new Error('dead');
          return result;
        };
      },
    });
  return {
    ...store,
    table: mortal(store.table, ['write']),
    keys: mortal(store.keys, ['advance']),
    blobs: mortal(store.blobs, ['put', 'copy', 'remove']),
  };
}

test('a death after any one write loses and repeats nothing', async () => {
  const expected = entries(7).map(({ key }) => `insert ${key}=v`);
  let nth = 1;
  for (let died = true; died; nth++) {
    const store = embeddedStore();
    await stage(store, 's', entries(7));
    died = await seal(dyingAfter(store, nth), false).then(
      () => false,
      () => true,
    );
    expect(expected).toEqual(expect.arrayContaining(await changes(store)));
    await seal(store, true);
    expect(await changes(store)).toEqual(expected);
    expect((await collect(readLines(store, 's'))).flat()).toHaveLength(7);
  }
  expect(nth).toBeGreaterThan(10);
});

test('a shard that was changed or removed is named, not read', async () => {
  const store = embeddedStore();
  await stage(store, 's', entries(1));
  await seal(store, true);
  const [path = ''] = await paths(store, 'data/s/');
  await store.blobs.put(path, Buffer.from('other'));
  await expect(collect(readLines(store, 's'))).rejects.toThrow('r-00000001.jsonl.gz has changed');
  await store.blobs.remove([path]);
  await expect(collect(readLines(store, 's'))).rejects.toThrow('r-00000001.jsonl.gz is missing');
});
