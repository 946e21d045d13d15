import { chmodSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openEmbedded } from '../../../shared/store/backends/embedded/open.js';
import { embeddedStore, scratchFolder } from '../../support/stores.js';
import { pathsIn, putAll, textAt } from './contract/blobs.js';
import { create, key, numbered, row, scanned } from './contract/table.js';
import { start } from './start-process.js';

test('several processes create one store at the same instant, and lose no change', async () => {
  const dirs = numbered(5).map(() => join(scratchFolder(), 'new'));
  const script = `
    console.log('ready');
    for await (const line of process.stdin) {
      const store = openEmbedded(String(line));
      for (let n = 0; n < 10; n++) await changeRow(store, { pk: 'p', sk: 'count' }, (count = 0) => count + 1);
      console.log(store.worker.isDead(store.worker.id) ? 'dead' : 'done');
      store.close();
    }`;
  const workers = numbered(4).map(() => start('', script));
  await Promise.all(workers.map(({ nextLine }) => nextLine()));
  for (const dir of dirs) {
    for (const { child } of workers) child.stdin.write(dir);
    expect(await Promise.all(workers.map(({ nextLine }) => nextLine()))).toEqual(Array(4).fill('done'));
    expect((await embeddedStore(dir).table.read([key('count')]))[0]?.value).toBe(40);
  }
});

test('a worker is alive while frozen, dead once killed, and then cleared away', async () => {
  const dir = scratchFolder();
  const other = start(
    dir,
    'const store = openEmbedded(dir); console.log(store.worker.id); setInterval(() => store, 1e6);',
  );
  const id = await other.nextLine();
  writeFileSync(join(dir, 'workers', id, '0.tmp'), 'half');
  const { worker } = embeddedStore(dir);
  other.child.kill('SIGSTOP');
  expect([worker.id, id, 'from-elsewhere', '../weir'].map(worker.isDead)).toEqual([false, false, false, false]);
  expect(readdirSync(join(dir, 'workers', id))).toEqual(['0.tmp']);

  await other.kill();
  expect(worker.isDead(id)).toBe(true);
  const live = [worker.id, embeddedStore(dir).worker.id];
  expect(readdirSync(join(dir, 'workers')).sort()).toEqual(live.flatMap((id) => [id, `${id}.lock`]).sort());
  expect(worker.isDead(id)).toBe(true);
});

test('asking about a worker in the same process does not release its lock', async () => {
  const dir = scratchFolder();
  const store = embeddedStore(dir);
  const { id } = store.worker;
  const askOutside = () => start(dir, `console.log(openEmbedded(dir).worker.isDead('${id}'))`).nextLine();
  expect(embeddedStore(dir).worker.isDead(id)).toBe(false);
  expect(await askOutside()).toBe('false');
  store.close();
  expect(await askOutside()).toBe('true');
});

test('a kill keeps every finished write, and shows no part of a file', async () => {
  const dir = scratchFolder();
  const script = `
    const { table, blobs } = openEmbedded(dir);
    for (let n = 0; n < 1000; n++) {
      const sk = String(n).padStart(5, '0');
      await blobs.put('data/s/' + sk, Buffer.alloc(200_000, 'x'));
      await table.write([{ put: { pk: 'p', sk, rev: 'r', value: n }, over: null }]);
      console.log(sk);
    }`;
  const writer = start(dir, script);
  for (const sk of numbered(20)) expect(await writer.nextLine()).toBe(sk);
  await writer.kill();
  const { table, blobs } = embeddedStore(dir);
  expect(await scanned(table, { limit: 20 })).toEqual(numbered(20));
  const paths = await pathsIn(blobs, 'data/');
  expect(paths.length).toBeGreaterThanOrEqual(20);
  for (const path of paths) expect(await blobs.get(path)).toHaveLength(200_000);
});

test('a disk that takes no more gives a clear error and harms nothing', async () => {
  const dir = scratchFolder();
  const script = `
    const { table, blobs } = openEmbedded(dir);
    const put = (sk, value) => ({ put: { pk: 'p', sk, rev: 'r', value }, over: null });
    await table.write([put('before', 1)]);
    await blobs.put('data/s/a', Buffer.from('whole'));
    await blobs.put('data/s/a', Buffer.alloc(2e6)).catch((error) => console.log(error.message));
    await table.write([...'abcdef'].map((sk) => put(sk, 'x'.repeat(3e5)))).catch((error) => console.log(error.message));
    console.log(String(await table.write([put('small', 1)])));`;
  const { nextLine } = start(dir, script, 'ulimit -f 1000;');
  expect(await nextLine()).toMatch(/The store in .* the disk is full/);
  expect(await nextLine()).toMatch(/The store in .* disk (that )?is full/);
  expect(await nextLine()).toBe('true');
  const { table, blobs } = embeddedStore(dir);
  expect([await scanned(table), await textAt(blobs, 'data/s/a')]).toEqual([['before', 'small'], 'whole']);
});

test.each(['a new', 'an existing'])('%s store in a read-only folder gives a clear error', async (kind) => {
  const dir = scratchFolder();
  if (kind === 'an existing') {
    const store = openEmbedded(dir);
    await Promise.all([create(store.table, [row('a')]), putAll(store.blobs, ['data/a'])]);
    store.close();
  }
  chmodSync(dir, 0o555);
  onTestFinished(() => chmodSync(dir, 0o755));
  // Root may write anywhere, so the process gives that up, once SQLite is loaded.
  const script = `
    openEmbedded(${JSON.stringify(scratchFolder())}).close();
    if (process.getuid() === 0) process.setuid(65534);
    await changeRow(openEmbedded(dir), { pk: 'p', sk: 'a' }, () => 1);`;
  expect(await start(dir, script).nextLine()).toMatch(/is read-only, or closed to this user.*--dir/);
});
