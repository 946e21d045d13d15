import { GetQueueAttributesCommand, PurgeQueueCommand, SQSClient } from '@aws-sdk/client-sqs';
import { expect } from 'vitest';
import { AWS_TUNING } from '../../../shared/engine/context/tuning.js';
import { listLanes } from '../../../shared/engine/frontier/lanes.js';
import { openAws } from '../../../shared/store/backends/aws/open.js';
import { links, reply, routes } from '../../support/origin.js';
import type { StackCase } from '../support/stack-case.js';

const PAGES = 40;
const HOLD_SECONDS = 12;

export default {
  title: 'a run whose queue is purged half-way is finished from the table',
  alone: true,
  async prepare(serve) {
    const paths = Array.from({ length: PAGES }, (_, n) => `/p/${n}`);
    const pages = routes({ '/': links(paths), ...Object.fromEntries(paths.map((path) => [path, `<h1>${path}</h1>`])) });
    // A hold sends the lane back to the queue, so that the purge takes the only message that could carry the run on.
    const refuse = reply('', { 'retry-after': String(HOLD_SECONDS) }, 429);
    const origin = await serve((...request) => (origin.hits.length === PAGES / 2 ? refuse : pages)(...request));
    const extract = [{ match: '/p/*', fields: { title: 'h1' } }];
    return {
      sources: { purged: { type: 'site', start: [origin.url], rate: '10/s', concurrency: 1, extract } },
      async check(stack, poll) {
        const sqs = new SQSClient();
        const QueueUrl = stack.deployed.queueUrl;
        const [{ id }] = await stack.json(['run', 'purged', '--aws', '--detach']);
        const store = openAws(stack.deployed);
        const isQueued = async () =>
          (await listLanes(store, 'purged')).some(({ value }) => value.dueAt && value.queuedAt);
        await poll(isQueued, { timeout: 180_000, interval: 200 }).toBe(true);
        const held = async () => {
          const read = new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ['All'] });
          return Number((await sqs.send(read)).Attributes?.ApproximateNumberOfMessagesDelayed);
        };
        // The lane's message and the keeper's.
        await poll(held, { timeout: 10_000, interval: 100 }).toBeGreaterThanOrEqual(2);
        await sqs.send(new PurgeQueueCommand({ QueueUrl }));
        expect(origin.hits).toHaveLength(PAGES / 2);

        expect(await stack.json(['wait', id, 'purged', '--aws'])).toMatchObject([{ status: 'complete', rows: PAGES }]);
        store.close();
        expect((await stack.rows('purged')).map((row) => row.title).sort()).toEqual(paths.toSorted());
        expect(origin.hits).toHaveLength(PAGES + 2);
        // The purged message would have come as the hold ended.
        const [refused, next] = origin.hits.slice(PAGES / 2 - 1);
        expect(next.at - refused.at).toBeGreaterThan(HOLD_SECONDS * 1000 + AWS_TUNING.forgottenMs[0] / 2);
      },
    };
  },
} satisfies StackCase;
