// The real handler in a process of its own, on emulators.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { fetcherHandler } from '../../functions/fetcher.js';
import { handler as schedule } from '../../functions/scheduler.js';
import { AWS_TUNING } from '../../shared/engine/context/tuning.js';
import { container } from '../support/container.js';
import { useEmulators } from '../support/emulators.js';
import type { Fault } from '../support/fault-proxy.js';
import { serve } from '../support/origin.js';
import { lambdaContext, poll } from '../support/poller.js';
import { scratchFolder } from '../support/stores.js';
import { deploy, wakeKeeper } from './deployment.js';
import { closedRuns, oneRowEach, sealedRows, treeConfig, treePages } from './tree-site.js';

const endpoints = useEmulators();
const TIME = '2026-12-25T02:00:00Z';

test('a function that Lambda ends in mid-batch costs only a second fetch of that batch', async () => {
  const { store, proxy } = await deploy(endpoints);
  const site = await serve(treePages(11));
  const config = treeConfig(site.url);
  const bundle = scratchFolder();
  writeFileSync(
    join(bundle, 'index.mjs'),
    `import { fetcherHandler } from '${new URL('../../dist/functions/fetcher.js', import.meta.url)}';
     export const handler = fetcherHandler(${JSON.stringify(config)});`,
  );
  const doomed = container(bundle, {});
  let isDead = false;
  // The second batch has ten pages. Their records are staged, and their tasks are not yet done.
  const killOnceStaged: Fault = async ({ url, forward }) => {
    const reply = await forward();
    if (isDead || !url.pathname.includes('/staging/') || site.hits.length < 11) return reply;
    isDead = doomed.kill();
  };
  proxy.inject('PutObject', killOnceStaged, Infinity);
  const stop = poll(store.queue, [(event) => doomed(event).catch((error) => void expect(isDead, error).toBe(true))]);
  await schedule({ source: 'tree', time: TIME });
  await vi.waitUntil(() => isDead, { timeout: 40_000 });
  await stop();

  // Nobody can tell that a function is dead, so its lease has to run out.
  const now = Date.now;
  const later = vi.spyOn(Date, 'now').mockImplementation(() => now() + AWS_TUNING.leaseMs);
  onTestFinished(() => later.mockRestore());
  const handler = fetcherHandler(config);
  poll(store.queue, [(event) => handler(event, lambdaContext())]);
  await wakeKeeper(store);

  expect(await closedRuns(store, 1)).toMatchObject([{ status: 'complete', successes: 11, rows: 11 }]);
  expect(await sealedRows(store)).toEqual(oneRowEach(11));
  expect(site.hits).toHaveLength(21);
});
