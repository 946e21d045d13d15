import { expect } from 'vitest';
import { queryPostgres, startPostgres } from '../../support/postgres.js';
import type { StackCase } from '../support/stack-case.js';

export default {
  title: 'PostgreSQL is loaded as commits are sealed, and `load`, `erase`, `verify`, `status` and `cost` know of it',
  async prepare(serve) {
    const postgres = await startPostgres();
    const env = { WAREHOUSE_URL: postgres.url.replace('weir@', 'weir:a-made-up-password@') };
    const orders = [1, 2, 3].map((id) => ({ id, total: id, lines: [{ sku: 'a' }, { sku: 'b' }] }));
    const api = await serve((_request, response) => response.end(JSON.stringify(orders)));
    const held = async () => {
      const rows = await queryPostgres(postgres.url, 'SELECT id, total FROM raw.loaded ORDER BY id');
      return rows.map(({ id, total }) => `${id}:${total}`).join(' ');
    };
    return {
      sources: { loaded: { type: 'api', request: { url: api.url }, key: 'id', rate: 'unlimited' } },
      destinations: {
        warehouse: { type: 'postgres', url: '${env:WAREHOUSE_URL}', schema: 'raw', sources: ['loaded'] },
        laptop: { type: 'duckdb', path: 'laptop.duckdb', sources: ['loaded'] },
      },
      env,
      close: () => postgres.close(),
      async check(stack, poll) {
        const weir = (...args: string[]) => stack.json([...args, '--aws']);
        const soon = { timeout: 240_000, interval: 500 };
        expect(stack.deployNotes()).toContain('The stack does not load laptop: a DuckDB file is for a laptop.');
        await weir('run', 'loaded');
        await poll(held, soon).toBe('1:1 2:2 3:3');
        orders[1].total = 2.5;
        await weir('run', 'loaded');
        await poll(held, soon).toBe('1:1 2:2.5 3:3');

        await weir('erase', 'loaded', '1');
        expect(await held()).toBe('2:2.5 3:3');
        await queryPostgres(postgres.url, 'DELETE FROM raw.loaded__lines WHERE _weir_index = 1');
        expect((await stack.json(['verify', 'loaded', '--aws'], { code: 1, env }))[1]).toMatchObject({
          messages: [expect.stringContaining('loaded__lines lacks 2 rows')],
        });
        expect(await weir('load', '--reload')).toMatchObject([{ destination: 'warehouse', status: 'loaded', rows: 3 }]);
        expect((await stack.json(['verify', 'loaded', '--aws'], { env }))[1]).toMatchObject({ ok: true, rows: 6 });
        expect(await weir('status', 'loaded')).toMatchObject([{ destinations: [{ state: 'current', commit: 3 }] }]);
        expect((await weir('cost', 'loaded'))[1]).toMatchObject({ of: 'loading', basis: 'metered' });
      },
    };
  },
} satisfies StackCase;
