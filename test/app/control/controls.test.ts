// Budgets, back-pressure, pausing, cancelling and adding, each with the engine's whole fleet.

import { describe, expect, test } from 'vitest';
import { cancelRun, pauseSource, resumeSource } from '../../../shared/app/control/controls.js';
import { addUrls } from '../../../shared/engine/frontier/inbox.js';
import { requestRun } from '../../../shared/engine/runs/run-requests.js';
import { listRuns } from '../../../shared/engine/state/run-history.js';
import { isOpen } from '../../../shared/engine/state/task.js';
import { visitTasks } from '../../../shared/engine/state/task-table.js';
import { PLACES, site, virtualFleet } from '../../net/hosts/virtual-fleet.js';
import { links } from '../../support/origin.js';
import { collect } from '../../support/stores.js';

type Fleet = Awaited<ReturnType<typeof virtualFleet>>;

const paths = ({ visits }: Fleet) => visits.map(({ url }) => url.pathname);

async function untilVisits(fleet: Fleet, count: number) {
  while (fleet.visits.length < count) await fleet.sleep(50);
}

async function runsToCompletion(fleet: Fleet) {
  const runs = [await fleet.run('a')];
  while (runs.at(-1)?.status === 'partial' && runs.length < 20) runs.push(await fleet.run('a'));
  return runs;
}

describe.each(PLACES)('on a %s', (place) => {
  test('a budget of requests binds the whole fleet, and the runs that follow fetch nothing twice', async () => {
    const fleet = await virtualFleet(place, {
      sources: { a: site(400, { rate: 'unlimited', budget: { requests: 150 } }) },
    });
    const runs = await fleet.play(() => runsToCompletion(fleet));
    expect(runs.map((run) => run?.requests)).toEqual([150, 150, 101]);
    expect(runs[0]?.reasons).toEqual(['The budget of 150 requests is spent.']);
    expect([fleet.visits.length, new Set(paths(fleet)).size]).toEqual([401, 401]);
  });

  test('a budget that is just enough gives a complete run', async () => {
    const fleet = await virtualFleet(place, {
      sources: { a: site(20, { rate: 'unlimited', budget: { requests: 21 } }) },
    });
    expect(await fleet.runAll()).toMatchObject([{ status: 'complete', requests: 21 }]);
  });

  test('redirects count against a budget, which goes to finishing pages before starting others', async () => {
    const fleet = await virtualFleet(place, {
      sources: { a: site(30, { rate: 'unlimited', budget: { requests: 8 } }) },
      answer: ({ url }) => (url.search ? {} : { status: 302, headers: { location: `${url.pathname}?moved` } }),
    });
    const runs = await fleet.play(() => runsToCompletion(fleet));
    expect(Math.max(...runs.map((run) => run?.requests ?? 0))).toBe(8);
    expect(runs.at(-1)?.status).toBe('complete');
    expect(fleet.visits.length).toBeLessThanOrEqual(62 + runs.length);
  });

  test('no request starts after a budget of time, and the next run goes on', async () => {
    const fleet = await virtualFleet(place, { sources: { a: site(50, { rate: '2/s', budget: { duration: '10s' } }) } });
    const [first, rest] = await fleet.play(async () => {
      const run = await fleet.run('a');
      expect(fleet.times().at(-1)).toBeLessThanOrEqual(10_020);
      return [run, await runsToCompletion(fleet)] as const;
    });
    expect(first).toMatchObject({ status: 'partial', reasons: ['The budget of 10 s is spent.'] });
    expect(rest.at(-1)?.status).toBe('complete');
    expect([fleet.visits.length, new Set(paths(fleet)).size]).toEqual([51, 51]);
  });

  test('under a budget, deletions wait for the whole walk', async () => {
    let pages = 30;
    const fleet = await virtualFleet(place, {
      sources: { a: site(1, { rate: 'unlimited', deletes: true, budget: { requests: 12 } }) },
      answer: ({ url }) =>
        url.pathname === '/1' ? { body: links(Array.from({ length: pages }, (_, n) => `/p/${n}`)) } : {},
    });
    const second = await fleet.play(async () => {
      await runsToCompletion(fleet);
      pages = 27;
      return runsToCompletion(fleet);
    });
    expect(second.map((run) => run?.deletes)).toEqual([0, 0, 3]);
  });

  test('a full frontier warns, takes in no more than fits, and loses nothing', async () => {
    const fleet = await virtualFleet(place, {
      sources: { a: site(500, { rate: '15/s', backlog: { warn: 20, max: 40 } }) },
    });
    let [mostOpen, over] = [0, false];
    const summary = await fleet.play(async () => {
      const running = fleet.run('a').finally(() => (over = true));
      while (!over) {
        let open = 0;
        await visitTasks(fleet.store, 'a', (rows) => (open += rows.filter(({ value }) => isOpen(value)).length));
        mostOpen = Math.max(mostOpen, open);
        await fleet.sleep(500);
      }
      return running;
    });
    expect(summary).toMatchObject({ status: 'complete', rows: 500, requests: 501 });
    expect(mostOpen).toBeGreaterThanOrEqual(20);
    expect(mostOpen).toBeLessThanOrEqual(60);
    expect(fleet.logs).toContainEqual(
      expect.objectContaining({ level: 'warn', message: expect.stringContaining('backlog.max') }),
    );
  });

  test('links that wait outside a full frontier outlast a budget', async () => {
    const options = { rate: 'unlimited', backlog: { warn: 5, max: 10 }, budget: { requests: 25 } };
    const fleet = await virtualFleet(place, { sources: { a: site(60, options) } });
    const runs = await fleet.play(() => runsToCompletion(fleet));
    expect(runs.map((run) => run?.status)).toEqual(['partial', 'partial', 'complete']);
    expect([fleet.visits.length, new Set(paths(fleet)).size]).toEqual([61, 61]);
  });

  test('a pause stops requests and costs no worker, and resuming loses and repeats nothing', async () => {
    const fleet = await virtualFleet(place, { sources: { a: site(200, { rate: '10/s' }) } });
    const summary = await fleet.play(async () => {
      const running = fleet.run('a');
      await untilVisits(fleet, 20);
      await pauseSource(fleet.store, 'a');
      await fleet.sleep(place === 'lambda' ? 6000 : 500);
      const [count, billed] = [fleet.visits.length, fleet.bill.workerMs];
      await fleet.sleep(100_000);
      expect(fleet.visits).toHaveLength(count);
      expect(fleet.bill.workerMs - billed).toBeLessThan(1000);
      await resumeSource(fleet.store, 'a');
      return running;
    });
    expect(summary).toMatchObject({ status: 'complete', rows: 200, requests: 201 });
  });

  test('a cancelled run keeps what it fetched, and the next starts afresh', async () => {
    const fleet = await virtualFleet(place, { sources: { a: site(200, { rate: '10/s', deletes: true }) } });
    const [cancelled, next] = await fleet.play(async () => {
      const running = fleet.run('a');
      await untilVisits(fleet, 20);
      await cancelRun(fleet.store, 'a');
      const summary = await running;
      expect(summary?.rows).toBe(fleet.visits.length - 1);
      return [summary, await fleet.run('a')];
    });
    expect(cancelled?.status).toBe('cancelled');
    expect(cancelled?.rows).toBeLessThan(100);
    expect(next).toMatchObject({ status: 'complete', requests: 201, rows: 200 - (cancelled?.rows ?? 0), deletes: 0 });
  });
});

test('with no run open on AWS, added URLs get a run of just themselves', async () => {
  const fleet = await virtualFleet('lambda', {
    sources: { a: site(5) },
    answer: () => ({ body: `<h1>x</h1>${links(['/p/linked'])}` }),
  });
  const runs = await fleet.play(async () => {
    await addUrls(fleet.store, 'a', ['http://shop.test/p/1', 'http://shop.test/p/2'], { named: false });
    await fleet.sleep(20_000);
    return collect(listRuns(fleet.store, 'a'));
  });
  expect(runs).toMatchObject([{ status: 'complete', rows: 2 }]);
  expect(paths(fleet).sort()).toEqual(['/p/1', '/p/2']);
});

test('a budget of time stands still while no process works on the run, and only then', async () => {
  const fleet = await virtualFleet('idle', { sources: { a: site(50, { rate: '2/s', budget: { duration: '10s' } }) } });
  const runs = await fleet.play(async () => {
    await requestRun(fleet.store, 'a', { kind: 'run' });
    for (const [worker, ms] of [3_000, 3_000, 20_000].entries()) {
      await fleet.shift(worker, ms);
      await fleet.sleep(3_600_000);
    }
    return collect(listRuns(fleet.store, 'a'));
  });
  expect(runs).toMatchObject([{ reasons: ['The budget of 10 s is spent.'] }]);
  const last = fleet.visits.filter(({ worker }) => worker === 'w2').map(({ at }) => at);
  expect(Math.max(...last) - Math.min(...last)).toBeGreaterThan(3_000);
  expect(Math.max(...last) - Math.min(...last)).toBeLessThan(5_000);
});
