import { setImmediate as turn } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Postponed } from '../../../shared/base/failures.js';
import { memoryBudget } from '../../../shared/engine/context/memory-budget.js';
import { pacing } from '../../../shared/net/layers/pacing.js';
import type { WireRequest } from '../../../shared/net/wire/body-room.js';
import { dueInputs } from '../../../shared/output/sealer.js';
import { stagedPath } from '../../../shared/output/staging.js';
import { get, sender } from '../../net/wire/sender.js';
import { testBench } from '../../support/engine.js';
import { reply, serve } from '../../support/origin.js';
import { embeddedStore } from '../../support/stores.js';

const MB = 2 ** 20;

/** A budget of 90 bytes. Its clock's sleeps end only when `timePasses` is called. */
function smallBudget() {
  const sleepers: (() => void)[] = [];
  const budget = memoryBudget({ now: () => 0, sleep: () => new Promise((wake) => sleepers.push(wake)) }, 90);
  const stop = new AbortController();
  const served: string[] = [];
  function ask(name: string, bytes: number) {
    const share = budget.share(stop.signal);
    void Promise.resolve(share.reserve(bytes)).then(
      () => served.push(name),
      (error) => served.push(error instanceof Postponed ? `${name} postponed` : error),
    );
    return share;
  }
  function timePasses() {
    for (const wake of sleepers.splice(0)) wake();
  }
  return { budget, stop, ask, timePasses, newlyServed: () => turn().then(() => served.splice(0)) };
}

test('one share may overdraw, and a small request does not pass an older, large one', async () => {
  const { ask, newlyServed } = smallBudget();
  const [first, second] = [ask('first', 60), ask('second', 31)];
  first.release();
  ask('large', 80);
  ask('small', 1);
  expect(await newlyServed()).toEqual(['first', 'second']);
  second.release();
  expect(await newlyServed()).toEqual(['large', 'small']);
});

test('a share that never ends holds the others up only for a while, and a stop ends their wait', async () => {
  const { ask, newlyServed, timePasses, stop } = smallBudget();
  for (const name of ['stuck', 'next', 'last']) ask(name, 1_000);
  expect(await newlyServed()).toEqual(['stuck']);
  timePasses();
  expect(await newlyServed()).toEqual(['next']);
  stop.abort();
  expect(await newlyServed()).toEqual(['last postponed']);
});

test('commits take turns, and take their room from requests', async () => {
  const { budget, ask, newlyServed } = smallBudget();
  const ends: (() => void)[] = [];
  for (const _ of [1, 2]) void budget.sealing(() => new Promise<void>((end) => ends.push(end)));
  await turn();
  for (const name of ['a', 'b', 'c']) ask(name, name === 'c' ? 1 : 40);
  expect([await newlyServed(), ends.length]).toEqual([['a', 'b'], 1]);
  ends[0]?.();
  await vi.waitFor(() => expect(ends).toHaveLength(2));
  ends[1]?.();
  expect(await newlyServed()).toEqual(['c']);
});

test('when batches keep too much, it is the large ones that must stage', () => {
  const { budget } = smallBudget();
  const [large, small] = [budget.holding(), budget.holding()];
  large.set(28);
  expect(large.isTooLarge()).toBe(false);
  small.set(5);
  expect([large.isTooLarge(), small.isTooLarge()]).toEqual([true, false]);
});

test("a wait for room is not counted as the host's latency", async () => {
  let time = 0;
  const clock = { now: () => time, sleep: () => new Promise<void>(() => {}) };
  const budget = memoryBudget(clock, 90);
  const { signal } = new AbortController();
  const [hog, room] = [budget.share(signal), budget.share(signal)];
  await hog.reserve(1_000);
  const pacer = { acquire: async () => () => {}, observe: vi.fn() };
  const layer = pacing({ store: { clock }, pacerOf: () => pacer, rateClientOf: () => ({}) } as never);
  async function wire() {
    time += 70;
    const wait = room.reserve(10);
    time += 4_000;
    hog.release();
    await wait;
    return { status: 200, headers: {} };
  }
  await layer(
    wire as never,
    { room, beforeRequest: async () => {}, onRequest: () => {} } as never,
  )(get('http://a.test/'));
  expect(pacer.observe.mock.calls).toEqual([[70, false]]);
});

const BODY = Buffer.alloc(MB, 'a');

test.each([
  ['a declared length', reply(BODY, { 'content-length': `${MB}` })],
  ['chunks', reply(BODY, { 'transfer-encoding': 'chunked' })],
  ['gzip', reply(gzipSync(BODY), { 'content-encoding': 'gzip' })],
])('a body with %s waits for room, even past its timeout, and is then whole', async (_, answer) => {
  const origin = await serve(answer);
  let [isFull, counted] = [true, 0];
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  async function longWait() {
    await turn();
    vi.advanceTimersByTime(1_100);
    isFull = false;
  }
  const room = {
    waitedMs: () => 0,
    add(bytes: number) {
      counted += bytes;
    },
    reserve(bytes: number) {
      counted += bytes;
      return isFull ? longWait() : undefined;
    },
  };
  const request: WireRequest = { ...get(origin.url), room };
  const { body } = await sender({ timeout: 1_000 })(request);
  expect([body.equals(BODY), isFull, counted >= MB]).toEqual([true, false, true]);
});

test('large records are staged in pieces, and each is fetched and written once', async () => {
  const text = 'a'.repeat(3 * MB);
  const origin = await serve((_request, response, { pathname }) =>
    response.end(JSON.stringify({ id: Number(pathname.slice(1)), text })),
  );
  const bench = testBench({ type: 'ids', request: { url: `${origin.url}/{id}` }, to: 7, rate: 'unlimited' });
  const put = vi.spyOn(bench.store.blobs, 'put');
  expect(await bench.run()).toMatchObject({ status: 'complete', inserts: 7 });
  expect(origin.hits).toHaveLength(7);
  const staged = put.mock.calls.filter(([path]) => path.includes('staging/'));
  const sizes = staged.map(([, content]) => Math.round(content.length / MB));
  expect(sizes.reduce((sum, size) => sum + size)).toBe(21);
  expect(Math.max(...sizes)).toBeLessThanOrEqual(9);
  expect((await bench.rows()).map((row) => row.text === text)).toEqual(Array(7).fill(true));
});

test.each([
  ['stops before the object that would take it past 24 MB', 5, { objects: 2, drain: false }],
  ['writes out a large remainder by itself', 16, { objects: 1, drain: true }],
])('a commit %s', async (_, remainderMb, wanted) => {
  const store = embeddedStore();
  for (const [since, mb] of [remainderMb, 10, 10].entries())
    await store.blobs.put(stagedPath('s', { remainder: since === 0, since, entries: 1 }, 't'), Buffer.alloc(mb * MB));
  const options = { rows: 1_000, maxAge: 1 } as Parameters<typeof dueInputs>[1]['options'];
  const due = await dueInputs(store, { source: 's', run: 'r', options, flush: true });
  expect({ ...due, objects: due?.objects.length }).toEqual(wanted);
});
