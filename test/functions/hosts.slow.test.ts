// The real fetcher handler, eight times over, on the emulators of SQS, DynamoDB and S3.
import { expect, test, vi } from 'vitest';
import { fetcherHandler } from '../../functions/fetcher.js';
import { requestRun } from '../../shared/engine/runs/run-requests.js';
import { findRun } from '../../shared/engine/state/run-history.js';
import { largestBurst } from '../net/hosts/host-log.js';
import { useEmulators } from '../support/emulators.js';
import { type Invoke, lambdaContext, poll } from '../support/poller.js';
import { titledSite } from '../support/titled-site.js';
import { deploy } from './deployment.js';

const endpoints = useEmulators();
const [HANDLERS, PAGES, RATE, BURST] = [8, 20, 20, 10];

test('handlers that fetch eight sources from one host at once keep its rate in its own log', async () => {
  const { store } = await deploy(endpoints);
  const site = await titledSite(PAGES, { rate: `${RATE}/s`, burst: BURST });
  const names = Array.from({ length: HANDLERS }, (_, n) => `s${n}`);
  const sources = Object.fromEntries(names.map((name) => [name, site.source]));
  // At this memory and rate one lane fills an invocation. A full one may still take a lane that starts a run.
  const config = { name: 'test', aws: { memory: 256 }, sources };

  let [fetching, mostFetching] = [0, 0];
  const container = (): Invoke => {
    const handler = fetcherHandler(config);
    return async (event) => {
      const lanes = event.Records.filter(({ body }) => body.includes('"lane"')).length;
      fetching += lanes;
      mostFetching = Math.max(mostFetching, fetching);
      return handler(event, lambdaContext()).finally(() => (fetching -= lanes));
    };
  };
  const runs = await Promise.all(names.map((name) => requestRun(store, name, { kind: 'run' })));
  // Two more, for the keepers.
  poll(store.queue, Array.from({ length: HANDLERS + 2 }, container), { hideForMs: 60_000 });

  const summaries = await vi.waitUntil(
    async () => {
      const found = await Promise.all(runs.map(({ id }, i) => findRun(store, names[i], id)));
      return found.every((run) => run?.status !== 'open') && found;
    },
    { timeout: 230_000, interval: 1000 },
  );
  expect(summaries).toMatchObject(Array(HANDLERS).fill({ status: 'complete', rows: PAGES }));
  expect(mostFetching).toBeGreaterThan(1);
  expect(site.hits).toHaveLength(HANDLERS * (PAGES + 1));
  expect(
    largestBurst(
      [...site.robotsHits, ...site.hits].map(({ at }) => at),
      RATE,
    ),
  ).toBeLessThanOrEqual(BURST);
}, 240_000);
