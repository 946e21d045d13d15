import { expect, test } from 'vitest';
import { dismissTasks } from '../../../shared/app/control/dismiss.js';
import { requestRetry } from '../../../shared/app/control/failed-tasks.js';
import { testBench } from '../../support/engine.js';
import { html, links, routes, serve } from '../../support/origin.js';

test('dismissed tasks are forgotten, prove no deletion, and are tried by the next walk', async () => {
  const good = { '/a': '<h1>a</h1>', '/b': '<h1>b</h1>', '/c': '<h1>c</h1>', '/d': '<h1>d</h1>' };
  const table: Parameters<typeof routes>[0] = { '/': links(Object.keys(good)), ...good };
  const { url, hitsOf } = await serve(routes(table));
  const bench = testBench({
    type: 'site',
    start: [`${url}/`],
    rate: 'unlimited',
    deletes: true,
    retry: { server: [], tiers: ['1h'] },
    extract: [{ match: '/*', fields: { title: 'h1' } }],
  });
  const listed = async () => (await bench.failed()).map((task) => task.url.slice(url.length)).sort();
  await bench.run();
  Object.assign(table, { '/a': html('no', 403), '/b': html('no', 403), '/c': html('no', 500), '/d': html('no', 400) });
  await bench.run();

  expect(await dismissTasks(bench.store, 's', { urls: [] })).toEqual({ dismissed: 0, unmatched: [] });
  const named = await dismissTasks(bench.store, 's', { urls: [`${url}/c`, `${url}/e`] });
  expect([named, await listed()]).toEqual([{ dismissed: 1, unmatched: [`${url}/e`] }, ['/a', '/b', '/d']]);
  await dismissTasks(bench.store, 's', { cause: 'HTTP 403' });
  expect(await listed()).toEqual(['/d']);

  Object.assign(table, good);
  await bench.follow((await requestRetry(bench.store, 's'))?.id as string);
  expect(await bench.run()).toMatchObject({ status: 'complete', rows: 0 });
  expect([hitsOf('/a').length, hitsOf('/c').length]).toEqual([3, 3]);
  expect((await bench.changes()).filter((change) => !change.startsWith('insert'))).toEqual([]);
});
