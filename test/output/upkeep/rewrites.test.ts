// `compact`, `erase` and retention, straight on the sealer's output: cut short at each step, and raced at each step.
import { expect, test } from 'vitest';
import { readLines } from '../../../shared/output/read-rows.js';
import { sealOnce } from '../../../shared/output/sealer.js';
import { weirOf } from '../../../shared/output/shard-file.js';
import { lastCommit, listShards, liveKeys, NO_TOTALS } from '../../../shared/output/shard-index.js';
import { stage } from '../../../shared/output/staging.js';
import { compact } from '../../../shared/output/upkeep/compact.js';
import { erase } from '../../../shared/output/upkeep/erase.js';
import { applyRetention } from '../../../shared/output/upkeep/retention.js';
import { versionOf } from '../../../shared/output/versions.js';
import { systemClock } from '../../../shared/store/ports/clock.js';
import type { Store } from '../../../shared/store/ports/store.js';
import { collect, embeddedStore } from '../../support/stores.js';
import { faultsOf, intercepted, killedAfter, memoryStore, textIn } from '../../support/upkeep.js';

const HOUR = 3_600_000;
const OPTIONS = { rows: 100, by: { kind: 'fetch', every: 'day' }, compression: 'gzip', maxAge: HOUR } as const;
let versions = 0;

/** `a1` is the key `a` with the value 1. Keys from `n` on go to a second folder. */
const offer = (store: Store, ...records: string[]) =>
  stage(
    store,
    's',
    records.map((text) => ({
      kind: 'record',
      key: text[0],
      hash: text,
      json: Buffer.from(`{"v":"=${text}"}`),
      folder: text < 'n' ? 'p=1' : 'p=2',
      version: versionOf({ walk: 1, at: ++versions, claim: 'c' })(0),
      walk: 1,
      url: 'http://x/',
      run: 'r',
      at: 0,
    })),
  );

async function seal(store: Store, ...records: string[]) {
  await offer(store, ...records);
  while (await sealOnce(store, { source: 's', run: 'r', options: OPTIONS, flush: true }));
}

/** Three commits an hour apart, each with a shard in both folders. */
async function history() {
  let now = Date.now();
  const store = memoryStore({ ...systemClock, now: () => now });
  for (const records of [
    ['a1', 'x1'],
    ['a2', 'b1', 'y1'],
    ['c1', 'x2'],
  ]) {
    await seal(store, ...records);
    now += HOUR;
  }
  return store;
}
const ALL = ['a1', 'x1', 'a2', 'b1', 'y1', 'c1', 'x2'];

const values = async (store: Store, afterSeq = 0) =>
  (await collect(readLines(store, 's', { afterSeq }))).flat().map((line) => weirOf(line).hash);
const globbed = async (store: Store) =>
  [...(await textIn(store, 'data')).matchAll(/"=(\w+)"/g)].map(([, value]) => value).sort();

/** What someone who starts on `commits/` now ends up with, and every path that it was ever told is new. */
async function followed({ blobs }: Store) {
  const [live, announced] = [new Set<string>(), [] as string[]];
  for (let n = 1, file = await blobs.get('commits/s/1.json'); file; file = await blobs.get(`commits/s/${++n}.json`)) {
    const { shards, replaced = [] } = JSON.parse(file.toString());
    for (const { path } of shards) {
      announced.push(path);
      live.add(path);
    }
    for (const { paths, by } of replaced) {
      for (const path of paths) expect(live.delete(path)).toBe(true);
      if (by) live.add(by.path);
    }
  }
  return { live: [...live].sort(), announced };
}

const REWRITES = [
  { name: 'compact', act: (store: Store) => compact(store, 's'), left: ALL },
  { name: 'erase', act: (store: Store) => erase(store, 's', ['a', 'y'], undefined), left: ['x1', 'b1', 'c1', 'x2'] },
  { name: 'retention', act: (store: Store) => applyRetention(store, 's', { shards: 1.5 * HOUR }), left: ['c1', 'x2'] },
];

async function expectSettled(store: Store, rows: string[]) {
  expect(await values(store)).toEqual(rows);
  expect(await globbed(store)).toEqual(rows.toSorted());
  expect(await faultsOf(store)).toEqual([]);
  const paths = (await collect(listShards(store, 's'))).map(({ path }) => path);
  expect((await followed(store)).live).toEqual(paths.sort());
}

test.for(REWRITES)(
  '$name, killed at any step, is all or nothing, and the sealer finishes it',
  async ({ act, left }) => {
    const outcomes = new Set<number>();
    for (let steps = 0, killed = true; killed; steps++) {
      const store = await history();
      killed = await killedAfter(store, steps, act);
      expect([ALL, left]).toContainEqual(await values(store));
      expect(await faultsOf(store)).toEqual([]);
      const committed = (await lastCommit(store, 's'))?.value.number === 4;
      outcomes.add(Number(committed) + Number(!killed));
      await seal(store, 'd1');
      await expectSettled(store, [...(committed ? left : ALL), 'd1']);
      expect(await textIn(store, 'pending')).toBe('');
    }
    expect(outcomes).toEqual(new Set([0, 1, 2]));
  },
);

test.for(REWRITES)('$name holds when a sealer commits at any of its steps', async ({ act, left }) => {
  for (let at = 0, raced = true; raced; at++) {
    const store = await history();
    raced = false;
    await act(
      intercepted(store, async (step) => {
        if (step !== at) return;
        raced = true;
        await seal(store, 'b2');
      }),
    );
    await expectSettled(store, raced ? [...left, 'b2'] : left);
  }
});

test.for(REWRITES)(
  'a sealer holds when $name commits at any of its steps, and so does an audit',
  async ({ act, left }) => {
    for (let at = 0, raced = true; raced; at++) {
      const store = await history();
      raced = false;
      await seal(
        intercepted(store, async (step) => {
          if (step !== at) return;
          raced = true;
          expect(await faultsOf(store)).toEqual([]);
          await act(store);
        }),
        'b2',
      );
      await expectSettled(store, [...(raced ? left : ALL), 'b2']);
    }
  },
);

test.for(REWRITES)('a reader and an audit go on through $name', async ({ act, left }) => {
  const store = await history();
  const read = [];
  for await (const lines of readLines(store, 's')) {
    if (read.push(...lines.map((line) => weirOf(line).hash)) === 1) await act(store);
  }
  expect(read).toEqual([...new Set(['a1', ...left])]);

  const other = await history();
  let acting: Promise<unknown> | undefined;
  const get = async (path: string) => {
    acting ??= act(other);
    await acting;
    return other.blobs.get(path);
  };
  expect(await faultsOf({ ...other, blobs: { ...other.blobs, get } })).toEqual([]);
});

test('compact merges within each folder, announces no row again, and then has nothing to do', async () => {
  const store = await history();
  const { announced } = await followed(store);
  expect(await compact(store, 's')).toEqual({ merged: 6, into: 2, commits: [4] });
  expect(await collect(listShards(store, 's'))).toMatchObject([
    { path: 'data/s/p=1/r-00000001-c4.jsonl.gz', rows: 4, firstSeq: 1, lastSeq: 6 },
    { path: 'data/s/p=2/r-00000002-c4.jsonl.gz', rows: 3, firstSeq: 2, lastSeq: 7 },
  ]);
  expect((await followed(store)).announced).toEqual(announced);
  expect(await values(store, 3)).toEqual(ALL.slice(3));
  expect(await compact(store, 's')).toEqual({ merged: 0, into: 0, commits: [] });
});

test('compact keeps to `rows`, in as many commits as that takes', async () => {
  const store = embeddedStore();
  const records = [...'abcdefg'].map((key) => `${key}1`);
  for (const record of records) await seal(store, record);
  expect(await compact(store, 's', { rows: 3 })).toEqual({ merged: 6, into: 2, commits: [8, 9] });
  expect((await collect(listShards(store, 's'))).map(({ rows }) => rows)).toEqual([3, 3, 1]);
  await expectSettled(store, records);
});

test('rewrites stack, and a merged shard is as young as its newest row', async () => {
  const store = await history();
  await compact(store, 's');
  await erase(store, 's', ['a'], undefined);
  await seal(store, 'b2');
  await compact(store, 's');
  expect(await applyRetention(store, 's', { shards: HOUR / 2 })).toBe(0);
  await expectSettled(store, ['x1', 'b1', 'y1', 'c1', 'x2', 'b2']);
  expect(await applyRetention(store, 's', { shards: 0 })).toBe(2);
  await seal(store, 'b2', 'c2');
  await expectSettled(store, ['c2']);
});

test('an erased key leaves staging too, never comes back, and no longer counts as live', async () => {
  const store = await history();
  await offer(store, 'a3', 'd1', 'e1');
  const { rows } = await erase(store, 's', ['a', 'e', 'a'], undefined);
  expect([...rows]).toEqual([
    ['a', 2],
    ['e', 0],
  ]);
  expect(await textIn(store, 'data', 'staging', 'pending')).not.toMatch(/=[ae]\d/);
  await seal(store, 'a4', 'e2');
  await expectSettled(store, ['x1', 'b1', 'y1', 'c1', 'x2', 'd1']);
  expect(liveKeys((await lastCommit(store, 's'))?.value.totals ?? NO_TOTALS)).toBe(5);
  expect((await erase(store, 's', ['a'], undefined)).commit).toBeUndefined();
});

test('a damaged shard stops a rewrite, rather than getting a new checksum', async () => {
  const store = await history();
  const last = (await collect(listShards(store, 's')))[5];
  await store.blobs.put(last.path, Buffer.from('other'));
  for (const { act } of REWRITES.slice(0, 2)) await expect(act(store)).rejects.toThrow(`${last.path} has changed`);
  expect(await textIn(store, 'pending')).toBe('');
  expect((await lastCommit(store, 's'))?.value.number).toBe(3);
});
