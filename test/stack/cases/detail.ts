import { expect } from 'vitest';
import { html } from '../../support/origin.js';
import type { StackCase } from '../support/stack-case.js';

export default {
  title: 'a posted list and its detail pages give whole records, and a failing detail gives no half',
  async prepare(serve) {
    const prices: (number | undefined)[] = [10, 20, 30];
    let name = 'Desk';
    const origin = await serve((request, response, url) => {
      const cards = prices.map((_, id) => `<li><b>${name} ${id}</b><a href="/p/${id}">More</a>`).join('');
      const price = prices[Number(url.pathname.slice('/p/'.length))];
      const detail = price === undefined ? html('<h1>Please wait</h1>') : html(`<p>Now ${price} EUR</p>`);
      (request.method === 'POST' ? html(cards) : detail)(request, response, url);
    });
    const detail = {
      link: 'a',
      fields: { price: { xpath: '//p', regex: '(\\d+) EUR', type: 'number', required: true } },
    };
    const detailed = {
      type: 'site',
      start: [{ url: `${origin.url}/search`, form: { q: 'desk' } }],
      rate: 'unlimited',
      extract: [{ match: '/search', each: 'li', fields: { name: 'b' }, detail }],
      deletes: true,
      retry: { empty: [] },
    };
    return {
      sources: { detailed },
      async check(stack) {
        const run = ['run', 'detailed', '--aws'];
        expect(await stack.json(run)).toMatchObject([{ status: 'complete', inserts: 3 }]);
        [name, prices[1]] = ['Bureau', undefined];
        expect(await stack.json(run, { code: 3 })).toMatchObject([{ updates: 2, deletes: 0, failures: 1 }]);
        prices[1] = 25;
        expect(await stack.json(run)).toMatchObject([{ status: 'complete', updates: 1, deletes: 0 }]);
      },
    };
  },
} satisfies StackCase;
