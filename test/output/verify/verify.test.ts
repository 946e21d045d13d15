import { expect, test } from 'vitest';
import { checksumOf, packShard } from '../../../shared/output/shard-file.js';
import type { Commit } from '../../../shared/output/shard-index.js';
import { changeRow } from '../../../shared/store/change-row.js';
import { commitKey } from '../../../shared/store/layout.js';
import type { KeyState, StoredKey } from '../../../shared/store/ports/keys.js';
import { testBench } from '../../support/engine.js';
import { titledSite } from '../../support/titled-site.js';
import { faultsOf, listBench, numbered } from '../../support/upkeep.js';

/** Commit 1 has keys 1 to 6 in three shards; then 1 is changed (seq 7), and 6 is deleted (seq 8). */
async function sealed() {
  const bench = await listBench(numbered(6), { shards: { rows: 2 }, deletes: true });
  await bench.run();
  await bench.runWith([{ id: 1, note: 'changed' }, ...numbered(4, 2)]);
  return bench;
}
type Bench = Awaited<ReturnType<typeof sealed>>;

/** Changes a key's state, or removes it. */
async function changeKey({ store: { keys } }: Bench, key: string, change?: Partial<KeyState>) {
  const [{ rev, state }] = (await keys.get('s', [key])) as StoredKey[];
  await (change ? keys.advance('s', 'forged', [[key, rev, { ...state, ...change }]]) : keys.retract('s', rev, [key]));
}

/** Changes the row with this `seq` as a faulty sealer would: the index agrees with the file. */
async function forge(bench: Bench, seq: number, change: object) {
  const [shard] = (await bench.shards()).filter(({ firstSeq, lastSeq }) => firstSeq <= seq && seq <= lastSeq);
  const rows = (await bench.rows()).slice(shard.firstSeq - 1, shard.lastSeq);
  Object.assign(rows[seq - shard.firstSeq]._weir, change);
  const content = await packShard(
    shard.path,
    rows.map((row) => `${JSON.stringify(row)}\n`),
  );
  await bench.store.blobs.put(shard.path, content);
  const facts = { bytes: content.length, checksum: checksumOf(content) };
  await changeRow<Commit>(
    bench.store,
    commitKey('s', shard.commit),
    (commit) =>
      commit && {
        ...commit,
        shards: commit.shards.map((one) => (one.path === shard.path ? { ...one, ...facts } : one)),
      },
  );
}

test('a missing shard and a changed one are each named once', async () => {
  const bench = await sealed();
  expect(await faultsOf(bench.store)).toEqual([]);
  const [lost, flipped] = await bench.shards();
  await bench.store.blobs.remove([lost.path]);
  await bench.store.blobs.put(flipped.path, Buffer.alloc(flipped.bytes));
  expect(await faultsOf(bench.store)).toEqual([
    expect.stringContaining(`${lost.path} is missing`),
    expect.stringContaining(`${flipped.path} has changed`),
  ]);
});

const DAMAGE: [string, (bench: Bench) => Promise<unknown>][] = [
  [
    'copy.jsonl belongs to no commit',
    ({ store }) => store.blobs.put('data/s/dt=2020-01-01/copy.jsonl', Buffer.from('{}\n')),
  ],
  ['99.json belongs to no commit', ({ store }) => store.blobs.put('commits/s/99.json', Buffer.from('{}'))],
  ['1.json is missing', ({ store }) => store.blobs.remove(['commits/s/1.json'])],
  ["1.json is not a commit's JSON", ({ store }) => store.blobs.put('commits/s/1.json', Buffer.from('{'))],
  ['1.json does not list', ({ store }) => store.blobs.put('commits/s/1.json', Buffer.from('{"commit":1,"shards":[]}'))],
  ['The index lacks commit 1.', ({ store }) => store.table.remove([commitKey('s', 1)])],
  ['No shard has seq 1-6.', ({ store }) => store.table.remove([commitKey('s', 1)])],
  ['"2" has rows, but no state', (bench) => changeKey(bench, '2')],
  ['"2" has another fingerprint', (bench) => changeKey(bench, '2', { hash: 'other' })],
  ['"6" has another fingerprint', (bench) => changeKey(bench, '6', { hash: 'alive' })],
  ['"1" should have its newest row at seq 1, but has it at 7', (bench) => changeKey(bench, '1', { seq: 1 })],
  ['"1" should have its newest row at seq 50', (bench) => changeKey(bench, '1', { seq: 50 })],
  ['"3" was erased, but has a row at seq 3', (bench) => changeKey(bench, '3', { erased: true })],
  ['"1" is inserted again at seq 7', (bench) => forge(bench, 7, { op: 'insert' })],
  ['"2" has no live row before its update', (bench) => forge(bench, 2, { op: 'update' })],
  [
    '"1" has the same record at seq 1 and 7',
    async (bench) => forge(bench, 7, { hash: (await bench.rows())[0]._weir.hash }),
  ],
  ['has seq 3 out of order', (bench) => forge(bench, 4, { seq: 3 })],
];

test.for(DAMAGE)('it finds: %s', async ([message, damage]) => {
  const bench = await sealed();
  await damage(bench);
  expect(await faultsOf(bench.store)).toContainEqual(expect.stringContaining(message));
});

test('a changed `ignore` and a changed `key` are no faults', async () => {
  const bench = await sealed();
  for (const change of [{ ignore: 'note' }, { ignore: [], key: 'note' }]) {
    bench.source = { ...bench.source, ...change };
    await bench.run({ rekey: true });
    expect(await faultsOf(bench.store)).toEqual([]);
  }
});

test('it raises no alarm beside a running crawl', async () => {
  const site = await titledSite(150, { rate: '150/s', burst: 1, shards: { rows: 3 } });
  const bench = testBench(site.source, { tuning: { batchMs: 60 } });
  let isRunning = true;
  const running = bench.run().finally(() => {
    isRunning = false;
  });
  const seen = new Set<number>();
  while (isRunning) {
    expect(await faultsOf(bench.store)).toEqual([]);
    seen.add((await bench.shards()).length);
  }
  expect(await running).toMatchObject({ rows: 150 });
  expect(seen.size).toBeGreaterThan(2);
});
