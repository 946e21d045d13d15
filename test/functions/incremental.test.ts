import { test } from 'vitest';
import { fetcherHandler } from '../../functions/fetcher.js';
import { handler as schedule } from '../../functions/scheduler.js';
import { listRuns } from '../../shared/engine/state/run-history.js';
import { readRows } from '../../shared/output/read-rows.js';
import { useEmulators } from '../support/emulators.js';
import { growingOrders } from '../support/growing-orders.js';
import { serve } from '../support/origin.js';
import { lambdaContext, poll } from '../support/poller.js';
import { collect } from '../support/stores.js';
import { deploy } from './deployment.js';

const endpoints = useEmulators();

test('a scheduled incremental run fetches only new rows', async () => {
  const { store } = await deploy(endpoints);
  const orders = growingOrders();
  const origin = await serve(orders.handle);
  const fetcher = fetcherHandler({ name: 'test', sources: { orders: orders.source(origin.url) } });
  poll(store.queue, [(event) => fetcher(event, lambdaContext())]);
  await orders.check({
    fire: (time) => schedule({ source: 'orders', time }),
    runs: () => collect(listRuns(store, 'orders')),
    changes: async () => (await collect(readRows(store, 'orders'))).map(({ op, key }) => `${op} ${key}`),
  });
});
