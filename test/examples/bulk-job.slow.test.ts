import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { serve } from '../support/origin.js';
import { example } from './example.js';

test('exports every order, and then only those that changed', async () => {
  const orders = [
    { id: '1', updated_at: '2026-01-01T00:00:00Z' },
    { id: '2', updated_at: '2026-01-02T00:00:00Z' },
  ];
  const jobs: { since?: string }[] = [];
  const files = await serve((_request, response, url) => {
    const { since = '' } = jobs[Number(url.searchParams.get('job'))];
    const lines = orders.filter((order) => order.updated_at >= since).map((order) => Object.values(order).join());
    response.end(`${['id,updated_at', ...lines].join('\n')}\n`);
  });
  const { run, source } = await example(
    'bulk-job',
    async (request, response) => {
      if (request.headers.authorization !== 'Bearer orders-token') return response.writeHead(401).end();
      const id = request.method === 'POST' ? jobs.push(JSON.parse(await text(request))) - 1 : undefined;
      const ready = { status: 'ready', url: `${files.url}/orders.csv?job=${jobs.length - 1}` };
      return response.end(JSON.stringify(id === undefined ? ready : { id, status: 'queued' }));
    },
    { '${env:ORDERS_TOKEN}': 'orders-token' },
  );
  Object.assign((source as { job: object }).job, { every: '10ms' });
  expect(await run()).toMatchObject({ status: 'complete', inserts: 2 });
  orders[0].updated_at = '2026-01-03T00:00:00Z';
  expect(await run()).toMatchObject({ status: 'complete', mode: 'incremental', inserts: 0, updates: 1 });
  expect(jobs).toEqual([{ report: 'orders' }, { report: 'orders', since: '2026-01-01T23:55:00Z' }]);
  expect(files.hits.map(({ headers }) => headers.authorization)).toEqual([undefined, undefined]);
});
