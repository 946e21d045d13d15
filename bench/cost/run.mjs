// Prices five workloads. Counts come from the meter; Lambda's time is derived, as docs/cost.md says.

import { idleMonth, monitoringMonth } from '../../dist/shared/app/estimate/idle.js';
import { ASSUMED, LATENCY_MS, planUsage } from '../../dist/shared/app/estimate/plan.js';
import { billLines, PRICES_OF, priceOf } from '../../dist/shared/store/meter/prices.js';
import { gbSeconds, MB_PER_VCPU } from '../../dist/shared/store/meter/units.js';
import { scaleUsage, sumUsage } from '../../dist/shared/store/meter/usage.js';
import { orders, ordersSource } from '../speed/api-rows.mjs';
import { shopSource } from '../speed/crawls.mjs';
import { shop } from '../speed/shop.mjs';
import { loadTestParts } from './load.mjs';
import { runOnEmulators } from './on-emulators.mjs';
import { printSealingRate } from './sealing.mjs';

const MILLION = 1e6;
const { concurrency, latencyMs, links } = ASSUMED;
const parts = await loadTestParts();
const site = (url, more) => ({ ...shopSource(url), concurrency, ...more });
const api = (url) => ({ ...ordersSource(url), key: 'id' });

function checkRun({ status, rows }, expected) {
  if (status !== 'complete' || rows !== expected)
    throw new Error(`The run is ${status} with ${rows} of ${expected} rows.`);
}

async function onEmulators(title, count, { handle, expected }, sourceAt) {
  const { summary, cpuMs, megabytes } = await runOnEmulators(parts, { sourceAt, handle });
  checkRun(summary, expected.count);
  const { lambdaGbSeconds: _thisMachine, ...counts } = scaleUsage(summary.cost.usage, 1 / count);
  const each = { fetching: cpuMs.lane / count, keeping: cpuMs.keep / count };
  console.log(`\n${title}`);
  for (const { label, quantity } of billLines(counts)) console.log(`  ${label.padEnd(30)} ${quantity.toFixed(3)}`);
  console.log(`  CPU ms: ${each.fetching.toFixed(2)} fetching, ${each.keeping.toFixed(2)} keeping and sealing`);
  console.log(`  Resident: ${Math.round(megabytes)} MB`);
  return each;
}

function printBill(title, used) {
  const usd = priceOf(used);
  console.log(`\n${title}: $${usd.toFixed(3)}`);
  for (const line of billLines(used))
    console.log(`  ${line.label.padEnd(30)} ${line.quantity.toFixed(0).padStart(9)}  $${line.usd.toFixed(3)}`);
}

/** What a million pages or rows add to the waiting, if each takes `cpuMs` of a whole vCPU. */
function computing(cpuMs, memoryMb) {
  return { lambdaGbSeconds: gbSeconds(MILLION * cpuMs * Math.max(1, MB_PER_VCPU / memoryMb), memoryMb) };
}

async function priceMillion(title, { source, origin, count, cpuMs, plan }) {
  const { memoryMb } = plan;
  const { summary, idle } = await parts.runVirtually({ source, handle: origin.handle, memoryMb, latencyMs });
  checkRun(summary, origin.expected.count);
  printBill(
    `${title}, ${memoryMb} MB`,
    sumUsage(scaleUsage(summary.cost.usage, MILLION / count), computing(cpuMs, memoryMb)),
  );
  const workload = { kind: 'site', pages: MILLION, rows: MILLION, links, rate: Infinity, concurrency, latencyMs };
  console.log(`  \`weir cost\` plans $${priceOf(planUsage({ ...workload, ...plan })).toFixed(3)}`);
  return idle;
}

const small = shop(2_000);
const page = await onEmulators('Each of 2,041 pages, through the handlers on emulators', small.pages, small, site);
const row = await onEmulators('Each of 50,000 API rows, likewise', 50_000, orders(50_000), api);

console.log(
  `\nOn a virtual clock, with 8 fetchers and the prices of ${PRICES_OF}. The origin answers in ${latencyMs} ms,`,
);
console.log(`DynamoDB in ${LATENCY_MS.table}, S3 in ${LATENCY_MS.blobs} and SQS in ${LATENCY_MS.queue}.`);
const large = shop(10_000);
const idle = await priceMillion('1 M pages, fast hosts', {
  source: site('http://shop.test'),
  origin: large,
  count: large.pages,
  cpuMs: page.fetching + page.keeping,
  plan: { memoryMb: 512 },
});
for (const memoryMb of [256, 512]) {
  await priceMillion('1 M pages, one host at 2/s', {
    source: site('http://shop.test', { rate: '2/s' }),
    origin: large,
    count: large.pages,
    // A fetcher parses while it waits for its next slot.
    cpuMs: page.keeping,
    plan: { memoryMb, rate: 2 },
  });
}
const [hosts, eachHost] = [100, shop(200, { bare: true })];
const many = await parts.crawlManyHosts({
  hosts,
  source: site('http://shop.test', { rate: '2/s' }),
  handle: eachHost.handle,
  newRunEveryMs: 20_000,
});
checkRun(many.summary, hosts * eachHost.expected.count);
printBill(
  '1 M pages, 100 hosts at 2/s each, 512 MB',
  sumUsage(scaleUsage(many.summary.cost.usage, MILLION / (hosts * eachHost.pages)), computing(page.keeping, 512)),
);
console.log(`  ${many.perSecond.toFixed(0)} pages/s, and at most ${many.longestQueue} messages queued`);
console.log(`  A new run made its first request within ${(many.longestStartMs / 1000).toFixed(1)} s`);
await priceMillion('1 M API rows, all new', {
  source: api('http://api.test'),
  origin: orders(100_000),
  count: 100_000,
  cpuMs: row.fetching + row.keeping,
  plan: { memoryMb: 512, kind: 'api', pages: 1_000, links: 0 },
});
const stack = { sources: 1, memoryMb: 512 };
printBill('An idle month, monitoring aside', idleMonth(stack, idle.plain.tableReads));
printBill('Its monitoring', monitoringMonth(stack, idle.monitored.tableReads - idle.plain.tableReads));
await printSealingRate(parts);
