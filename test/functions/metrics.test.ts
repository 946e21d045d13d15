import { expect, test } from 'vitest';
import { fetcherHandler } from '../../functions/fetcher.js';
import { CHECK_METRICS } from '../../shared/app/status/metrics.js';
import { requestRun } from '../../shared/engine/runs/run-requests.js';
import { changeHead } from '../../shared/engine/state/head.js';
import { useEmulators } from '../support/emulators.js';
import { serve } from '../support/origin.js';
import { lambdaContext, sqsEvent } from '../support/poller.js';
import { deploy } from './deployment.js';
import { treeConfig, treePages } from './tree-site.js';

const endpoints = useEmulators();

/** Seeds a run, sends the schedule's message while its one task is open, and then works that task. */
async function logsOfRun(aws: object) {
  const { store, logs } = await deploy(endpoints);
  const handler = fetcherHandler({ ...treeConfig((await serve(treePages(1))).url, { backlog: { warn: 1 } }), aws });
  await requestRun(store, 'tree', { kind: 'run' });
  for (const body of ['{"type":"keep","source":"tree"}', '{"type":"keep"}'])
    await handler(sqsEvent([body]), lambdaContext());
  const lanes = (await store.queue.receive({ max: 10, hideForMs: 60_000 })).filter(({ body }) =>
    body.includes('"lane"'),
  );
  expect(lanes).toHaveLength(1);
  await handler(sqsEvent(lanes.map(({ body }) => body)), lambdaContext());
  return { logs, metrics: logs.filter((line) => line._aws) };
}

test("the schedule's message publishes every check, and a batch its requests, under one dimension", async () => {
  const { logs, metrics } = await logsOfRun({});
  const declared = { CloudWatchMetrics: [{ Namespace: 'Weir', Dimensions: [['service']] }] };
  const checks = Object.fromEntries(Object.values(CHECK_METRICS).map((name) => [name, 0]));
  expect(metrics).toMatchObject([
    { _aws: declared, service: 'weir-test-prod', ...checks, Backlog: 1, OpenTasks: 1, TotalRows: 0 },
    { _aws: declared, service: 'weir-test-prod', Requests: 1, Errors: 0 },
  ]);
  expect(logs.filter(({ check }) => check)).toMatchObject([{ level: 'WARN', source: 'tree', check: 'backlog' }]);
});

test('a doubt is logged and published by its kind, and counts once for its source', async () => {
  const { store, logs } = await deploy(endpoints);
  const doubts = [
    { kind: 'shrunk', facts: { found: 1, usual: 30 }, times: 1 },
    { kind: 'window-full', facts: { maxResults: 5 }, times: 2 },
  ];
  await changeHead(store, 'tree', (head) => ({ ...head, doubts }));
  await fetcherHandler(treeConfig('http://127.0.0.1:1'))(sqsEvent(['{"type":"keep"}']), lambdaContext());
  const byKind = { CloudWatchMetrics: [{ Dimensions: [expect.arrayContaining(['service', 'kind'])] }] };
  expect(logs.filter((line) => line._aws)).toMatchObject([
    { IncompleteRun: 1 },
    { _aws: byKind, kind: 'shrunk', Doubts: 1 },
    { _aws: byKind, kind: 'window-full', Doubts: 1 },
  ]);
  expect(logs.filter(({ doubt }) => doubt).map(({ doubt, advice }) => [doubt, advice])).toEqual([
    ['shrunk', expect.stringContaining('`weir run tree --accept --aws`')],
    ['window-full', expect.stringContaining('endParam')],
  ]);
});

test('what is switched off publishes nothing, since each metric is billed', async () => {
  const [pulse, ...others] = (await logsOfRun({ monitoring: { dashboard: false } })).metrics;
  expect([Object.keys(pulse).sort(), others]).toEqual([
    [...Object.values(CHECK_METRICS), '_aws', 'service'].sort(),
    [],
  ]);
  expect((await logsOfRun({ monitoring: false })).metrics).toEqual([]);
});
