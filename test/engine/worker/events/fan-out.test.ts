import { App } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { expect, test } from 'vitest';
import { FanOutStack } from '../../../../examples/fan-out/stack.mjs';
import type { OutgoingEvent } from '../../../../shared/store/ports/events.js';
import { runNode } from '../../../infra/support/weir-command.js';
import { useEmulators } from '../../../support/emulators.js';
import { commit, keyed } from '../../../support/sealed.js';
import { awsStore, scratchFolder } from '../../../support/stores.js';

useEmulators();

test("the example's rule takes its own stack's shards to the consumer's queue", () => {
  const template = Template.fromStack(new FanOutStack(new App({ outdir: scratchFolder() }), 'Example'));
  const queue = { 'Fn::GetAtt': [expect.stringMatching(/^TitlesShards/), 'Arn'] };
  const [rule, mapping] = ['AWS::Events::Rule', 'AWS::Lambda::EventSourceMapping'].map(
    (type) => Object.entries(template.findResources(type)).find(([id]) => id.startsWith('Titles'))?.[1].Properties,
  );
  const detail = { stack: ['weir-news-prod'], source: ['posts'] };
  expect(rule.EventPattern).toEqual({ source: ['weir'], 'detail-type': ['Shard Sealed'], detail });
  expect([rule.Targets[0].Arn, mapping.EventSourceArn]).toEqual([queue, queue]);
});

test('its consumer reads the shard that an event names', async () => {
  const heard: OutgoingEvent[] = [];
  const store = await awsStore();
  store.events = { publish: async (events) => void heard.push(...events) };
  await commit(store, keyed('{"title":"first"}'));
  const event = JSON.stringify({ Records: heard.map((each) => ({ body: JSON.stringify(each) })) });
  const code = `await (await import('./index.mjs')).handler(${event});`;
  const { stdout } = await runNode(['--input-type=module', '--eval', code], 'examples/fan-out/consumer', process.env);
  expect(JSON.parse(stdout)).toEqual({ key: '1', seq: 1, op: 'insert', title: 'first' });
});
