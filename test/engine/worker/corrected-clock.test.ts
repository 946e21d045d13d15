// Each test would wait for a day if a stored time were not pulled back.
import { expect, onTestFinished, test, vi } from 'vitest';
import { LOCAL_TUNING } from '../../../shared/engine/context/tuning.js';
import { listLanes } from '../../../shared/engine/frontier/lanes.js';
import { fireSchedule, requestRun } from '../../../shared/engine/runs/run-requests.js';
import { firstListed } from '../../../shared/engine/state/task-table.js';
import { pulledBack } from '../../../shared/net/hosts/host-row.js';
import { isHeld, newLease } from '../../../shared/store/lease.js';
import { testBench } from '../../support/engine.js';
import { html, reply, serve } from '../../support/origin.js';
import { embeddedStore } from '../../support/stores.js';

const DAY = 86_400_000;

/** Puts the clock a day ahead, and gives the function that corrects it. */
function clockAhead() {
  const real = Date.now;
  const ahead = vi.spyOn(Date, 'now').mockImplementation(() => real() + DAY);
  onTestFinished(() => ahead.mockRestore());
  return () => ahead.mockRestore();
}

test("a host's rate and its robots.txt hold up no later run", async () => {
  const origin = await serve(html('<h1>Page</h1>'));
  const bench = testBench({ type: 'site', start: origin.url, rate: '20/s' });
  const correct = clockAhead();
  await bench.run();
  correct();
  expect(await bench.run()).toMatchObject({ status: 'complete' });
  expect([origin.hits.length, origin.robotsHits.length]).toEqual([2, 2]);
});

test.each([
  ['a quick retry', reply('', {}, 500)],
  ['a host that asked for quiet', reply('', { 'retry-after': '5' }, 429)],
])('a worker that is waiting for %s goes on', async (_what, refuse) => {
  const origin = await serve((...asked) => (origin.hits.length === 1 ? refuse : reply('[{"id":1}]'))(...asked));
  const bench = testBench({ type: 'api', request: { url: origin.url }, rate: '20/s', retry: { server: ['1h'] } });
  const correct = clockAhead();
  await requestRun(bench.store, 's', { kind: 'run' });
  await bench.working(async () => {
    const isWaiting = async () =>
      (await firstListed(bench.store, 's', 'retrying')) ??
      (await listLanes(bench.store, 's')).find(({ value }) => value.dueAt);
    await vi.waitUntil(isWaiting, { timeout: 20_000 });
    correct();
    await vi.waitUntil(() => origin.hits.length === 2, { timeout: 30_000 });
  });
});

test('a hold keeps its length, and a row within the allowed skew stays as it is', () => {
  const row = { at: DAY, freeAt: DAY + 500, hold: { since: DAY - 10, until: DAY + 60_000, streak: 0 } };
  expect(pulledBack(row, 1_000, 5_000)).toEqual({
    at: 1_000,
    freeAt: 1_500,
    hold: { since: 990, until: 61_000, streak: 0 },
  });
  expect(pulledBack(row, DAY - 4_000, 5_000)).toBe(row);
});

test('a lease from the wrong clock is not held, and its messages come', async () => {
  const store = embeddedStore();
  const correct = clockAhead();
  const lease = newLease({ ...store, tuning: LOCAL_TUNING });
  await store.queue.send([{ body: 'now' }, { body: 'later', delayMs: 600_000 }]);
  expect(isHeld({ lease }, store)).toBe(true);
  correct();
  expect(isHeld({ lease }, store)).toBe(false);
  expect(await store.queue.receive({ max: 10, hideForMs: 1_000 })).toMatchObject([{ body: 'now' }]);
});

test('a scheduled time that comes round again starts a run again, once', async () => {
  const bench = testBench({ type: 'api', request: { url: (await serve(reply('[]'))).url } });
  const correct = clockAhead();
  const at = Date.now();
  await fireSchedule(bench.store, 's', at);
  await bench.run();
  correct();
  expect([await fireSchedule(bench.store, 's', at), await fireSchedule(bench.store, 's', at)]).toEqual([
    'started',
    'repeated',
  ]);
});
