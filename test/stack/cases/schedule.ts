import { expect } from 'vitest';
import { routes } from '../../support/origin.js';
import type { StackCase } from '../support/stack-case.js';

export default {
  title: 'an EventBridge schedule starts a run, named for the scheduled time',
  async prepare(serve) {
    const origin = await serve(routes({ '/': '<h1>on time</h1>' }));
    return {
      sources: {
        timed: { type: 'site', start: [origin.url], schedule: '* * * * *', extract: [{ fields: { title: 'h1' } }] },
      },
      async check(stack, poll) {
        await poll(() => stack.rows('timed'), { timeout: 180_000, interval: 500 }).toHaveLength(1);
        expect(await stack.rows('timed')).toMatchObject([
          { title: 'on time', _weir: { run: expect.stringMatching(/^\d{8}T\d{4}00Z-/) } },
        ]);
        await poll(async () => (await stack.json(['runs', 'timed', '--aws'])).at(-1), {
          timeout: 180_000,
          interval: 1000,
        }).toMatchObject({ status: 'complete', rows: 1 });
      },
    };
  },
} satisfies StackCase;
