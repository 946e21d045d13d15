// Real runs, looked at with a clock that is set forward.
import { expect, test } from 'vitest';
import { pauseSource } from '../../../shared/app/control/controls.js';
import type { Watched } from '../../../shared/app/status/facts.js';
import { noteSchedule } from '../../../shared/app/status/schedule-note.js';
import { readStatus } from '../../../shared/app/status/status.js';
import { addUrls } from '../../../shared/engine/frontier/inbox.js';
import { fireSchedule, requestRun } from '../../../shared/engine/runs/run-requests.js';
import { setCursor } from '../../../shared/engine/state/cursors.js';
import { addProgress, readProgress } from '../../../shared/engine/state/progress.js';
import { acceptFill } from '../../../shared/engine/state/vitals/fill-history.js';
import { listStuck, workerWatch } from '../../../shared/engine/state/vitals/worker-watch.js';
import { resolve } from '../../support/config.js';
import { testBench } from '../../support/engine.js';
import { type Handler, HTML, html, reply, serve } from '../../support/origin.js';
import { embeddedStore } from '../../support/stores.js';
import { heldPage, NO_RETRIES, SOON, titledSite } from '../../support/titled-site.js';

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];

function watched(source: object) {
  const bench = testBench(source);
  const options = async () => (await resolve({ name: 'test', sources: { s: bench.source } })).sources.s as Watched;
  const later = (ms: number) => ({ ...bench.store, clock: { ...bench.store.clock, now: () => Date.now() + ms } });
  const status = async (afterMs = 0) =>
    readStatus(later(afterMs), await options(), { isAws: false, weir: (...words) => `weir ${words.join(' ')}` });
  const found = async (afterMs = 0) => (await status(afterMs)).findings.map(({ level, check }) => `${level} ${check}`);
  const configure = (more: object) => Object.assign(bench, { source: { ...bench.source, ...more } });
  return Object.assign(bench, { options, later, status, found, configure });
}

test('a healthy source: its runs, rows, empty runs and hosts', async () => {
  const site = await titledSite(3);
  const bench = watched(site.source);
  expect(await bench.status()).toMatchObject({ state: 'new', healthy: true, lastSuccess: null, nextRun: null });
  await bench.run();
  await bench.run();
  const { id, end } = await bench.run();
  expect(await bench.status()).toMatchObject({
    state: 'idle',
    findings: [],
    lastSuccess: { id, end },
    rows: 3,
    recentRuns: [{ id, rows: 0 }, { rows: 0 }, { rows: 3 }],
    emptyRuns: 2,
    errorShare: 0,
    hosts: [{ host: new URL(site.url).host, errorShare: 0, latencyMs: expect.any(Number) }],
  });

  bench.configure({ health: { emptyRuns: 2 } });
  expect(await bench.found()).toEqual(['problem empty-runs']);
  site.table['/t/0'] = '<h1>new</h1>';
  await bench.run();
  expect(await bench.status()).toMatchObject({ healthy: true, emptyRuns: 0 });
});

test('an open run: its progress, its backlog and its unsealed rows, and then its stall', async () => {
  const held = heldPage('slow');
  const site = await titledSite({ slow: held.page }, { extract: [{ fields: { title: 'a' } }], backlog: { warn: 1 } });
  const bench = watched(site.source);
  const { id } = await requestRun(bench.store, 's', { kind: 'run' });
  expect(await bench.found(MINUTE)).toEqual(['notice stalled-run']);
  await bench.working(async () => {
    await expect.poll(() => site.hitsOf('/t/slow'), SOON).toHaveLength(1);
    const status = await bench.status();
    const stalled = await bench.status(16 * MINUTE);
    held.release();
    expect(status).toMatchObject({
      state: 'running',
      run: { id, done: 1, queued: 1 },
      backlog: 1,
      unsealedRows: 1,
      rows: 0,
    });
    expect(status.findings).toMatchObject([{ check: 'backlog' }]);
    expect(stalled.findings[0]).toMatchObject({
      check: 'stalled-run',
      advice: expect.stringContaining(`wait ${id} s`),
    });
  });
  await pauseSource(bench.store, 's');
  expect(await bench.found(DAY)).not.toContain('problem stalled-run');
});

test('a run whose host has asked for an hour of quiet has not stalled', async () => {
  const site = await titledSite({ busy: reply('', { 'retry-after': '3600' }, 429) });
  const bench = watched(site.source);
  await requestRun(bench.store, 's', { kind: 'run' });
  await bench.working(() => expect.poll(() => site.hitsOf('/t/busy'), SOON).toHaveLength(1));
  expect(await bench.status(30 * MINUTE)).toMatchObject({ findings: [], hosts: [{ heldUntil: expect.any(String) }] });
  expect(await bench.found(2 * HOUR)).toEqual(['problem stalled-run']);
});

test('failed tasks and errors are problems until a retry mends them, which is a success', async () => {
  const site = await titledSite(12);
  const bench = watched(site.source);
  for (const n of [0, 1, 2, 3]) site.table[`/t/${n}`] = html('no', 403);
  await bench.run();
  expect(await bench.status()).toMatchObject({ failedTasks: 4, errorShare: 0.308, lastSuccess: null });
  expect(await bench.found()).toEqual(['problem failed-tasks', 'problem error-rate']);
  bench.configure({ health: { maxErrors: '50%' } });
  expect(await bench.found()).toEqual(['problem failed-tasks']);

  for (const n of [0, 1, 2, 3]) site.table[`/t/${n}`] = '<h1>back</h1>';
  const { id } = await bench.run({ kind: 'retry' });
  expect(await bench.status()).toMatchObject({ findings: [], lastSuccess: { id } });
});

test('a waiting task and a spent budget are notices once the source has been whole, and a refused run is a problem', async () => {
  let status = 500;
  const page: Handler = (...call) => html('<h1>a</h1>', status)(...call);
  const flaky = watched((await titledSite({ a: page }, { retry: { ...NO_RETRIES, tiers: ['1h'] } })).source);
  await flaky.run();
  expect(await flaky.found()).toEqual(['problem incomplete-run', 'notice failed-tasks']);
  for (status of [200, 500]) await flaky.run();
  expect(await flaky.found()).toEqual(['notice failed-tasks']);

  const site = await titledSite(5, { budget: { requests: 3 } });
  const bench = watched(site.source);
  await bench.run();
  expect(await bench.found()).toEqual(['problem incomplete-run']);
  await bench.configure({ budget: undefined }).run();
  await bench.configure({ budget: { requests: 3 } }).run();
  await addUrls(bench.store, 's', [`${site.url}/t/9`], { named: true });
  expect(await bench.status()).toMatchObject({ backlog: 4, findings: [{ check: 'incomplete-run', level: 'notice' }] });
  await bench.configure({ key: 'title' }).run();
  expect(await bench.found()).toEqual(['problem incomplete-run']);
});

test('a schedule is missed only from when it is in force, and never while the source is paused', async () => {
  const bench = watched((await titledSite(1, { schedule: 'every 1h', health: { maxLag: false } })).source);
  expect(await bench.found(DAY)).toEqual([]);
  await noteSchedule(bench.store, await bench.options());
  const due = Date.parse((await bench.status()).nextRun ?? '');
  expect(await bench.found(due - Date.now() + 4 * MINUTE)).toEqual([]);
  expect(await bench.found(due - Date.now() + 6 * MINUTE)).toEqual(['problem missed-schedule']);

  await bench.run();
  bench.configure({ schedule: 'every 2h' });
  await noteSchedule(bench.later(DAY), await bench.options());
  expect(await bench.found(DAY + MINUTE)).toEqual([]);
  expect(await bench.found(2 * DAY)).toEqual(['problem missed-schedule']);
  await pauseSource(bench.store, 's');
  await fireSchedule(bench.store, 's', due);
  expect(await bench.status(2 * DAY)).toMatchObject({ state: 'paused', findings: [], skippedRuns: 1 });
});

test('lag: three scheduled times with no success, or a cursor beyond health.maxLag', async () => {
  const updated = Date.now() - 5 * HOUR;
  const api = await serve(reply(JSON.stringify([{ id: 1, at: Math.floor(updated / 1000) }])));
  const incremental = { field: 'at', param: 'since', format: 'unix' };
  const bench = watched({
    type: 'api',
    request: { url: api.url },
    rate: 'unlimited',
    incremental,
    schedule: 'every 1h',
  });
  await bench.run();
  const hoursBehind = async () => Math.round(((await bench.status()).cursorLagMs ?? 0) / HOUR);
  expect(await hoursBehind()).toBe(5);
  expect(await bench.found(1.9 * HOUR)).not.toContain('problem lag');
  expect(await bench.found(3.1 * HOUR)).toContain('problem lag');

  bench.configure({ health: { maxLag: '4h' } });
  expect(await bench.found()).toEqual(['problem lag']);
  await setCursor(bench.store, 's', { time: new Date(Date.now() - 2 * HOUR).toISOString() }, 'set');
  expect([await hoursBehind(), await bench.found()]).toEqual([2, []]);
});

test('a redesign shows in the summary and the status, through later 304s, until it is mended or accepted', async () => {
  let priceClass = 'price';
  const page: Handler = (request, response) =>
    request.headers['if-none-match'] === `"${priceClass}"`
      ? response.writeHead(304).end()
      : response.writeHead(200, { ...HTML, etag: `"${priceClass}"` }).end(`<h1>a</h1><b class="${priceClass}">1</b>`);
  const rules = (price: string) => ({ extract: [{ match: '/t/*', fields: { title: 'h1', price } }] });
  const site = await titledSite(Object.fromEntries(Array.from({ length: 12 }, (_, n) => [n, page])), rules('.price'));
  const bench = watched(site.source);
  expect(await bench.run()).not.toHaveProperty('emptiedFields');

  priceClass = 'cost';
  const broken = await bench.run();
  const emptiedFields = [{ field: 'price', fill: 0, usualFill: 1, sinceRun: broken.id }];
  expect(broken).toMatchObject({ status: 'complete', emptiedFields });
  expect(await bench.run()).toMatchObject({ counts: { unchanged: 12 }, emptiedFields });
  expect(await bench.status()).toMatchObject({ healthy: false, emptiedFields });
  expect(await bench.configure(rules('.cost')).run()).not.toHaveProperty('emptiedFields');

  priceClass = 'gone';
  expect(await bench.run()).toHaveProperty('emptiedFields');
  await acceptFill(bench.store, 's');
  priceClass = 'still-gone';
  await bench.run();
  expect(await bench.status()).toMatchObject({ healthy: true, emptiedFields: [] });
});

test("an open run's error share follows its last minutes", async () => {
  const { store, later } = watched({});
  await addProgress(store, 's', 1, { requests: 10_000 });
  await addProgress(later(HOUR), 's', 1, { requests: 100, errors: 90 });
  const { requests, lately } = await readProgress(store, 's', 1);
  expect(requests).toBe(10_100);
  expect(lately.errors / lately.requests).toBeCloseTo(0.88, 1);
});

test('a worker writes nothing while it succeeds, and once a minute after five without a success', async () => {
  let [now, writes] = [Date.now(), 0];
  const real = embeddedStore();
  const write: typeof real.table.write = (all) => {
    writes += all.length;
    return real.table.write(all);
  };
  const store = { ...real, table: { ...real.table, write }, clock: { ...real.clock, now: () => now } };
  const watch = workerWatch(store, real.worker);
  async function tryFor(seconds: number, succeeded: boolean) {
    for (let second = 0; second < seconds; second++) {
      watch.trying('s');
      now += 1000;
      watch.tried('s', { succeeded, error: 'refused' });
      await watch.report('s');
    }
  }

  await tryFor(600, true);
  await tryFor(10, false);
  // Time with nothing to try does not count against it.
  now += HOUR;
  await tryFor(299, false);
  expect([writes, await listStuck(store, 's')]).toEqual([0, []]);
  await tryFor(180, false);
  expect([writes, await listStuck(store, 's')]).toMatchObject([3, [{ worker: real.worker.id, error: 'refused' }]]);
  expect(await listStuck({ ...store, clock: { ...store.clock, now: () => now + HOUR } }, 's')).toEqual([]);
  await tryFor(1, true);
  expect(await listStuck(store, 's')).toEqual([]);
});

test('a worker whose batch hangs is reported', async () => {
  const held = heldPage('slow');
  const site = await titledSite({ slow: held.page });
  const bench = watched(site.source);
  let ahead = 0;
  bench.store.clock = { ...bench.store.clock, now: () => Date.now() + ahead };
  await requestRun(bench.store, 's', { kind: 'run' });
  await bench.working(async () => {
    await expect.poll(() => site.hitsOf('/t/slow'), SOON).toHaveLength(1);
    ahead = 6 * MINUTE;
    await expect
      .poll(() => bench.status(ahead), SOON)
      .toMatchObject({ stuckWorkers: [{ worker: bench.store.worker.id }], findings: [{ check: 'stuck-workers' }] })
      .finally(held.release);
  });
});
