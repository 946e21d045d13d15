// Whole runs through the real handlers and SDK, on emulators, while AWS's calls fail. Too slow for `npm test`.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { fetcherHandler } from '../../functions/fetcher.js';
import { handler as schedule } from '../../functions/scheduler.js';
import type { Store } from '../../shared/store/ports/store.js';
import { deploy, wakeKeeper } from '../functions/deployment.js';
import { closedRuns } from '../functions/tree-site.js';
import { auditor } from '../kills/audit.js';
import { changingOrigins, SOURCES } from '../kills/origins.js';
import { seeded } from '../simulation/chance.js';
import { pathsIn } from '../store/backends/contract/blobs.js';
import { useEmulators } from '../support/emulators.js';
import { type Invoke, lambdaContext, poll } from '../support/poller.js';
import { scratchFolder } from '../support/stores.js';
import { unreliableAws } from '../support/unreliable-aws.js';

const endpoints = useEmulators();
const TIME = '2026-12-25T02:00:00Z';

async function downloadOutput({ blobs }: Store): Promise<string> {
  const root = scratchFolder();
  for (const path of [...(await pathsIn(blobs, 'data/')), ...(await pathsIn(blobs, 'commits/'))]) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), (await blobs.get(path)) ?? '');
  }
  return root;
}

test('lost replies, throttling and outages lose and repeat no row', async () => {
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
