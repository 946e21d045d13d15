// The meter and the budget, through the real handlers. The proxy sees every call that they make.
import { expect, test, vi } from 'vitest';
import { fetcherHandler } from '../../functions/fetcher.js';
import { requestRun } from '../../shared/engine/runs/run-requests.js';
import { findRun } from '../../shared/engine/state/run-history.js';
import type { RunSummary } from '../../shared/engine/state/summary.js';
import { priceOf } from '../../shared/store/meter/prices.js';
import type { Store } from '../../shared/store/ports/store.js';
import { useEmulators } from '../support/emulators.js';
import { links, serve } from '../support/origin.js';
import { lambdaContext, poll } from '../support/poller.js';
import { deploy } from './deployment.js';
import { oneRowEach, sealedRows, treeConfig, treePages } from './tree-site.js';

const endpoints = useEmulators();

function work(store: Store, config: unknown, containers = 1) {
  const handlers = Array.from({ length: containers }, () => fetcherHandler(config));
  return poll(
    store.queue,
    handlers.map((handler) => (event) => handler(event, lambdaContext())),
    { hideForMs: 60_000 },
  );
}

async function run(store: Store, source = 'tree'): Promise<RunSummary> {
  const { id } = await requestRun(store, source, { kind: 'run' });
  const closed = async () => {
    const found = await findRun(store, source, id);
    return found?.status !== 'open' && found;
  };
  return vi.waitUntil(closed, { timeout: 280_000, interval: 100 });
}

test('a page costs three writes and little else, and the summary has what went over the wire', async () => {
  const PAGES = 400;
  const { store, proxy } = await deploy(endpoints);
  const site = await serve(treePages(PAGES));
  vi.stubEnv('AWS_LAMBDA_FUNCTION_MEMORY_SIZE', '256');
  const stop = work(store, treeConfig(site.url));
  const { cost, rows } = await run(store);
  await stop();
  const calls = (...operations: string[]) => operations.flatMap(proxy.callsOf).length;

  expect(rows).toBe(PAGES);
  expect(calls('PutItem', 'DeleteItem') / PAGES).toBeLessThan(3.5);
  expect(proxy.calls.length / PAGES).toBeLessThan(4.6);
  expect(calls('PutObject', 'CopyObject', 'SendMessageBatch') / PAGES).toBeLessThan(0.12);

  const usage = cost.usage as NonNullable<typeof cost.usage>;
  expect(cost).toMatchObject({ metered: true, memoryMb: 256, usd: priceOf(usage) });
  expect(usage.indexWrites).toBe(2 * PAGES);
  expect(usage.s3Reads).toBe(calls('GetObject'));
  expect(usage.s3Writes).toBe(calls('PutObject', 'CopyObject', 'ListObjectsV2', 'DeleteObjects'));
  expect(usage.lambdaGbSeconds).toBeGreaterThan(0);
  // An invocation that lasts over five seconds also looks in the queue by itself.
  const ownPolls = Math.round(usage.sqsRequests) - 2 * usage.lambdaInvocations - calls('SendMessageBatch');
  expect(ownPolls).toBeGreaterThanOrEqual(0);
  expect(ownPolls).toBeLessThanOrEqual(calls('ReceiveMessage', 'DeleteMessageBatch'));
  // The table's format stamp and the writes that close the run are all that it lacks.
  const uncounted = calls('PutItem', 'DeleteItem') - usage.tableWrites - usage.failedWrites;
  expect(uncounted).toBeGreaterThanOrEqual(0);
  expect(uncounted).toBeLessThanOrEqual(8);
});

test('with long URLs and validators, a row stays within one write unit', async () => {
  const { store, proxy } = await deploy(endpoints);
  const paths = Array.from({ length: 30 }, (_, at) => `/${'p'.repeat(12 * at + 1)}`);
  const site = await serve((_request, response, url) => {
    const validators = { etag: `"${'e'.repeat(64)}"`, 'last-modified': 'Fri, 25 Dec 2026 00:00:00 GMT' };
    const body = `<h1>${url.pathname.length}</h1>${links(url.pathname === '/0' ? paths : ['/0', '/p', '/a', '/b'])}`;
    response.writeHead(200, { 'content-type': 'text/html', ...validators }).end(body);
  });
  work(store, treeConfig(site.url));
  expect(await run(store)).toMatchObject({ status: 'complete', successes: 33 });
  const sizes = proxy
    .callsOf('PutItem')
    .filter(({ input }) => /#[tk]\d+$/.test(input.Item.pk.S))
    .map(({ input }) => Object.entries<{ S?: string }>(input.Item))
    .map((attributes) => attributes.reduce((sum, [name, { S }]) => sum + name.length + (S?.length ?? 6), 0));
  expect(sizes.length).toBeGreaterThan(2 * 33);
  expect(Math.max(...sizes)).toBeLessThanOrEqual(1024);
});

test('sources that run together are each charged for their own work, and a later run starts from nothing', async () => {
  const { store } = await deploy(endpoints);
  const [large, small] = await Promise.all([serve(treePages(40)), serve(treePages(5))]);
  const config = treeConfig(large.url);
  work(store, { ...config, sources: { ...config.sources, small: treeConfig(small.url).sources.tree } }, 2);
  const runs = [...(await Promise.all([run(store), run(store, 'small')])), await run(store, 'small')];
  expect(runs.map(({ cost }) => cost.usage?.indexWrites)).toEqual([80, 10, 10]);
});

test('budget.usd ends a run as partial, and later runs finish the walk, fetching nothing twice', async () => {
  const PAGES = 60;
  const { store } = await deploy(endpoints);
  const site = await serve(treePages(PAGES));
  work(store, treeConfig(site.url, { budget: { usd: 0.00001 } }));
  const runs = [await run(store)];
  expect(runs[0]).toMatchObject({ status: 'partial', reasons: ['The budget of $0.00001 is spent.'], rows: 1 });
  expect(runs[0].cost.usd).toBeGreaterThanOrEqual(0.00001);
  while (runs.length < 10 && runs.at(-1)?.status === 'partial') runs.push(await run(store));
  expect(runs.at(-1)?.status).toBe('complete');
  expect(site.hits).toHaveLength(PAGES);
  expect(await sealedRows(store)).toEqual(oneRowEach(PAGES));
});
