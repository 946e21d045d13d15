// Whole runs through the real handlers and SDK, on emulators, while AWS's calls fail and Lambda ends a function.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { fetcherHandler } from '../../functions/fetcher.js';
import { handler as schedule } from '../../functions/scheduler.js';
import { AWS_TUNING } from '../../shared/engine/tuning.js';
import type { Store } from '../../shared/ports/store.js';
import { pathsIn } from '../backends/contract/blobs.js';
import { deploy } from '../functions/deployment.js';
import { closedRuns, oneRowEach, sealedRows, treeConfig, treePages } from '../functions/tree-site.js';
import { auditor } from '../kills/audit.js';
import { changingOrigins, SOURCES } from '../kills/origins.js';
import { seeded } from '../simulation/chance.js';
import { container } from '../support/container.js';
import { useEmulators } from '../support/emulators.js';
import type { Fault } from '../support/fault-proxy.js';
import { serve } from '../support/origin.js';
import { type Invoke, lambdaContext, poll } from '../support/poller.js';
import { scratchFolder } from '../support/stores.js';
import { unreliableAws } from './unreliable-aws.js';

const endpoints = useEmulators();
const TIME = '2026-12-25T02:00:00Z';

/** The five-minute schedule's message, sent early so that the test need not wait for a tick. */
const wakeKeeper = (store: Store) => store.queue.send([{ body: JSON.stringify({ type: 'keep' }) }]);

async function downloadOutput({ blobs }: Store): Promise<string> {
  const root = scratchFolder();
  for (const path of [...(await pathsIn(blobs, 'data/')), ...(await pathsIn(blobs, 'commits/'))]) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), (await blobs.get(path)) ?? '');
  }
  return root;
}

test('lost replies, throttling and outages lose and repeat no row', { timeout: 240_000 }, async () => {
  const { store, proxy, logs } = await deploy(endpoints);
  const origins = await changingOrigins(seeded(1), { pages: 25, orders: 30 });
  onTestFinished(origins.close);
  const aws = unreliableAws(seeded(1));
  proxy.inject('*', aws.fault, Infinity);
  const fetcher = (): Invoke => {
    const handler = fetcherHandler(origins.config);
    return async (event) => {
      const response = await handler(event, lambdaContext());
      if (response.batchItemFailures.length > 0) await wakeKeeper(store);
      return response;
    };
  };
  poll(store.queue, [fetcher(), fetcher(), fetcher()]);

  for (const [before, time] of [TIME, '2026-12-26T02:00:00Z'].entries()) {
    origins.change();
    await Promise.all(SOURCES.map((source) => schedule({ source, time })));
    for (const source of SOURCES)
      expect((await closedRuns(store, before + 1, 100_000, source))[before]).toMatchObject({ status: 'complete' });
  }

  const root = await downloadOutput(store);
  for (const source of SOURCES) {
    const owed = origins.owed[source];
    const findings = auditor(root, source, owed).audit({ settled: true });
    expect(findings).toMatchObject({ rows: owed.length, lost: [], repeated: [], faults: [] });
  }
  expect(Object.entries(aws.injected).filter(([, times]) => times === 0)).toEqual([]);
  expect(logs.filter(({ message }) => /^A message failed/.test(String(message))).length).toBeGreaterThanOrEqual(2);
});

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
