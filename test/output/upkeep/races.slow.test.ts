// Work that is frozen at each of its writes in turn, while `reset`, `--rekey` or `erase` goes by.

import { describe, expect, test } from 'vitest';
import { eraseKeys } from '../../../shared/app/control/erase.js';
import { resetSource } from '../../../shared/app/control/reset.js';
import { allOf } from '../../../shared/base/collections.js';
import { LOCAL_TUNING } from '../../../shared/engine/context/tuning.js';
import { listLanes } from '../../../shared/engine/frontier/lanes.js';
import { runKeeper } from '../../../shared/engine/runs/keeper.js';
import { requestRun } from '../../../shared/engine/runs/run-requests.js';
import { type RunRequest, readHead } from '../../../shared/engine/state/head.js';
import { createEngine, type Engine } from '../../../shared/engine/worker/engine.js';
import { workLane } from '../../../shared/engine/worker/work-lane.js';
import { fenced, readMarks, SourceReset } from '../../../shared/output/fence.js';
import { scanKeys } from '../../../shared/output/key-state.js';
import { readCommits } from '../../../shared/output/read-commits.js';
import { readRows } from '../../../shared/output/read-rows.js';
import { withSnapshot } from '../../../shared/output/snapshot.js';
import { compact } from '../../../shared/output/upkeep/compact.js';
import { allPartitions, FOLDERS } from '../../../shared/store/layout.js';
import { type Clock, systemClock } from '../../../shared/store/ports/clock.js';
import type { Store } from '../../../shared/store/ports/store.js';
import { resolve } from '../../support/config.js';
import { useEmulators } from '../../support/emulators.js';
import { serve } from '../../support/origin.js';
import { commit, keyed } from '../../support/sealed.js';
import { awsStore, collect } from '../../support/stores.js';
import { faultsOf, intercepted, memoryStore, textIn } from '../../support/upkeep.js';

const NEVER = new AbortController().signal;
const PAST_ANY_LEASE_MS = 600_000;
const people = (edition: string, ...ids: number[]) => ids.map((id) => ({ id, email: `${id}@x`, name: edition + id }));

/** A command's wait passes at once. A worker's watch, which has a signal, waits in real time. */
function skippingClock(): Clock & { skip(ms: number): void } {
  let ahead = 0;
  const skip = (ms: number) => {
    ahead += ms;
  };
  return {
    skip,
    now: () => Date.now() + ahead,
    sleep: async (ms, signal) => (signal ? systemClock.sleep(ms, signal) : skip(ms)),
  };
}

/** An API, and workers that take their steps one after another, so that a test can stop one at any write. */
async function stage() {
  const api = { records: [] as object[] };
  const { url } = await serve((_request, response) => response.end(JSON.stringify(api.records)));
  let workers = 0;

  async function worker(store: Store, key = 'id'): Promise<Engine> {
    const source = { type: 'api', request: { url }, rate: 'unlimited', archive: true, key };
    return createEngine({
      store,
      worker: { id: `w${++workers}`, isDead: () => false },
      config: await resolve({ name: 'test', sources: { s: source } }),
      tuning: { ...LOCAL_TUNING, watchMs: PAST_ANY_LEASE_MS },
      log: () => {},
    });
  }
  async function turn(engine: Engine) {
    await runKeeper(engine, 's', NEVER);
    for (const { sk, value } of await listLanes(engine, 's'))
      await workLane(engine, { source: 's', lane: sk, token: value.token }, NEVER);
  }
  async function finish(store: Store, key?: string, isOver = () => false) {
    const engine = await worker(store, key);
    for (let turns = 0; !isOver() && (await readHead(store, 's')).open; turns++) {
      expect(turns).toBeLessThan(20);
      await turn(engine);
    }
    await engine.close();
  }
  async function run(store: Store, records: object[], key?: string, request: Partial<RunRequest> = {}) {
    api.records = records;
    await requestRun(store, 's', { kind: 'run', ...request });
    await finish(store, key);
  }

  /** Runs `work` once for each of its writes, with `meanwhile` just ahead of that write, and then calls `check`. */
  async function atEachWrite(steps: {
    before(store: Store): Promise<unknown>;
    work(store: Store, hasThawed: () => boolean): Promise<unknown>;
    meanwhile(store: Store): Promise<unknown>;
    check(store: Store): Promise<unknown>;
  }): Promise<number> {
    for (let at = 0; ; at++) {
      const clock = skippingClock();
      const store = memoryStore(clock);
      await steps.before(store);
      let frozen: Promise<unknown> | undefined;
      const freezing = intercepted(store, (step) => {
        if (step !== at) return frozen;
        clock.skip(PAST_ANY_LEASE_MS);
        frozen = steps.meanwhile(store);
        return frozen;
      });
      await steps.work(freezing, () => frozen !== undefined);
      if (frozen === undefined) return at;
      await frozen;
      await steps.check(store);
    }
  }
  return { api, worker, turn, finish, run, atEachWrite };
}

async function everythingIn(store: Store): Promise<string> {
  const rows = await Promise.all(allPartitions('s').map((pk) => allOf(store.table.scan(pk))));
  return (await textIn(store, ...FOLDERS)) + JSON.stringify([rows, await allOf(scanKeys(store, 's'))]);
}

async function liveRows(store: Store): Promise<string[]> {
  const live = new Map((await collect(readRows(store, 's'))).map(({ key, value }) => [key, value.name]));
  return [...live].flatMap(([key, name]) => (name ? `${key} ${name}` : [])).sort();
}

test.for([
  { next: 'before the next run', runsMeanwhile: false },
  { next: 'after the next run', runsMeanwhile: true },
])('a worker that is frozen through a reset, and thaws $next, leaves nothing', async ({ runsMeanwhile }) => {
  const { api, run, finish, atEachWrite } = await stage();
  const writes = await atEachWrite({
    async before(store) {
      api.records = people('Old', 1, 2);
      await requestRun(store, 's', { kind: 'run' });
    },
    work: (store, hasThawed) => finish(store, 'id', hasThawed),
    async meanwhile(store) {
      await resetSource(store, 's');
      if (runsMeanwhile) await run(store, people('New', 2, 3));
    },
    async check(store) {
      expect(await everythingIn(store)).not.toContain('Old');
      expect(await faultsOf(store)).toEqual([]);
      await run(store, people('New', 2, 3));
      expect(await liveRows(store)).toEqual(['2 New2', '3 New3']);
      expect(await faultsOf(store)).toEqual([]);
    },
  });
  expect(writes).toBeGreaterThan(20);
});

test('a worker that dies between a late write and undoing it gives the new state no row', async () => {
  const { api, run, finish } = await stage();
  const store = memoryStore(skippingClock());
  api.records = people('Old', 1);
  await requestRun(store, 's', { kind: 'run' });
  const staged = new Map<string, Buffer>();
  const put = (path: string, content: Buffer) => {
    if (path.startsWith('staging/')) staged.set(path, content);
    return store.blobs.put(path, content);
  };
  await finish({ ...store, blobs: { ...store.blobs, put } });
  await resetSource(store, 's');
  expect(staged.size).toBe(1);
  for (const [path, content] of staged) await store.blobs.put(path, content);
  await run(store, people('New', 2));
  expect(await liveRows(store)).toEqual(['2 New2']);
});

test('a `compact` that is frozen through a reset leaves nothing', async () => {
  const { run, atEachWrite } = await stage();
  await atEachWrite({
    before: (store) => run(store, people('Old', 1)).then(() => run(store, people('Old', 2))),
    work: (store) => compact(store, 's').catch(({ message }) => expect(message).toContain('was reset')),
    meanwhile: (store) => resetSource(store, 's').then(() => run(store, people('New', 3))),
    async check(store) {
      expect(await everythingIn(store)).not.toContain('Old');
      expect([await liveRows(store), await faultsOf(store)]).toEqual([['3 New3'], []]);
    },
  });
});

test('a worker that is frozen through a `--rekey` writes no row under an old key', async () => {
  const { api, run, finish, atEachWrite } = await stage();
  await atEachWrite({
    async before(store) {
      await run(store, people('A', 1), 'email');
      api.records = people('A', 1, 2);
      await requestRun(store, 's', { kind: 'run' });
    },
    work: (store, hasThawed) => finish(store, 'email', hasThawed),
    async meanwhile(store) {
      // The record that only the frozen worker has seen is missing from the answer that ends its run.
      api.records = people('A', 1);
      await finish(store, 'email');
      await run(store, people('A', 1, 2), 'id', { rekey: true });
    },
    async check(store) {
      await run(store, people('A', 1, 2));
      expect([await liveRows(store), await faultsOf(store)]).toEqual([['1 A1', '2 A2'], []]);
    },
  });
});

test('a live worker with the old `key` neither fetches for a `--rekey` nor undoes it', async () => {
  const { api, run, finish, worker, turn, atEachWrite } = await stage();
  let old: Engine;
  await atEachWrite({
    async before(store) {
      await run(store, people('A', 1), 'email');
      old = await worker(store, 'email');
      await store.clock.sleep(1);
      api.records = people('A', 1, 2);
      await requestRun(store, 's', { kind: 'run', rekey: true });
      await turn(old);
      expect((await readHead(store, 's')).open?.phase).toBe('requested');
    },
    work: (store) => finish(store, 'id'),
    // Until the new worker has marked the head, an old one that has waited long enough may take the run as it is.
    meanwhile: async (store) => (await readHead(store, 's')).rekeyed && turn(old).then(() => turn(old)),
    async check(store) {
      await old.close();
      expect([await liveRows(store), await faultsOf(store)]).toEqual([['1 A1', '2 A2'], []]);
      expect((await readHead(store, 's')).identity?.key).toEqual(['id']);
    },
  });
});

test('a batch that is being stored while `erase` goes by leaves the record in no file', async () => {
  const { api, finish, atEachWrite } = await stage();
  await atEachWrite({
    async before(store) {
      api.records = people('Name', 1, 2);
      await requestRun(store, 's', { kind: 'run' });
    },
    work: (store, hasThawed) => finish(store, 'id', hasThawed),
    meanwhile: (store) => eraseKeys(store, 's', ['1']),
    async check(store) {
      expect(await everythingIn(store)).not.toContain('Name1');
      await finish(store);
      expect([await liveRows(store), await faultsOf(store)]).toEqual([['2 Name2'], []]);
    },
  });
});

test('readers that a reset overtakes fail, and the store has another id afterwards', async () => {
  const store = memoryStore(skippingClock());
  const fill = async () => {
    for (const json of ['{"a":1}', '{"a":2}']) await commit(store, keyed(json));
  };
  await fill();
  const [{ storeId }, second] = await collect(readCommits(store, 's', 1));
  expect(await collect(readCommits(store, 's', 2, storeId))).toEqual([second]);

  const commits = readCommits(store, 's', 1)[Symbol.asyncIterator]();
  await commits.next();
  const overtaken = withSnapshot(store, 's', {}, async (snapshot) => {
    await collect(snapshot());
    await resetSource(store, 's');
    await collect(snapshot());
  });
  await expect(overtaken).rejects.toThrow('s was reset');
  await expect(commits.next()).rejects.toThrow('s was reset');
  await fill();
  await expect(collect(readCommits(store, 's', 2, storeId))).rejects.toThrow('s was reset');
});

describe('on the AWS emulators', () => {
  useEmulators();

  test('`--rekey` moves the rows, and `reset` leaves nothing, not even a stream that it overtook', async () => {
    const { run } = await stage();
    const store = { ...(await awsStore()), clock: skippingClock() };
    await run(store, people('Old', 1, 2), 'email');
    await run(store, people('Old', 1, 2), 'id', { rekey: true });
    expect([await liveRows(store), await faultsOf(store)]).toEqual([['1 Old1', '2 Old2'], []]);

    async function* overtaken() {
      yield Buffer.from('Old');
      await resetSource(store, 's');
    }
    const { blobs } = (await fenced(store, 's', readMarks)).store;
    await expect(blobs.putStream('staging/s/late', overtaken())).rejects.toThrow(SourceReset);
    expect(await everythingIn(store)).not.toContain('Old');
    await run(store, people('New', 2, 3));
    expect([await liveRows(store), await faultsOf(store)]).toEqual([['2 New2', '3 New3'], []]);
  });
});
