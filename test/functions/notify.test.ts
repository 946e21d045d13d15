import { expect, test } from 'vitest';
import { fetcherHandler } from '../../functions/fetcher.js';
import { requestRun } from '../../shared/engine/runs/run-requests.js';
import { changeHead } from '../../shared/engine/state/head.js';
import { useEmulators } from '../support/emulators.js';
import { lambdaContext, sqsEvent } from '../support/poller.js';
import { HOOK_SECRET, webhook } from '../support/webhook.js';
import { deploy } from './deployment.js';
import { treeConfig } from './tree-site.js';

const endpoints = useEmulators();

test("a keeper's message tells of its run, and the schedule's of other changes and of what was refused", async () => {
  const [{ store, logs }, hook] = [await deploy(endpoints), await webhook()];
  const notify = { url: hook.url, on: ['problem', 'recovered', 'run'] };
  const handler = fetcherHandler(treeConfig('http://127.0.0.1:1', { notify }));
  async function keep(source?: string) {
    const result = await handler(sqsEvent([JSON.stringify({ type: 'keep', source })]), lambdaContext());
    expect(result.batchItemFailures).toEqual([]);
    return hook.take();
  }

  // A run that is cancelled before it begins ends in one turn of the keeper.
  const { id } = await requestRun(store, 'tree', { kind: 'run' });
  const stop = { why: 'cancelled', reason: 'It was cancelled.' };
  await changeHead(store, 'tree', (head) => ({ ...head, open: { ...head.open, stop } as typeof head.open }));
  const message = 'The last run was cancelled. No run has been complete yet, so the data is not whole.';
  expect(await keep('tree')).toMatchObject([
    { event: 'problem', findings: [{ check: 'incomplete-run', message }] },
    { event: 'run', summary: { id, status: 'cancelled' } },
  ]);

  await changeHead(store, 'tree', (head) => ({ ...head, beyondLimits: 3 }));
  hook.status = 404;
  expect(await keep()).toEqual([]);
  hook.status = 200;
  const text = expect.stringMatching(/^tree \(weir-test-prod\) has 2 problems/);
  expect(await keep()).toMatchObject([{ event: 'problem', text }]);
  expect(await keep()).toEqual([]);
  expect(JSON.stringify(logs)).toContain('HTTP 404');
  expect(JSON.stringify(logs)).not.toContain(HOOK_SECRET);
});
