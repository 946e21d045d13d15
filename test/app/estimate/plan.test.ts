// What `weir cost` plans, against what the meter counts when the engine does that work on a virtual clock.
import { expect, test } from 'vitest';
import { loadTestParts } from '../../../bench/cost/load.mjs';
import { orders, ordersSource } from '../../../bench/speed/api-rows.mjs';
import { shopSource } from '../../../bench/speed/crawls.mjs';
import { shop } from '../../../bench/speed/shop.mjs';
import { idleMonth, KEEP_READS } from '../../../shared/app/estimate/idle.js';
import { ASSUMED, planUsage, type Workload } from '../../../shared/app/estimate/plan.js';
import { priceOf } from '../../../shared/store/meter/prices.js';

const ORIGIN = 'http://origin.test';
const { links, concurrency, latencyMs } = ASSUMED;
const USUAL = { kind: 'site', links, concurrency, latencyMs, rate: Infinity, memoryMb: 512 } as const;
const NO_CPU = { page: 0, row: 0 };

const parts = await loadTestParts();
const runVirtually = (source, handle) => parts.runVirtually({ source, handle, memoryMb: 512, latencyMs });

const error = (workload: Workload, usd: number) => Math.abs(priceOf(planUsage(workload, NO_CPU)) / usd - 1);

test.each([
  ['unlimited', Infinity, 1_000],
  ['50/s', 50, 1_000],
  ['2/s', 2, 500],
  ['6/m', 0.1, 100],
])('a crawl at %s is planned to within a tenth', async (rate, perSecond, items) => {
  const { pages, handle } = shop(items);
  const { summary } = await runVirtually({ ...shopSource(ORIGIN), concurrency, rate }, handle);
  expect(summary).toMatchObject({ status: 'complete', rows: items });
  expect(error({ ...USUAL, pages, rows: items, rate: perSecond }, summary.cost.usd)).toBeLessThan(0.1);
});

test('so is an API, and an idle keep reads what the idle month says and writes nothing', async () => {
  const { summary, idle } = await runVirtually({ ...ordersSource(ORIGIN), key: 'id' }, orders(10_000).handle);
  expect(error({ ...USUAL, kind: 'api', pages: 10, rows: 10_000, links: 0 }, summary.cost.usd)).toBeLessThan(0.1);
  expect(idle.plain.tableReads).toBe(KEEP_READS.plain);
  expect(idle.monitored).toMatchObject({ tableReads: KEEP_READS.plain + KEEP_READS.monitoring, tableWrites: 0 });
  expect(priceOf(idleMonth({ sources: 1, memoryMb: 512 }))).toBeLessThan(0.3);
});

test("budget.usd counts an API's staged rows before they are sealed", async () => {
  const source = { ...ordersSource(ORIGIN), key: 'id', budget: { usd: 0.005 } };
  const { summary } = await runVirtually(source, orders(20_000).handle);
  // A row costs $0.00000075, so the seventh page passes the budget.
  expect(summary).toMatchObject({ status: 'partial', rows: 7_000 });
  expect(summary.cost.usd).toBeLessThan(0.006);
});
