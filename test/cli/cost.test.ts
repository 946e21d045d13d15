import { join } from 'node:path';
import { expect, test } from 'vitest';
import { requestRun } from '../../shared/engine/runs/run-requests.js';
import { readHead } from '../../shared/engine/state/head.js';
import { closeRun, emptySummary } from '../../shared/engine/state/run-history.js';
import { NO_USAGE } from '../../shared/store/meter/usage.js';
import { treeConfig, treePages } from '../functions/tree-site.js';
import { serve } from '../support/origin.js';
import { createProject } from '../support/project.js';
import { embeddedStore } from '../support/stores.js';

test('a plan needs no config, is priced line by line, and states its assumptions', async () => {
  const { json, ok } = createProject();
  const plan = ['cost', '--pages', '1000000', '--rate', '2/s', '--memory', '256', '--latency', '200ms'];
  const [[bill], { stdout }, [api], idle] = await Promise.all([
    json(...plan),
    ok(...plan),
    json('cost', '--rows', '1000000'),
    json('cost', '--idle'),
  ]);
  expect(bill).toMatchObject({
    of: 'plan',
    basis: 'estimated',
    assumptions: { rate: 2, memoryMb: 256, latencyMs: 200 },
  });
  expect(bill.lines).toContainEqual(expect.objectContaining({ item: 'indexWrites', quantity: 2e6, usd: 1.25 }));
  expect(bill.lines.reduce((sum, { usd }) => sum + usd, 0)).toBeCloseTo(bill.usd, 8);
  expect(stdout).toMatch(/DynamoDB write units, index +2,000,000 +\$0\.625 a million +\$1\.25/);
  expect(stdout).toContain('a fetcher of 256 MB, an origin that answers in 200 ms');
  expect(api.assumptions).toMatchObject({ kind: 'api', pages: 1_000, rate: 'unlimited' });
  expect(idle.map(({ of }) => of)).toEqual(['idle', 'monitoring']);
});

test('an embedded run costs nothing whatever its budget, and its price on AWS is marked as an estimate', async () => {
  const site = await serve(treePages(12));
  const { json, ok } = createProject(treeConfig(site.url, { budget: { usd: 0.000001 } }));
  expect((await ok('cost')).stderr).toContain('There has been no run yet.');
  const [summary] = await json('run');
  expect(summary).toMatchObject({ status: 'complete', rows: 12 });
  expect(summary.cost).toEqual({ metered: false, usd: 0 });
  expect(await json('cost')).toMatchObject([{ run: summary.id, basis: 'estimated', assumptions: { pages: 12 } }]);
});

test('a metered run is priced from its counts', async () => {
  const { dir, json } = createProject(treeConfig('http://127.0.0.1:1'));
  const store = embeddedStore(join(dir, '.weir'));
  await requestRun(store, 'tree', { kind: 'run', id: 'night' });
  const run = (await readHead(store, 'tree')).open as never;
  const cost = { metered: true, usd: 2.5, memoryMb: 256, usage: { ...NO_USAGE, tableWrites: 4e6 } };
  await closeRun(store, run, { ...emptySummary('tree', run, Date.now()), cost });
  expect(await json('cost', '--run', 'night')).toMatchObject([
    { basis: 'metered', usd: 2.5, assumptions: { memoryMb: 256 }, lines: [{ item: 'tableWrites', quantity: 4e6 }] },
  ]);
});

test.each([
  ['--run absent', 'There is no run "absent"'],
  ['--rate 2/s', 'needs --pages or --rows'],
  ['--pages 10 --rate fast', '--rate: expected a rate such as 5/s'],
  ['--pages 10 --memory 20000', 'at most 10240'],
  ['tree --pages 10', 'name no source'],
])('cost %s is bad usage', async (args, message) => {
  const { exits } = createProject(treeConfig('http://127.0.0.1:1'));
  expect((await exits(2, 'cost', ...args.split(' '))).stderr).toContain(message);
});
