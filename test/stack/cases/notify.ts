import { SendMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { expect } from 'vitest';
import { reply } from '../../support/origin.js';
import { webhook } from '../../support/webhook.js';
import type { StackCase } from '../support/stack-case.js';

export default {
  title: '`notify` tells of a problem once, and sends a refused recovery again on the five-minute message',
  async prepare(serve) {
    let status = 403;
    const origin = await serve((...call) => reply('[{"id":1}]', {}, status)(...call));
    const hook = await webhook(serve);
    const notify = { url: '${env:NOTIFY_WEBHOOK}' };
    return {
      sources: { notified: { type: 'api', request: { url: origin.url }, rate: 'unlimited', notify } },
      env: { NOTIFY_WEBHOOK: hook.url },
      async check(stack, poll) {
        const run = (code: number) => stack.json(['run', 'notified', '--aws'], { code });
        const patiently = { timeout: 180_000, interval: 300 };
        const [{ id }] = await run(3);
        const text = expect.stringContaining('`weir failed notified --aws`');
        await poll(() => hook.notes, patiently).toMatchObject([{ event: 'problem', text, summary: { id } }]);
        await run(3);

        [status, hook.status] = [200, 404];
        const tries = hook.hits.length;
        await run(0);
        await poll(() => hook.hits.length, patiently).toBeGreaterThan(tries);
        hook.status = 200;
        async function afterSchedule() {
          const keep = new SendMessageCommand({ QueueUrl: stack.deployed.queueUrl, MessageBody: '{"type":"keep"}' });
          if (hook.notes.length < 2) await new SQSClient().send(keep);
          return hook.notes.map(({ event }) => event);
        }
        await poll(afterSchedule, { ...patiently, interval: 5_000 }).toEqual(['problem', 'recovered']);
      },
    };
  },
} satisfies StackCase;
