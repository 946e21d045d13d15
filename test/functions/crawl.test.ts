// Whole crawls through the real handlers, while SQS and Lambda misbehave.
import { expect, test } from 'vitest';
import { fetcherHandler } from '../../functions/fetcher.js';
import { handler as schedule } from '../../functions/scheduler.js';
import { pathsIn } from '../store/backends/contract/blobs.js';
import { useEmulators } from '../support/emulators.js';
import { serve } from '../support/origin.js';
import { type Invoke, lambdaContext, poll, sqsEvent } from '../support/poller.js';
import { deploy } from './deployment.js';
import { closedRuns, oneRowEach, sealedRows, treeConfig, treePages } from './tree-site.js';

const endpoints = useEmulators();
const PAGES = 60;
const FIRST = { source: 'tree', time: '2026-12-25T02:00:00Z' };

function container(config: unknown): Invoke {
  const handler = fetcherHandler(config);
  return (event) => handler(event, lambdaContext());
}

test('a crawl gives each row once, and a second gives none', async () => {
  const { store, logs } = await deploy(endpoints);
  const site = await serve(treePages(PAGES));
  const config = treeConfig(site.url, { shards: { rows: 25 } });
  poll(store.queue, [container(config), container(config)]);

  await schedule(FIRST);
  expect(await closedRuns(store, 1)).toMatchObject([{ status: 'complete', successes: PAGES, rows: PAGES }]);
  expect(site.hits).toHaveLength(PAGES);

  await schedule(FIRST);
  await schedule({ ...FIRST, time: '2026-12-26T02:00:00Z' });
  expect((await closedRuns(store, 2))[1]).toMatchObject({ status: 'complete', successes: PAGES, rows: 0 });
  expect(site.hits).toHaveLength(2 * PAGES);
  expect(await sealedRows(store)).toEqual(oneRowEach(PAGES));
  expect(await pathsIn(store.blobs, 'staging/')).toEqual([]);
  expect(logs.filter(({ level }) => level === 'ERROR')).toEqual([]);
});

test('repeated, late and reordered messages change nothing', async () => {
  const { store } = await deploy(endpoints);
  const site = await serve(treePages(PAGES));
  const seen: string[] = [];
  /** Delivers each batch backwards and doubled, among earlier messages. */
  const disorderly =
    (invoke: Invoke): Invoke =>
    async ({ Records }) => {
      const bodies = Records.map(({ body }) => body).reverse();
      const late = [seen.at(-2), seen[seen.length >> 1]].filter((body) => body !== undefined);
      seen.push(...bodies);
      expect(await invoke(sqsEvent([...bodies, ...late, ...bodies]))).toEqual({ batchItemFailures: [] });
    };
  const config = treeConfig(site.url, { rate: '200/s' });
  const stop = poll(store.queue, [container(config), container(config)].map(disorderly), { batchSize: 3 });

  await schedule(FIRST);
  await closedRuns(store, 1);
  await stop();
  await container(config)(sqsEvent(seen.toReversed()));
  expect(await closedRuns(store, 1)).toMatchObject([{ status: 'complete', successes: PAGES, rows: PAGES }]);
  expect(await sealedRows(store)).toEqual(oneRowEach(PAGES));
  expect(site.hits).toHaveLength(PAGES);
});

test("at Lambda's deadline a batch keeps what it fetched, and another invocation fetches just the rest", async () => {
  const { store } = await deploy(endpoints);
  const pages = treePages(11);
  const site = await serve((request, response, url) => setTimeout(() => pages(request, response, url), 250));
  const handler = fetcherHandler(treeConfig(site.url, { concurrency: 2, timeout: '5s' }));
  const fetchedBy: number[] = [];
  // Ten pages take five rounds of 250 ms, and an invocation of three seconds starts requests for 600 ms.
  const hurried: Invoke = async (event) => {
    const before = site.hits.length;
    const response = await handler(event, lambdaContext(3000));
    fetchedBy.push(site.hits.length - before);
    return response;
  };
  poll(store.queue, [hurried]);

  await schedule(FIRST);
  expect(await closedRuns(store, 1)).toMatchObject([{ status: 'complete', successes: 11, errors: 0 }]);
  expect(Math.max(...fetchedBy)).toBeLessThan(10);
  expect(site.hits).toHaveLength(11);
  expect(await sealedRows(store)).toEqual(oneRowEach(11));
});
