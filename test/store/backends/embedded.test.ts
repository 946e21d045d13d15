import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { describe, expect, onTestFinished, test } from 'vitest';
import { WeirError } from '../../../shared/base/errors.js';
import { DATABASE_FILE, embeddedStoreExists } from '../../../shared/store/backends/embedded/layout.js';
import { openEmbedded } from '../../../shared/store/backends/embedded/open.js';
import { STORE_FORMAT } from '../../../shared/store/backends/format.js';
import { collect, embeddedStore, scratchFolder } from '../../support/stores.js';
import { pathsIn, putAll } from './contract/blobs.js';
import { bodiesOf, send, take } from './contract/queue.js';
import { create, key, numbered, row, scanned } from './contract/table.js';

const DAY_MS = 86_400_000;
const ALL = { max: 100, hideForMs: 1000 };

function manualClock() {
  const clock = { time: 1_000_000, now: () => clock.time, sleep: async () => {} };
  return clock;
}

function inspect(dir: string): Sqlite.Database {
  const db = new Sqlite(join(dir, DATABASE_FILE));
  onTestFinished(() => void db.close());
  return db;
}

async function closedStore(): Promise<string> {
  const dir = scratchFolder();
  const store = openEmbedded(dir);
  await create(
    store.table,
    numbered(2000).map((sk) => row(sk)),
  );
  await putAll(store.blobs, ['commits/shop/1.json']);
  store.close();
  return dir;
}

describe('the folder', () => {
  test('can be asked about without being made', () => {
    const dir = join(scratchFolder(), 'deep/store');
    expect([embeddedStoreExists(dir), existsSync(dir)]).toEqual([false, false]);
    embeddedStore(dir);
    expect(embeddedStoreExists(dir)).toBe(true);
  });

  test('is left as it was by a reader', async () => {
    const dir = await closedStore();
    const snapshot = () => [readdirSync(dir, { recursive: true }), readFileSync(join(dir, DATABASE_FILE), 'base64')];
    const before = snapshot();
    const store = openEmbedded(dir);
    expect(await scanned(store.table)).toEqual(numbered(2000));
    await store.queue.receive(ALL);
    store.close();
    expect(snapshot()).toEqual(before);
  });

  test.each([
    ['is newer', (dir) => inspect(dir).pragma(`user_version = ${STORE_FORMAT + 1}`), /newer version of Weir.*Upgrade/],
    ['is not one', (_, file) => writeFileSync(file, 'x'.repeat(9000)), /damaged database.*weir recover/],
    ['is cut short', (_, file) => writeFileSync(file, readFileSync(file).subarray(0, 9000)), /damaged database/],
    ['is emptied', (_, file) => writeFileSync(file, ''), /has output, but its database weir.db is lost/],
    ['is gone', (_, file) => rmSync(file), /has output, but its database weir.db is lost/],
  ])('is refused if its database %s', async (_, harm, message) => {
    const dir = await closedStore();
    harm(dir, join(dir, DATABASE_FILE));
    expect(() => openEmbedded(dir)).toThrow(WeirError);
    expect(() => openEmbedded(dir)).toThrow(message);
  });

  test('reports damage that shows only on reading', async () => {
    const dir = await closedStore();
    const file = join(dir, DATABASE_FILE);
    writeFileSync(file, readFileSync(file).fill(0x55, statSync(file).size - 8192));
    await expect(scanned(embeddedStore(dir).table)).rejects.toThrow(/has a damaged database/);
  });

  test('reports a garbled row, which SQLite cannot notice', async () => {
    const dir = scratchFolder();
    const store = openEmbedded(dir);
    await create(store.table, [row('a', { value: { marker: 1 } })]);
    store.close();
    const file = join(dir, DATABASE_FILE);
    writeFileSync(file, readFileSync(file, 'latin1').replace('{"marker"', '?"marker"'), 'latin1');
    const { table } = embeddedStore(dir);
    await expect(scanned(table)).rejects.toThrow(/has a damaged database/);
    await expect(table.read([key('a')])).rejects.toThrow(/has a damaged database/);
  });

  test('is refused if it is a file', () => {
    const file = join(scratchFolder(), 'file');
    writeFileSync(file, '');
    expect(() => openEmbedded(file)).toThrow(/has a file where it needs a folder/);
  });
});

describe('the table', () => {
  test('commits the writes of one turn together', async () => {
    const dir = scratchFolder();
    const { table } = embeddedStore(dir);
    const db = inspect(dir);
    db.pragma('wal_checkpoint(TRUNCATE)');
    await Promise.all(numbered(40).map((sk) => create(table, [row(sk)])));
    // One page of the table, and one of its keys' index.
    expect(db.pragma('wal_checkpoint')).toEqual([{ busy: 0, log: 2, checkpointed: 2 }]);
  });

  test('spares the other writes of a turn when one is refused', async () => {
    const { table } = embeddedStore();
    const results = await Promise.allSettled([create(table, [row('a', { value: 1n })]), create(table, [row('b')])]);
    expect(results.map(({ status }) => status)).toEqual(['rejected', 'fulfilled']);
  });

  test('waits for another writer without blocking reads or timers', async () => {
    const dir = scratchFolder();
    const { table, clock } = embeddedStore(dir);
    const other = inspect(dir).exec('BEGIN IMMEDIATE');
    const first = create(table, [row('a')]);
    await clock.sleep(5);
    const second = create(table, [row('b')]);
    expect(await scanned(table)).toEqual([]);
    other.exec('COMMIT');
    expect([await first, await second]).toEqual([[true], [true]]);
  });

  test('pages through a long list whose entries share their order', async () => {
    const { table } = embeddedStore();
    await create(
      table,
      numbered(2500).map((sk) => row(sk, { listing: { list: 'due', order: 'same' } })),
    );
    expect((await collect(table.list('due'))).flat()).toEqual(numbered(2500).map((sk) => key(sk)));
    expect((await collect(table.list('due', { limit: 1200 }))).flat()).toHaveLength(1200);
  });

  test('purges expired rows as it is written to', async () => {
    const clock = manualClock();
    const { table } = embeddedStore(scratchFolder(), clock);
    await create(
      table,
      numbered(2500).map((sk) => row(sk, { expiresAt: clock.time + DAY_MS })),
    );
    await create(table, [row('later', { expiresAt: clock.time + 3 * DAY_MS })]);
    clock.time += 2 * DAY_MS;
    await create(table, [row('a')]);
    await create(table, [row('b')]);
    expect(await scanned(table)).toEqual(['a', 'b', 'later']);
  });
});

describe('the queue', () => {
  test('keeps one copy of a body, due at the earliest time', async () => {
    const clock = manualClock();
    const { queue } = embeddedStore(scratchFolder(), clock);
    await queue.send([9000, 2000, 5000].map((delayMs) => ({ body: 'same', delayMs })));
    clock.time += 1999;
    expect(await queue.receive(ALL)).toEqual([]);
    clock.time += 1;
    const [{ receipt }] = await queue.receive(ALL);
    await queue.remove([receipt]);
    clock.time += 9000;
    expect(await queue.receive(ALL)).toEqual([]);
  });

  test('leaves unwanted messages to others, for two weeks', async () => {
    const clock = manualClock();
    const { queue } = embeddedStore(scratchFolder(), clock);
    await send(queue, ['theirs', 'forgotten', 'mine']);
    expect(bodiesOf(await queue.receive({ ...ALL, max: 1, wants: (body) => body === 'mine' }))).toEqual(['mine']);
    expect(bodiesOf(await queue.receive({ ...ALL, max: 1 }))).toEqual(['theirs']);
    clock.time += 15 * DAY_MS;
    await send(queue, ['new']);
    expect(bodiesOf(await queue.receive(ALL))).toEqual(['new']);
  });

  test('gives a message to one receiver', async () => {
    const dir = scratchFolder();
    const queues = [embeddedStore(dir).queue, embeddedStore(dir).queue];
    await send(queues[0], numbered(10));
    expect(bodiesOf((await Promise.all(queues.map((queue) => take(queue, 5)))).flat())).toEqual(numbered(10));
  });

  test('ends a wait quietly when the store closes', async () => {
    const store = embeddedStore();
    const waiting = store.queue.receive(ALL);
    store.close();
    expect(await waiting).toEqual([]);
  });
});

describe('the files', () => {
  test('leave no empty folder behind', async () => {
    const dir = scratchFolder();
    const { blobs } = embeddedStore(dir);
    await putAll(blobs, ['data/a/dt=1/x', 'data/a/dt=2/y', 'data/b/dt=1/z']);
    await blobs.copy('pending/gone', 'data/c/dt=1/x');
    await blobs.remove(['data/a/dt=1/x', 'data/b/dt=1/z']);
    expect(readdirSync(join(dir, 'data'), { recursive: true })).toEqual(['a', 'a/dt=2', 'a/dt=2/y']);
  });

  test('are written while others empty their folder', async () => {
    const { blobs } = embeddedStore();
    const churn = async (path: string) => {
      for (const _ of numbered(30)) {
        await putAll(blobs, [path]);
        expect(await pathsIn(blobs, 'staging/')).toContain(path);
        await blobs.remove([path]);
      }
    };
    await Promise.all(numbered(4).map((name) => churn(`staging/shop/run/${name}`)));
  });

  test("are listed without a file manager's litter", async () => {
    const { blobs } = embeddedStore();
    await putAll(blobs, ['staging/a']);
    writeFileSync(blobs.locate('staging/.DS_Store'), '');
    expect(await pathsIn(blobs, 'staging/')).toEqual(['staging/a']);
  });
});
