// The upgrade from store format 1, under real processes. `test/releases` runs the commands on an upgraded store.
import { cpSync, existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, test, vi } from 'vitest';
import { allOf } from '../../../shared/base/collections.js';
import { ERASED, scanKeys } from '../../../shared/output/key-state.js';
import { staleIndexFault } from '../../../shared/output/stale-index.js';
import { DATABASE_FILE, filesOf, KEYS_FILE } from '../../../shared/store/backends/embedded/layout.js';
import { openEmbedded } from '../../../shared/store/backends/embedded/open.js';
import { keyRowKey } from '../../../shared/store/layout.js';
import type { StoredKey } from '../../../shared/store/ports/keys.js';
import { embeddedStore, scratchFolder } from '../../support/stores.js';
import { start } from './start-process.js';

const RELEASED = join(import.meta.dirname, '../../releases/stores/0.1.0/store');
const OPEN = "openEmbedded(dir).close(); console.log('open');";
const SOON = { timeout: 120_000, interval: 5 };

const ERASED_KEY: StoredKey = { key: 'gelöscht', rev: 'commit-9', state: ERASED };
const KEYS: StoredKey[] = Array.from({ length: 3_000 }, (_, seq) => ({
  key: seq % 10 === 0 ? `schlüssel ${seq}` : String(seq),
  rev: `commit-${seq % 7}`,
  state: {
    hash: `v1:${String(seq).padStart(32, 'a')}`,
    version: `1.claim.${seq}`,
    seq,
    seen: 2,
    owner: 'o',
    ownerSeen: 1,
  },
}));

function using<T>(file: string, use: (db: Sqlite.Database) => T): T {
  const db = new Sqlite(file);
  try {
    return use(db);
  } finally {
    db.close();
  }
}

const numberIn = (dir: string, file: string, query: string) =>
  using(join(dir, file), (db) => db.prepare(query).pluck().get() as number);
const formatOf = (dir: string) => numberIn(dir, DATABASE_FILE, 'PRAGMA user_version');
const rowsLeft = (dir: string) => numberIn(dir, DATABASE_FILE, "SELECT count(*) FROM rows WHERE pk GLOB '*#k[0-9]*'");

/** The store of 0.1.0, with the keys of one more source as that release stored them. */
function oldStore(dir = scratchFolder()): string {
  cpSync(RELEASED, dir, { recursive: true });
  using(join(dir, DATABASE_FILE), (db) => {
    const insert = db.prepare('INSERT INTO rows (pk, sk, rev, value) VALUES (@pk, @sk, ?, ?)');
    db.exec('BEGIN');
    for (const { key, rev, state } of [...KEYS, ERASED_KEY])
      insert.run(rev, JSON.stringify(key.includes('ü') ? { ...state, key } : state), keyRowKey('many', key));
    db.exec('COMMIT');
  });
  return dir;
}

async function expectUpgraded(dir: string): Promise<void> {
  const store = openEmbedded(dir);
  const all = [...KEYS, ERASED_KEY];
  expect(
    await store.keys.get(
      'many',
      all.map(({ key }) => key),
    ),
  ).toEqual(all);
  const scanned = (await allOf(scanKeys(store, 'many'))).filter(({ state }) => !state.erased);
  expect(scanned.sort((a, b) => a.state.seq - b.state.seq)).toEqual(KEYS);
  for (const source of ['many', 'shop', 'orders', 'tags']) expect(await staleIndexFault(store, source)).toBeUndefined();
  store.close();
  expect([formatOf(dir), rowsLeft(dir)]).toEqual([2, 0]);
}

/** Kills an upgrade when it has synced the keys of a partition, and has not yet deleted their rows. */
async function killWithin(dir: string, partition: string): Promise<void> {
  const file = join(dir, DATABASE_FILE);
  const rowsBefore = numberIn(
    dir,
    DATABASE_FILE,
    `SELECT count(*) FROM rows WHERE pk GLOB 'many#k*' AND pk > '${partition}'`,
  );
  using(file, (db) =>
    db.exec(`CREATE VIEW endless AS WITH RECURSIVE ones AS (SELECT 1 UNION ALL SELECT 1 FROM ones) SELECT * FROM ones;
      CREATE TRIGGER hang BEFORE DELETE ON rows WHEN old.pk = '${partition}' BEGIN SELECT count(*) FROM endless; END`),
  );
  const { kill } = start(dir, OPEN);
  await vi.waitFor(() => {
    expect(existsSync(join(dir, `${KEYS_FILE}-wal`))).toBe(true);
    expect(numberIn(dir, KEYS_FILE, 'SELECT count(*) FROM keys')).toBe(KEYS.length + 1 - rowsBefore);
  }, SOON);
  await kill();
  using(file, (db) => db.exec('DROP TRIGGER hang; DROP VIEW endless'));
}

test('an upgrade that is killed again and again goes on from where it was, and is stamped from its start', async () => {
  const dir = oldStore();
  const left = [rowsLeft(dir)];
  for (const partition of ['many#k0', 'many#k12', 'many#k9']) {
    await killWithin(dir, partition);
    expect(formatOf(dir)).toBe(2);
    left.push(rowsLeft(dir));
  }
  expect([left[1] === left[0], left[2] < left[1], left[3] < left[2], left[3] > 0]).toEqual([true, true, true, true]);
  await expectUpgraded(dir);
});

test('keys that are lost between two steps are reported, and the store still opens for `recover`', async () => {
  const dir = oldStore();
  await killWithin(dir, 'many#k12');
  for (const name of filesOf(KEYS_FILE)) rmSync(join(dir, name), { force: true });
  const store = embeddedStore(dir);
  expect(await staleIndexFault(store, 'many')).toMatch(/are lost.*weir recover many/);
  expect(await staleIndexFault(store, 'shop')).toBeUndefined();
});

test('several processes upgrade one store at the same instant, and none sees it half done', async () => {
  const dir = oldStore();
  const script = `
    console.log('ready');
    for await (const _ of process.stdin) {
      let count = 0;
      for await (const { items } of openEmbedded(dir).keys.scan('many', 0)) count += items.length;
      console.log(count);
    }`;
  const workers = [1, 2, 3].map(() => start(dir, script));
  await Promise.all(workers.map(({ nextLine }) => nextLine()));
  for (const { child } of workers) child.stdin.write('go');
  expect(await Promise.all(workers.map(({ nextLine }) => nextLine()))).toEqual(Array(3).fill(String(KEYS.length + 1)));
  await expectUpgraded(dir);
});

test('a store that an older Weir has open is left alone until that has ended', async () => {
  const dir = oldStore();
  const rows = rowsLeft(dir);
  // An idle `weir serve` has no more than this.
  const older = new Sqlite(join(dir, DATABASE_FILE));
  older.pragma('user_version');
  expect(await start(dir, OPEN).nextLine()).toMatch(/must be upgraded to format 2.*End any older Weir/);
  expect([formatOf(dir), rowsLeft(dir), existsSync(join(dir, KEYS_FILE))]).toEqual([1, rows, false]);
  older.close();
  await expectUpgraded(dir);
});

test('a backup of format 1 that is copied over an upgraded store does not take the later keys', async () => {
  const dir = oldStore();
  const store = openEmbedded(dir);
  await store.keys.advance('many', 'later', [
    ['1', 'commit-1', ERASED],
    ['new', null, KEYS[0].state],
  ]);
  store.close();
  await expectUpgraded(oldStore(dir));
});
