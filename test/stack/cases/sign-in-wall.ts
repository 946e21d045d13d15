import { expect } from 'vitest';
import { html, links } from '../../support/origin.js';
import type { StackCase } from '../support/stack-case.js';

export default {
  title: 'a sign-in wall deletes nothing, and the next run heals',
  async prepare(serve) {
    const paths = ['/p/1', '/p/2', '/p/3'];
    let edition: number | undefined = 1;
    const pageAt = (path: string) => {
      if (edition === undefined) return '<h1>Sign in</h1><form><input type="password"></form>';
      return path === '/' ? links(paths) : `<h1>${path}, edition ${edition}</h1>`;
    };
    const origin = await serve((request, response, url) => html(pageAt(url.pathname))(request, response, url));
    const extract = [{ match: '/p/*', fields: { title: 'h1' } }];
    const walled = {
      type: 'site',
      start: [origin.url],
      rate: 'unlimited',
      extract,
      deletes: true,
      retry: { empty: [] },
    };
    return {
      sources: { walled },
      async check(stack) {
        const run = ['run', 'walled', '--aws'];
        expect(await stack.json(run)).toMatchObject([{ status: 'complete', inserts: 3 }]);
        edition = undefined;
        expect(await stack.json(run, { code: 3 })).toMatchObject([{ rows: 0, doubts: [{ kind: 'sign-in' }] }]);
        edition = 2;
        expect(await stack.json(run)).toMatchObject([{ status: 'complete', updates: 3, deletes: 0 }]);
      },
    };
  },
} satisfies StackCase;
