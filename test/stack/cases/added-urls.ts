import { expect } from 'vitest';
import { links, routes } from '../../support/origin.js';
import type { StackCase } from '../support/stack-case.js';

export default {
  title: '`weir add --aws` opens a run of just that URL',
  async prepare(serve) {
    const origin = await serve(routes({ '/': '<title>home</title>', '/new': `<title>new</title>${links(['/'])}` }));
    return {
      sources: { added: { type: 'site', start: [origin.url] } },
      async check(stack, poll) {
        await stack.json(['add', 'added', `${origin.url}/new`, '--aws']);
        await poll(() => stack.json(['runs', 'added', '--aws']), { timeout: 180_000, interval: 1000 }).toMatchObject([
          { kind: 'add', status: 'complete' },
        ]);
        expect(await stack.rows('added')).toMatchObject([{ title: 'new' }]);
      },
    };
  },
} satisfies StackCase;
