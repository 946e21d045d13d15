import { SendMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { expect } from 'vitest';
import { html, links, routes } from '../../support/origin.js';
import { logLines } from '../support/functions.js';
import type { StackCase } from '../support/stack-case.js';

export default {
  title: '`weir status --aws` and the embedded metrics both tell of a redesign',
  async prepare(serve) {
    const paths = Array.from({ length: 10 }, (_, index) => `/p/${index}`);
    let tag = 'b';
    const origin = await serve((request, response, url) =>
      (url.pathname === '/' ? routes({ '/': links(paths) }) : html(`<h1>a</h1><${tag}>1</${tag}>`))(
        request,
        response,
        url,
      ),
    );
    const extract = [{ match: '/p/*', fields: { title: 'h1', price: 'b' } }];
    return {
      sources: { watched: { type: 'site', start: [origin.url], rate: 'unlimited', extract } },
      async check(stack, poll) {
        const status = ['status', 'watched', '--aws', '--check'];
        const [{ id }] = await stack.json(['run', 'watched', '--aws']);
        expect(await stack.json(status)).toMatchObject([
          { healthy: true, rows: 10, lastSuccess: { id }, hosts: [{ host: new URL(origin.url).host }] },
        ]);

        tag = 'i';
        expect(await stack.json(['run', 'watched', '--aws'])).toMatchObject([{ emptiedFields: [{ field: 'price' }] }]);
        const advice = expect.stringContaining('`weir fields watched --accept --aws`');
        expect(await stack.json(status, { code: 3 })).toMatchObject([
          { findings: [{ check: 'emptied-fields', advice }] },
        ]);

        // What the five-minute schedule sends.
        const keep = new SendMessageCommand({ QueueUrl: stack.deployed.queueUrl, MessageBody: '{"type":"keep"}' });
        await new SQSClient().send(keep);
        const logged = async () => (await logLines(stack.deployed.stack)).join('\n');
        await poll(logged, { timeout: 180_000, interval: 500 }).toMatch(/"_aws".*"EmptiedFields":1/);
        expect(await logged()).toMatch(/"source unhealthy".*"source":"watched","check":"emptied-fields"/);
      },
    };
  },
} satisfies StackCase;
