import { expect } from 'vitest';
import { membersSite } from '../../support/members-site.js';
import { tokenApi } from '../../support/token-api.js';
import type { StackCase } from '../support/stack-case.js';

export default {
  title: "an API's login and a site's form are renewed when they end, and their secrets reach no row",
  async prepare(serve) {
    const [api, site] = [tokenApi({ uses: 4 }), membersSite(6)];
    site.state.expireAt = 2;
    site.state.password = api.state.password;
    const [apiUrl, siteUrl] = [(await serve(api.handle)).url, (await serve(site.handle)).url];
    const password = '${env:LOGIN_PASSWORD}';
    const sources = {
      'api-login': {
        type: 'api',
        request: { url: `${apiUrl}/api/orders/` },
        rate: 'unlimited',
        auth: { type: 'login', request: { url: `${apiUrl}/api/token/`, json: { password } }, tokenPath: 'access' },
        records: 'results',
        paginate: { type: 'link', path: 'next' },
        key: 'id',
      },
      'form-login': {
        type: 'site',
        start: [siteUrl],
        rate: 'unlimited',
        auth: { type: 'form', url: `${siteUrl}/login`, fields: { user: 'ada', password } },
        extract: [{ match: '/reports/*', fields: { title: 'h1', session: '.session' } }],
      },
    };
    return {
      sources,
      env: { LOGIN_PASSWORD: api.state.password },
      async check(stack) {
        for (const name of Object.keys(sources)) {
          expect(await stack.json(['run', name, '--aws'])).toMatchObject([{ status: 'complete', inserts: 6 }]);
          expect(JSON.stringify(await stack.json(['cat', name, '--aws']))).not.toContain('made-up');
        }
        expect([api.state.posts, site.state.posts]).toEqual([2, 2]);
      },
    };
  },
} satisfies StackCase;
