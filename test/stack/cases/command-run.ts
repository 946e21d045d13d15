import { expect } from 'vitest';
import { html, links, routes } from '../../support/origin.js';
import type { StackCase } from '../support/stack-case.js';

const TOKEN = 'planted-token-5f1c9e7a';

export default {
  title: '`weir run --aws` crawls a site with a hook and an ${env:} secret, which a deploy changes at once',
  // The emulator kills a function's instances when it is updated.
  alone: true,
  async prepare(serve) {
    // Each page links to those before it, and to one more.
    const paths = Array.from({ length: 20 }, (_, index) => `/p/${index}`);
    const pages = routes(
      Object.fromEntries(paths.map((path, at) => [path, `<h1>item ${at}</h1>${links(paths.slice(0, at + 2))}`])),
    );
    const origin = await serve((request, ...rest) =>
      (request.headers.authorization?.startsWith(`Bearer ${TOKEN}`) ? pages : html('who?', 401))(request, ...rest),
    );
    return {
      env: { SHOP_TOKEN: TOKEN },
      sources: {
        shop: {
          type: 'site',
          start: [`${origin.url}/p/0`],
          rate: 'unlimited',
          auth: { type: 'bearer', token: '${env:SHOP_TOKEN}' },
          extract: [{ fields: { title: 'h1' } }],
          hooks: { record: (record: { title: string }) => ({ ...record, shouted: record.title.toUpperCase() }) },
        },
      },
      async check(stack) {
        const [summary] = await stack.json(['run', 'shop', '--aws']);
        expect(summary).toMatchObject({ source: 'shop', status: 'complete', rows: 20, failures: 0 });
        const rows = await stack.rows('shop');
        expect(rows.map((row) => row.shouted).sort()).toEqual(paths.map((_, at) => `ITEM ${at}`).sort());
        expect(origin.hits.map((hit) => hit.path).sort()).toEqual(paths.toSorted());
        expect(await stack.json(['cat', 'shop', '--aws'])).toEqual(rows);

        await stack.deploy({ SHOP_TOKEN: `${TOKEN}-rotated` });
        expect(await stack.json(['run', 'shop', '--aws'])).toMatchObject([{ rows: 0 }]);
        const tokens = origin.hits.map((hit) => hit.headers.authorization);
        // The deploy ends with the doctor, which sends the source's first request.
        expect(tokens).toEqual([...Array(20).fill(`Bearer ${TOKEN}`), ...Array(21).fill(`Bearer ${TOKEN}-rotated`)]);
      },
    };
  },
} satisfies StackCase;
