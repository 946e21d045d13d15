import { hash } from 'node:crypto';
import { expect, test } from 'vitest';
import { fetcherHandler } from '../../functions/fetcher.js';
import { handler as schedule } from '../../functions/scheduler.js';
import { eraseKeys } from '../../shared/app/control/erase.js';
import { verify } from '../../shared/output/verify/verify.js';
import { pathsIn } from '../store/backends/contract/blobs.js';
import { useEmulators } from '../support/emulators.js';
import { reply, routes, serve } from '../support/origin.js';
import { lambdaContext, poll } from '../support/poller.js';
import { deploy } from './deployment.js';
import { closedRuns, treeConfig } from './tree-site.js';

const endpoints = useEmulators();

test('files reach the bucket, are verified there, and go with their rows', async () => {
  const { store } = await deploy(endpoints);
  const contents = { small: Buffer.from('oak'), large: Buffer.alloc(2 ** 21, 1), empty: Buffer.alloc(0) };
  const names = Object.keys(contents);
  const site = await serve(
    routes({
      '/0': names.map((name) => `<li><h1>${name}</h1><img src="/${name}.png"></li>`).join(''),
      ...Object.fromEntries(Object.entries(contents).map(([name, content]) => [`/${name}.png`, reply(content)])),
    }),
  );
  const extract = [{ each: 'li', fields: { title: 'h1', photo: { css: 'img', type: 'file' } } }];
  const handler = fetcherHandler(treeConfig(site.url, { extract }));
  poll(store.queue, [(event) => handler(event, lambdaContext())]);
  await schedule({ source: 'tree', time: '2026-12-25T02:00:00Z' });
  expect(await closedRuns(store, 1)).toMatchObject([{ status: 'complete', rows: 3 }]);

  const [small, large, empty] = Object.values(contents).map((content) => `files/tree/${hash('sha256', content)}.png`);
  expect(await pathsIn(store.blobs, 'files/')).toEqual([small, large, empty].sort());
  expect(await pathsIn(store.blobs, 'downloads/')).toEqual([]);
  expect(await verify(store, 'tree', () => {})).toMatchObject({ ok: true });
  await eraseKeys(store, 'tree', ['large', 'empty']);
  expect(await pathsIn(store.blobs, 'files/')).toEqual([small]);
});
