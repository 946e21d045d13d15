import { expect } from 'vitest';
import { routes } from '../../support/origin.js';
import type { StackCase } from '../support/stack-case.js';

export default {
  title: '`every 7d` starts a run on its own day only, and one run however often the event comes',
  async prepare(serve) {
    const origin = await serve(routes({ '/': '<h1>weekly</h1>' }));
    return {
      sources: { weekly: { type: 'site', start: [origin.url], schedule: 'every 7d' } },
      async check(stack, poll) {
        const runs = () => stack.json(['runs', 'weekly', '--aws']);
        // The epoch was a Thursday, as 3 January 2030 is.
        await stack.fireSchedule('weekly', '2030-01-02T00:00:00Z');
        await stack.fireSchedule('weekly', '2030-01-03T00:00:00Z');
        const onlyRun = [{ id: expect.stringMatching(/^20300103T000000Z/), status: 'complete', rows: 1 }];
        await poll(runs, { timeout: 180_000, interval: 1000 }).toMatchObject(onlyRun);
        await stack.fireSchedule('weekly', '2030-01-03T00:00:00Z');
        // Had the repeated event asked for a run, this would join it or come after it.
        await stack.json(['run', 'weekly', '--aws', '--id', 'later']);
        expect(await runs()).toMatchObject([{ id: 'later' }, ...onlyRun]);
      },
    };
  },
} satisfies StackCase;
