// What is left in the embedded store's files after `erase` and `reset`, and who may read them.

import { chmodSync, cpSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { eraseKeys } from '../../../shared/app/control/erase.js';
import { resetSource } from '../../../shared/app/control/reset.js';
import { mentions } from '../../../shared/output/archive/mentions.js';
import { KEYS_FILE } from '../../../shared/store/backends/embedded/layout.js';
import { changeRow } from '../../../shared/store/change-row.js';
import { rivalsPath, taskKey } from '../../../shared/store/layout.js';
import type { Store } from '../../../shared/store/ports/store.js';
import { embeddedStore, scratchFolder } from '../../support/stores.js';
import { faultsOf, listBench, numbered, replay } from '../../support/upkeep.js';

const pathsIn = (root: string) => readdirSync(root, { recursive: true }).map((path) => join(root, String(path)));

function textOfFiles({ blobs }: Store): string {
  const files = pathsIn(blobs.locate('')).filter((path) => statSync(path).isFile());
  const contents = files.map((file) => readFileSync(file));
  return Buffer.concat(contents.map((bytes) => (bytes[0] === 0x1f ? gunzipSync(bytes) : bytes))).toString();
}

test("a new store is its owner's alone, and one that was opened to a group stays so", async () => {
  const root = join(scratchFolder(), 'store');
  await embeddedStore(root).blobs.put('data/s/a', Buffer.from('a'));
  await embeddedStore(root).keys.clear('s');
  const exposed = [root, ...pathsIn(root)].filter((path) => statSync(path).mode & 0o077 && !path.endsWith('.lock'));
  expect(exposed).toEqual([]);
  chmodSync(join(root, 'weir.db'), 0o640);
  await embeddedStore(root).blobs.put('data/t/a', Buffer.from('a'));
  const group = 0o070 & ~process.umask();
  expect(['data/t', 'data/t/a'].map((path) => statSync(join(root, path)).mode & 0o077)).toEqual([
    0o050 & group,
    0o040 & group,
  ]);
});

test('a store that 0.1.0 left readable to everyone is closed once, and a file beside it is not', async () => {
  const root = join(scratchFolder(), 'store');
  cpSync(join(import.meta.dirname, '../../releases/stores/0.1.0/store'), root, { recursive: true });
  writeFileSync(join(root, 'notes.txt'), '');
  const openToAll = () => {
    for (const path of pathsIn(root)) chmodSync(path, statSync(path).isFile() ? 0o644 : 0o755);
  };
  const exposed = () => readdirSync(root).filter((name) => statSync(join(root, name)).mode & 0o077);
  openToAll();
  await embeddedStore(root).blobs.put('rivals/s/a', Buffer.from('a'));
  expect(exposed()).toEqual(['notes.txt']);
  openToAll();
  embeddedStore(root);
  expect(exposed()).toEqual(readdirSync(root));
});

test('`erase` removes a damaged file of rivals, which may hold the record', async () => {
  const store = embeddedStore(join(scratchFolder(), 'store'));
  await store.blobs.put(rivalsPath('s', 1), Buffer.from('{"kind":"record","key":"2"}\t{"note":"note-2.'));
  await eraseKeys(store, 's', ['2']);
  expect(textOfFiles(store)).not.toContain('note-2.');
});

test('neither tasks, logs nor the free pages of the database keep what was erased or reset', async () => {
  const bench = await listBench(numbered(3), { archive: true });
  await bench.run();
  const { store, origin } = bench;
  const tasks = {
    child: { state: 'done', url: `${origin.url}/`, data: { list: { parent: { fields: 'note-2.' } } } },
    quoting: { state: 'failed', url: origin.url, error: 'It said {"id":2,"note":"note-2."}' },
  };
  for (const [id, task] of Object.entries(tasks)) await changeRow(store, taskKey('s', id), () => task);
  const { error } = tasks.quoting;
  await store.deadLetters.send([{ body: JSON.stringify({ type: 'dead', source: 's', task: 'quoting', error }) }]);
  writeFileSync(store.blobs.locate('detached.log'), error);
  await eraseKeys(store, 's', ['2']);
  expect(textOfFiles(store)).not.toContain('note-2.');
  expect(textOfFiles(store)).toContain('note-3.');
  await resetSource(store, 's');
  expect(textOfFiles(store)).not.toMatch(/note-\d|=3/);
});

test("the keys' file keeps no fingerprint of what was erased, and no key of what was reset", async () => {
  const long = 'é'.repeat(300);
  const bench = await listBench([{ id: 'first-key' }, { id: long }]);
  await bench.run();
  const { store } = bench;
  const files = () => Buffer.concat(['', '-wal'].map((end) => readFileSync(store.blobs.locate(KEYS_FILE + end))));
  const [stored] = await store.keys.get('s', [long]);
  const traces = [Buffer.from(String(stored?.state.hash).slice(3), 'hex'), long, 'first-key'];
  const found = () => traces.map((trace) => files().includes(trace));
  expect(found()).toEqual([true, true, true]);
  await eraseKeys(store, 's', [long]);
  expect(found()).toEqual([false, false, true]);
  await resetSource(store, 's');
  expect(found()).toEqual([false, false, false]);
});

const JOSE = 'josé/a&b@x';
test.for<[string, Buffer, string?]>([
  ['JSON', Buffer.from('{"m":"jos\\u00E9\\/a\\u0026b@x"}')],
  ['JSON within JSON', Buffer.from('{"m":"\\"jos\\\\u00e9\\\\/a&b@x\\""}')],
  ['HTML', Buffer.from('<p>jos&eacute;&#47;a&amp;b&#x40;x</p>')],
  ['a URL', Buffer.from('<a href="?m=jos%C3%A9%2Fa%26b%40x">')],
  ['decomposed letters', Buffer.from(JOSE.normalize('NFD'))],
  ['Latin-1', Buffer.from(JOSE, 'latin1'), 'iso-8859-1'],
  ['UTF-16', Buffer.from(JOSE, 'utf16le'), 'utf-16le'],
  ['a gzipped file', gzipSync(JOSE)],
])('a key is found in %s', ([_name, body, charset = 'utf-8']) => {
  const response = { url: '', status: 200, headers: { 'content-type': `text/plain; charset=${charset}` }, body };
  expect([JOSE, 'jose/a&b@x'].map((key) => mentions(response, [key], undefined))).toEqual([true, false]);
});

test('a later answer that cannot be read is not archived if it has an erased key, and a replay says what it lacks', async () => {
  const bench = await listBench(numbered(2), { archive: true, key: 'note' });
  await bench.run();
  await eraseKeys(bench.store, 's', ['note-1.']);
  await bench.runWith([{ other: 'note-1.', secret: 'Private' }]);
  expect(textOfFiles(bench.store)).not.toContain('Private');
  expect((await replay(bench))?.holes).toMatchObject({ keys: { count: 0 }, withheld: { examples: ['note-2.'] } });
});

const person = (id: number, email: string, name: string) => ({ id, email, name });

test("erase takes a record's rows under its former keys, and leaves those of another record that had one", async () => {
  const bench = await listBench([], { key: 'email' });
  await bench.runWith([person(1, 'shared', 'Gone-1'), person(3, 'passed', 'Kept-1')]);
  await bench.runWith([person(2, 'shared', 'Kept-2'), person(1, 'passed', 'Gone-2')]);
  await bench.runWith([person(1, 'own', 'Gone-3')]);
  bench.source = { ...bench.source, key: 'id' };
  await bench.run({ rekey: true });
  expect(await eraseKeys(bench.store, 's', ['1'])).toMatchObject({ formerRows: 4 });
  expect(textOfFiles(bench.store)).not.toContain('Gone');
  const left = ['delete passed', 'delete shared', 'insert 2', 'insert passed', 'insert shared'];
  expect([(await bench.changes()).sort(), await faultsOf(bench.store)]).toEqual([left, []]);
  expect((await eraseKeys(bench.store, 's', ['shared'])).movedTo).toEqual(new Map([['shared', '2']]));
});

test('erase finds former rows that lack the field of the new key', async () => {
  const bench = await listBench(numbered(2), { key: 'note' });
  await bench.run();
  bench.source = { ...bench.source, key: 'uuid' };
  await bench.runWith(numbered(2).map((record) => ({ ...record, uuid: `u${record.id}` })));
  await bench.run({ rekey: true });
  await eraseKeys(bench.store, 's', ['u1']);
  expect(await bench.changes()).toEqual(['insert note-2.', 'delete note-2.', 'insert u2']);
  expect(await faultsOf(bench.store)).toEqual([]);
});

test('with erased keys, a changed `key` needs `allowErased` and a changed `ignore` does not', async () => {
  const bench = await listBench(numbered(2), { archive: true });
  await bench.run();
  await eraseKeys(bench.store, 's', ['1']);
  bench.source = { ...bench.source, ignore: ['views'] };
  expect((await bench.run({ rekey: true })).status).toBe('complete');
  bench.source = { ...bench.source, key: 'note' };
  expect(await bench.run({ rekey: true })).toMatchObject({ status: 'refused', requests: 0 });
  await expect(replay(bench, { rekey: true })).rejects.toThrow('weir replay s --rekey --allow-erased');
  expect(await bench.changes()).toEqual(['insert 2']);
  expect((await bench.run({ rekey: true, allowErased: true })).status).toBe('complete');
});
