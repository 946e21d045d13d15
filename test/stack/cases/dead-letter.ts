import { ReceiveMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { expect } from 'vitest';
import { html, links, routes } from '../../support/origin.js';
import type { StackCase } from '../support/stack-case.js';

export default {
  title: 'a failing page passes through the tiers to the dead-letter queue, and `weir retry --aws` brings it back',
  async prepare(serve) {
    const pages = { '/': `<h1>home</h1>${links(['/broken'])}`, '/broken': html('down', 500) };
    const origin = await serve(routes(pages));
    const url = `${origin.url}/broken`;
    return {
      sources: {
        flaky: {
          type: 'site',
          start: [origin.url],
          rate: 'unlimited',
          retry: { server: ['0s'], tiers: ['1s', '2s'] },
          extract: [{ fields: { title: 'h1' } }],
        },
      },
      async check(stack) {
        const titles = async () => (await stack.rows('flaky')).map((row) => row.title);
        await stack.json(['run', 'flaky', '--aws', '--wait'], { code: 3 });
        // The first try, the quick retry, and one in each tier.
        expect(origin.hitsOf('/broken')).toHaveLength(4);
        expect(await stack.json(['failed', 'flaky', '--aws'])).toMatchObject([{ url, state: 'failed', attempts: 4 }]);
        const receive = new ReceiveMessageCommand({ QueueUrl: stack.deployed.deadLetterUrl, WaitTimeSeconds: 10 });
        expect((await new SQSClient().send(receive)).Messages).toMatchObject([{ Body: expect.stringContaining(url) }]);
        expect(await titles()).toEqual(['home']);

        pages['/broken'] = html('<h1>mended</h1>');
        await stack.json(['retry', 'flaky', '--aws']);
        expect(await titles()).toEqual(['home', 'mended']);
        expect(await stack.json(['failed', 'flaky', '--aws'])).toEqual([]);
        expect(origin.hitsOf('/')).toHaveLength(1);
      },
    };
  },
} satisfies StackCase;
