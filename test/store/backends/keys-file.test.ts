// The embedded store's keys, where they differ from the contract's: in a file that can be lost or swapped by itself.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { allOf } from '../../../shared/base/collections.js';
import { ERASED, scanKeys } from '../../../shared/output/key-state.js';
import { staleIndexFault } from '../../../shared/output/stale-index.js';
import { DATABASE_FILE, filesOf, KEYS_FILE } from '../../../shared/store/backends/embedded/layout.js';
import { openEmbedded } from '../../../shared/store/backends/embedded/open.js';
import { swapRow } from '../../../shared/store/change-row.js';
import { commitKey } from '../../../shared/store/layout.js';
import type { KeyUpdate } from '../../../shared/store/ports/keys.js';
import { embeddedStore, scratchFolder } from '../../support/stores.js';
import { create, numbered, row } from './contract/table.js';

const state = (seq: number) => ({ hash: `v1:${String(seq).padStart(32, '0')}`, version: 'v', seq, seen: 1 });
const created = (keys: string[]): KeyUpdate[] => keys.map((key, at) => [key, null, state(at)]);

async function write(dir: string, rev: string, updates: KeyUpdate[]): Promise<string> {
  const store = openEmbedded(dir);
  await store.keys.advance('s', rev, updates);
  store.close();
  return dir;
}

function copyOf(dir: string): string {
  const copy = scratchFolder();
  cpSync(dir, copy, { recursive: true });
  return copy;
}

test('more keys than fit a statement or a page are created, advanced, scanned and cleared', async () => {
  const store = embeddedStore();
  const keys = numbered(20_100);
  await store.keys.advance('s', 'one', created(keys));
  const updates = keys.map((key, at): KeyUpdate => [key, at % 3 === 0 ? 'other' : 'one', state(at + 1)]);
  await store.keys.advance('s', 'two', updates);
  const expected = keys.map((key, at) =>
    at % 3 === 0 ? { key, rev: 'one', state: state(at) } : { key, rev: 'two', state: state(at + 1) },
  );
  expect(JSON.stringify(await store.keys.get('s', keys))).toBe(JSON.stringify(expected));
  expect((await allOf(scanKeys(store, 's'))).map(({ key }) => key).join()).toBe(keys.toSorted().join());
  await store.keys.clear('s');
  expect(await allOf(scanKeys(store, 's'))).toEqual([]);
});

test('a reader neither creates the file nor changes it', async () => {
  const dir = scratchFolder();
  const snapshot = () => readdirSync(dir).map((name) => [name, readFileSync(join(dir, name), 'base64')]);
  async function read(): Promise<void> {
    const store = openEmbedded(dir);
    await Promise.all([store.keys.get('s', ['a']), allOf(scanKeys(store, 's')), store.checkIntegrity()]);
    expect(await staleIndexFault(store, 's')).toBeUndefined();
    store.close();
  }
  await read();
  expect(readdirSync(dir)).toEqual([DATABASE_FILE]);
  await write(dir, 'one', created(['a']));
  const before = snapshot();
  await read();
  expect(snapshot()).toEqual(before);
});

test('the table is written while the keys are locked', async () => {
  const dir = await write(scratchFolder(), 'one', created(['a']));
  const { table, keys } = embeddedStore(dir);
  const holder = new Sqlite(join(dir, KEYS_FILE));
  onTestFinished(() => void holder.close());
  holder.exec('BEGIN IMMEDIATE');
  const advanced = keys.advance('s', 'two', created(['b']));
  expect(await create(table, [row('a')])).toEqual([true]);
  expect(await keys.get('s', ['b'])).toEqual([undefined]);
  holder.exec('COMMIT');
  await advanced;
  expect(await keys.get('s', ['b'])).toMatchObject([{ rev: 'two' }]);
});

test.for<[string, (file: string, earlier: string) => unknown]>([
  ['gone', (file) => rmSync(file)],
  ['emptied', (file) => writeFileSync(file, '')],
  ['an earlier copy', (file, earlier) => cpSync(join(earlier, KEYS_FILE), file)],
  [
    'a copy from within the last commit',
    async (file, earlier) => cpSync(join(await write(earlier, 'two', created(['b'])), KEYS_FILE), file),
  ],
  [
    'of a copy that went its own way',
    async (file, earlier) => cpSync(join(await write(earlier, 'own', created(['x', 'y', 'z'])), KEYS_FILE), file),
  ],
])('a file that is %s is refused until the keys are cleared', async ([, harm]) => {
  const dir = await write(scratchFolder(), 'one', [['erased', null, ERASED]]);
  const earlier = copyOf(dir);
  await write(dir, 'two', created(['b', 'c']));
  await harm(join(dir, KEYS_FILE), earlier);

  const store = embeddedStore(dir);
  const LOST = /keys of s in .*weir.db-keys are lost.*weir recover s/;
  await expect(store.keys.get('s', ['b'])).rejects.toThrow(LOST);
  await expect(store.keys.advance('s', 'three', created(['d']))).rejects.toThrow(LOST);
  await expect(allOf(scanKeys(store, 's'))).rejects.toThrow(LOST);
  expect([await staleIndexFault(store, 's'), await staleIndexFault(store, 'other')]).toEqual([
    expect.stringMatching(LOST),
    undefined,
  ]);
  await store.keys.clear('s', { keepErased: true });
  expect([await allOf(scanKeys(store, 's')), await staleIndexFault(store, 's')]).toEqual([[], undefined]);
});

test('a file that is ahead of the table is refused, unless a commit is being finished', async () => {
  const dir = await write(scratchFolder(), 'one', created(['a']));
  const later = await write(copyOf(dir), 'two', created(['b']));
  cpSync(join(later, KEYS_FILE), join(dir, KEYS_FILE));
  const store = embeddedStore(dir);
  expect(await staleIndexFault(store, 's')).toMatch(/newer than the rest of the store.*weir recover s/);

  // So it is left by a finisher that dies between the two files. The next one changes no key, and still moves the mark.
  const commit = await swapRow<object>(store, commitKey('s', 1), undefined, { number: 1, manifest: 'pending' });
  expect(await staleIndexFault(store, 's')).toBeUndefined();
  await store.keys.advance('s', 'two', created(['b']));
  await swapRow(store, commitKey('s', 1), commit, { number: 1 });
  expect(await staleIndexFault(store, 's')).toBeUndefined();
});

test('finishing a commit does not vouch for a file that has later ones', async () => {
  const dir = await write(scratchFolder(), 'one', created(['a']));
  const later = await write(await write(copyOf(dir), 'two', created(['b'])), 'three', created(['c']));
  cpSync(join(later, KEYS_FILE), join(dir, KEYS_FILE));
  const store = embeddedStore(dir);
  await store.keys.advance('s', 'two', created(['b']));
  expect(await staleIndexFault(store, 's')).toMatch(/newer than the rest of the store/);
});

test('a new file does not take over the log of a deleted one that another process has open', async () => {
  const dir = await write(scratchFolder(), 'one', created(['old']));
  const hold = `const db = require('better-sqlite3')(process.argv[1]);
    db.exec('UPDATE keys SET seen = 2');
    console.log('open');
    process.stdin.on('end', () => db.close()).resume();`;
  const holder = spawn(process.execPath, ['-e', hold, join(dir, KEYS_FILE)]);
  onTestFinished(() => void holder.kill());
  await once(holder.stdout, 'data');
  rmSync(join(dir, KEYS_FILE));
  const { keys } = embeddedStore(dir);
  await keys.clear('s');
  await keys.advance('s', 'two', created(['new']));
  // The copy has what a power cut would leave.
  expect(await embeddedStore(copyOf(dir)).keys.get('s', ['new'])).toMatchObject([{ rev: 'two' }]);
});

test('a process that stays open follows the file when another replaces it', async () => {
  const dir = scratchFolder();
  const [serving, recovering] = [embeddedStore(dir), embeddedStore(dir)];
  await serving.keys.advance('s', 'one', created(['old']));
  for (const name of filesOf(KEYS_FILE)) rmSync(join(dir, name));
  await recovering.keys.clear('s');
  await recovering.keys.advance('s', 'two', created(['new']));
  expect(await serving.keys.get('s', ['old', 'new'])).toMatchObject([undefined, { rev: 'two' }]);
  recovering.close();
  expect(await embeddedStore(dir).keys.get('s', ['new'])).toMatchObject([{ rev: 'two' }]);
});

test('damage to the file is found by the integrity check', async () => {
  const dir = await write(scratchFolder(), 'one', created(numbered(500)));
  const file = join(dir, KEYS_FILE);
  writeFileSync(file, readFileSync(file).fill(0x55, statSync(file).size - 8192));
  await expect(embeddedStore(dir).checkIntegrity()).rejects.toThrow(/has a damaged database/);
});
