// What a team does to a deployed source between its scheduled runs, through the real handler.
import { expect, test } from 'vitest';
import { fetcherHandler } from '../../functions/fetcher.js';
import { dismissTasks } from '../../shared/app/control/dismiss.js';
import { listFailed } from '../../shared/app/control/failed-tasks.js';
import { addUrls } from '../../shared/engine/frontier/inbox.js';
import { latestAttempt, requestRunOrRetry } from '../../shared/engine/runs/attempts.js';
import { readHead } from '../../shared/engine/state/head.js';
import { useEmulators } from '../support/emulators.js';
import { type Handler, html, links, routes, serve } from '../support/origin.js';
import { type Invoke, lambdaContext, poll } from '../support/poller.js';
import { collect } from '../support/stores.js';
import { heldPage, SOON } from '../support/titled-site.js';
import { deploy } from './deployment.js';
import { closedRuns, sealedRows, treeConfig } from './tree-site.js';

const endpoints = useEmulators();

/** Two containers, so that the keeper can run while a batch is open. */
async function deployed(table: Record<string, Handler | string>, options = {}) {
  const [{ store }, site] = [await deploy(endpoints), await serve(routes(table))];
  const container = (): Invoke => {
    const handler = fetcherHandler(treeConfig(site.url, options));
    return (event) => handler(event, lambdaContext());
  };
  poll(store.queue, [container(), container()]);
  return { store, site, changes: async () => (await sealedRows(store)).changes };
}

test('an added row is sealed while its batch goes on, and a page that is gone loses its key', async () => {
  const held = heldPage('slow');
  const table: Record<string, Handler | string> = { '/a': '<h1>a</h1>', '/slow': held.page };
  const { store, site, changes } = await deployed(table, { shards: { maxAge: '1h' }, concurrency: 2, deletes: true });
  await addUrls(store, 'tree', [`${site.url}/a`, `${site.url}/slow`], { named: true });
  await expect.poll(changes, SOON).toEqual(['insert a']);
  expect((await readHead(store, 'tree')).open).toBeDefined();
  held.release();
  await closedRuns(store, 1);

  table['/a'] = html('no', 404);
  await addUrls(store, 'tree', [`${site.url}/a`], { named: true });
  expect((await closedRuns(store, 2))[1]).toMatchObject({ status: 'complete', counts: { notFound: 1 } });
  expect(await changes()).toEqual(['delete a', 'insert a', 'insert slow']);
});

test("a partial run's id asks again for its failed tasks, and a dismissed one is left to the next walk", async () => {
  const refused = html('no', 403);
  const table: Record<string, Handler | string> = {
    '/0': `<h1>0</h1>${links(['/a', '/b'])}`,
    '/a': refused,
    '/b': refused,
  };
  const { store, site, changes } = await deployed(table);
  const failed = async () => (await collect(listFailed(store, 'tree'))).map(({ url }) => new URL(url).pathname).sort();
  async function runNightly(count: number) {
    await requestRunOrRetry(store, 'tree', { kind: 'run', id: 'nightly' });
    await closedRuns(store, count);
    return (await latestAttempt(store, 'tree', 'nightly'))?.summary;
  }

  expect(await runNightly(1)).toMatchObject({ status: 'partial', failures: 2 });
  await expect.poll(failed, SOON).toEqual(['/a', '/b']);
  table['/a'] = '<h1>a</h1>';
  expect(await runNightly(2)).toMatchObject({ kind: 'retry', status: 'partial', requests: 2, failures: 1 });

  await expect.poll(failed, SOON).toEqual(['/b']);
  expect(await dismissTasks(store, 'tree', { urls: [`${site.url}/b`] })).toEqual({ dismissed: 1, unmatched: [] });
  await expect.poll(failed, SOON).toEqual([]);
  table['/b'] = '<h1>b</h1>';
  expect(await runNightly(3)).toMatchObject({ kind: 'run', status: 'complete' });
  expect(await changes()).toEqual(['insert 0', 'insert a', 'insert b']);
});
