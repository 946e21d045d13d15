import { EventBridgeClient, PutEventsCommand, PutRuleCommand, PutTargetsCommand } from '@aws-sdk/client-eventbridge';
import { CreateQueueCommand, ReceiveMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { expect } from 'vitest';
import { SCHEMAS } from '../../../shared/engine/worker/events/schemas.js';
import type { WeirEvent } from '../../../shared/engine/worker/events/types.js';
import { routes } from '../../support/origin.js';
import type { Deployed } from '../support/deployment.js';
import type { StackCase } from '../support/stack-case.js';

/** A consumer's own rule and queue. Gives the details of one type that have come so far, each once. */
async function subscribe({ stack, account, region }: Deployed) {
  const [bridge, sqs, Name] = [new EventBridgeClient(), new SQSClient(), `${stack}-listener`];
  const { QueueUrl } = await sqs.send(new CreateQueueCommand({ QueueName: Name }));
  const pattern = { source: ['weir'], detail: { stack: [stack], source: ['signalled'] } };
  await bridge.send(new PutRuleCommand({ Name, EventPattern: JSON.stringify(pattern) }));
  const Targets = [{ Id: 'listener', Arn: `arn:aws:sqs:${region}:${account}:${Name}` }];
  await bridge.send(new PutTargetsCommand({ Rule: Name, Targets }));
  const heard = new Map<string, WeirEvent>();
  return async (type: string) => {
    const receive = new ReceiveMessageCommand({ QueueUrl, MaxNumberOfMessages: 10, VisibilityTimeout: 600 });
    for (const { Body = '' } of (await sqs.send(receive)).Messages ?? []) {
      const event = JSON.parse(Body);
      heard.set(JSON.stringify(event.detail), event);
    }
    return [...heard.values()].filter((event) => event['detail-type'] === type).map(({ detail }) => detail);
  };
}

export default {
  title: '`Run Requested` and `URLs Added` start runs, which send `Shard Sealed` and `Run Finished`',
  async prepare(serve) {
    const origin = await serve(routes({ '/': '<title>home</title>', '/extra': '<title>extra</title>' }));
    return {
      sources: { signalled: { type: 'site', start: [origin.url], rate: 'unlimited' } },
      async check(stack, poll) {
        const { stack: name, bucket, prefix } = stack.deployed;
        const heard = await subscribe(stack.deployed);
        const finished = () => poll(() => heard('Run Finished'), { timeout: 180_000, interval: 300 });
        const send = (DetailType: string, detail: object) => {
          const Detail = JSON.stringify({ stack: name, source: 'signalled', ...detail });
          return new EventBridgeClient().send(
            new PutEventsCommand({ Entries: [{ Source: 'weir', DetailType, Detail }] }),
          );
        };

        await send('Run Requested', { id: 'theirs', stack: 'weir-other-prod' });
        await send('Run Requested', { id: 'asked' });
        const first = { stack: name, id: 'asked', status: 'complete', rows: 1 };
        await finished().toMatchObject([first]);
        await stack.json(['wait', 'asked', 'signalled', '--aws']);

        await send('Run Requested', { id: 'asked' });
        await send('URLs Added', { urls: [`${origin.url}/extra`] });
        await finished().toMatchObject([first, { kind: 'add', status: 'complete', rows: 1 }]);
        expect(origin.hits.map(({ path }) => path)).toEqual(['/', '/extra']);
        for (const detail of await heard('Run Finished')) SCHEMAS['Run Finished'].parse(detail);

        const commits = (await stack.objects('commits/signalled/')).map((text) => JSON.parse(text));
        const sealed = commits.flatMap(({ source, commit, run, sealedAt, shards }) =>
          shards.map((shard: { path: string }) => {
            const location = `s3://${bucket}/${prefix}${shard.path}`;
            return { stack: name, source, commit, run, sealedAt, ...shard, location };
          }),
        );
        expect(sealed).toHaveLength(2);
        expect(await heard('Shard Sealed')).toEqual(sealed);
      },
    };
  },
} satisfies StackCase;
