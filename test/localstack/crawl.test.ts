import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  DeleteRuleCommand,
  EventBridgeClient,
  PutRuleCommand,
  PutTargetsCommand,
  RemoveTargetsCommand,
} from '@aws-sdk/client-eventbridge';
import { GetQueueAttributesCommand, SQSClient } from '@aws-sdk/client-sqs';
import { expect, test, vi } from 'vitest';
import { bundleFunctions } from '../../infra/bundle/functions.js';
import { loadConfigFile } from '../../shared/config/load.js';
import { closedRuns, oneRowEach, sealedRows, treeConfig, treePages } from '../functions/tree-site.js';
import { pathsIn } from '../store/backends/contract/blobs.js';
import { container } from '../support/container.js';
import { serve } from '../support/origin.js';
import { poll } from '../support/poller.js';
import { awsStore, functionEnvironment, scratchFolder } from '../support/stores.js';
import { useLocalStack } from './localstack.js';

useLocalStack();
const PAGES = 500;

/** Gives the event of a rule's first firing. Without Docker LocalStack has no Lambda, so a queue is the target. */
async function awaitScheduledEvent(source: string): Promise<object> {
  const { queue, location } = await awsStore();
  const { queueUrl: QueueUrl, table: Rule } = location;
  const asked = new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ['QueueArn'] });
  const Arn = (await new SQSClient().send(asked)).Attributes?.QueueArn;
  const InputTransformer = {
    InputPathsMap: { time: '$.time' },
    InputTemplate: `{"source": "${source}", "time": "<time>"}`,
  };

  const events = new EventBridgeClient();
  await events.send(new PutRuleCommand({ Name: Rule, ScheduleExpression: 'cron(* * * * ? *)' }));
  await events.send(new PutTargetsCommand({ Rule, Targets: [{ Id: 'scheduler', Arn, InputTransformer }] }));
  try {
    const firing = async () => (await queue.receive({ max: 1, hideForMs: 60_000 }))[0];
    return JSON.parse((await vi.waitUntil(firing, { timeout: 150_000 })).body);
  } finally {
    await events.send(new RemoveTargetsCommand({ Rule, Ids: ['scheduler'] }));
    await events.send(new DeleteRuleCommand({ Name: Rule }));
  }
}

test('a scheduled rule starts a crawl through the bundled functions, which gives each row once', async () => {
  const site = await serve(treePages(PAGES));
  const project = scratchFolder();
  writeFileSync(join(project, 'weir.config.json'), JSON.stringify(treeConfig(site.url, { shards: { rows: 200 } })));
  const bundles = await bundleFunctions(await loadConfigFile(undefined, project), join(project, 'bundles'));

  const store = await awsStore();
  const variables = functionEnvironment(store.location);
  const scheduler = container(bundles.scheduler, variables);
  const event = await awaitScheduledEvent('tree');
  poll(
    store.queue,
    [1, 2, 3].map(() => container(bundles.fetcher, variables)),
    { hideForMs: 120_000 },
  );
  await scheduler(event);
  expect(await closedRuns(store, 1, 120_000)).toMatchObject([{ status: 'complete', successes: PAGES, rows: PAGES }]);
  expect(await sealedRows(store)).toEqual(oneRowEach(PAGES));
  expect(await pathsIn(store.blobs, 'data/')).toHaveLength(3);

  await scheduler(event);
  await scheduler({ ...event, time: new Date(Date.now() + 60_000).toISOString() });
  expect((await closedRuns(store, 2, 120_000))[1]).toMatchObject({ status: 'complete', successes: PAGES, rows: 0 });
  expect(await sealedRows(store)).toEqual(oneRowEach(PAGES));
  expect(site.hits).toHaveLength(2 * PAGES);
});
