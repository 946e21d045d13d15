// A full walk deletes what it does not see, so it must be able to see all that the source has written.
import { expect, test } from 'vitest';
import { refusal, resolve, API as SOURCE } from '../../support/config.js';
import { API, type Asked, NOW, walk } from '../../support/walk.js';

const ids = { type: 'ids', request: { url: `${API}/{id}` }, from: 5, to: 9 };

test.each([
  [
    { incremental: { field: 'at', param: 'since', start: '2026-01-01' } },
    { from: '2025-12-31' },
    { from: '2026-01-01' },
  ],
  [{ incremental: { type: 'id', param: 'after', start: 100 } }, { from: '99' }, { from: '100' }],
  [ids, { from: '4' }, { from: '5' }],
  [ids, { to: '10' }, { to: '9' }],
])('%j refuses the backfill %j, which the next full run would undo', async (source, outside, inside) => {
  const backfill = (deletes: boolean, range: object) =>
    walk({ ...source, deletes }, () => null, { mode: 'backfill', range });
  await expect(backfill(true, outside)).rejects.toThrow('the next full run would delete');
  expect((await backfill(true, inside)).asked).not.toEqual([]);
  expect((await backfill(false, outside)).asked).not.toEqual([]);
});

test('a child cannot infer deletions from a parent whose old rows are dropped', async () => {
  const config = (deletes: boolean) => ({
    sources: {
      orders: { ...SOURCE, retention: { shards: '30d' } },
      lines: { type: 'api', parent: 'orders', request: { url: `${API}/{parent.id}` }, deletes },
    },
  });
  expect(await refusal(resolve(config(true)))).toMatch(/sources.lines.deletes: .*"orders".*retention.shards/);
  expect((await resolve(config(false))).sources.lines).toMatchObject({ parent: 'orders' });
});

test.each([{ step: '6h' }, {}])('windows of %j reach a row that is stamped just after the walk began', async (more) => {
  const rows = [-60, 30].map((seconds, id) => ({ id, at: NOW + seconds * 1000 }));
  const server = ({ query }: Asked) => rows.filter(({ at }) => at >= Number(query.from) && at < Number(query.to));
  const incremental = { field: 'at', param: 'from', endParam: 'to', format: 'unix-ms', start: '2026-03-09', ...more };
  const { ids, cursor } = await walk({ incremental, deletes: true }, server);
  expect([ids, cursor]).toEqual([[0, 1], { time: new Date(NOW).toISOString() }]);
});
