import { expect, test } from 'vitest';
import { readHead } from '../../../shared/engine/state/head.js';
import { changeRow } from '../../../shared/store/change-row.js';
import { taskKey } from '../../../shared/store/layout.js';
import { testBench } from '../../support/engine.js';
import { titledSite } from '../../support/titled-site.js';

test('a task that expires between the closing reads does not repeat them', async () => {
  const { source } = await titledSite(1);
  const bench = testBench(source);
  const { store } = bench;
  const key = taskKey('s', 'long-unseen');
  const task = { state: 'done', url: `${source.start[0]}old`, lane: 'old', depth: 1, walk: 0, run: 0 };
  await changeRow(store, key, () => task, Date.now() + 3_600_000);

  const { scan } = store.table;
  let closingReads = 0;
  store.table.scan = async function* (pk, options) {
    yield* scan(pk, options);
    if (pk !== key.pk || (await readHead(store, 's')).open?.phase !== 'closing') return;
    closingReads++;
    await store.table.remove([key]);
  };
  expect(await bench.run()).toMatchObject({ status: 'complete' });
  const withExpiry = closingReads;
  expect(await bench.run({ full: true })).toMatchObject({ status: 'complete' });
  expect(withExpiry).toBeGreaterThan(1);
  expect(withExpiry).toBe(closingReads - withExpiry);
});
