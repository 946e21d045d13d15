// The built commands, from one end to the other, on each back end.
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { fetcherHandler } from '../../functions/fetcher.js';
import type { Store } from '../../shared/store/ports/store.js';
import { deploy } from '../functions/deployment.js';
import { useEmulators } from '../support/emulators.js';
import { serve } from '../support/origin.js';
import { lambdaContext, poll } from '../support/poller.js';
import { createProject, jsonLines, type Project } from '../support/project.js';
import { embeddedStore } from '../support/stores.js';
import { titledSite } from '../support/titled-site.js';
import { textIn } from '../support/upkeep.js';

const endpoints = useEmulators();

/** The functions on the emulators, and the two answers by which `--aws` finds them. */
async function onAws(project: Project, source: object): Promise<Store> {
  const { store } = await deploy(endpoints);
  const handler = fetcherHandler({ name: 'test', sources: { s: source } });
  poll(store.queue, [(event) => handler(event, lambdaContext())]);
  const { url } = await serve(async (request, response) => {
    const identity = '<GetCallerIdentityResult><Account>111122223333</Account></GetCallerIdentityResult>';
    response.end(
      (await text(request)).includes('GetCallerIdentity')
        ? `<GetCallerIdentityResponse>${identity}</GetCallerIdentityResponse>`
        : JSON.stringify({ Parameter: { Value: JSON.stringify(store.location) } }),
    );
  });
  Object.assign(project.env, { AWS_ENDPOINT_URL_STS: url, AWS_ENDPOINT_URL_SSM: url });
  return store;
}

test.for([
  { name: 'a laptop', flags: [] },
  { name: 'the AWS emulators', flags: ['--aws'] },
])('preview, replay, compact, erase and verify on $name', async ({ flags }) => {
  const pages = Object.fromEntries(['a', 'b', 'c'].map((name) => [name, `<h1>${name}</h1><p>about-${name}</p>`]));
  const site = await titledSite(pages, { archive: true, key: 'title', shards: { rows: 2 } });
  const project = createProject({ sources: { s: site.source } });
  const store = flags.length > 0 ? await onAws(project, site.source) : embeddedStore(`${project.dir}/.weir`);
  const json = (...args: string[]) => project.json(...args, ...flags);
  await json('run');

  project.configure({
    sources: { s: { ...site.source, extract: [{ match: '/t/*', fields: { title: 'h1', text: 'p' } }] } },
  });
  expect(await json('preview', 's', '--sample', '1')).toMatchObject([
    { differences: [{ fields: [{ field: 'text' }] }] },
  ]);
  await site.close();
  expect(await json('replay', 's')).toMatchObject([{ status: 'complete', responses: 4, updates: 3 }]);
  expect(await json('compact', 's')).toMatchObject([{ merged: 4, into: 1 }]);
  expect(await json('erase', 's', 'b', 'typo')).toMatchObject([
    { key: 'b', rows: 2 },
    { key: 'typo', rows: 0 },
  ]);
  expect(new Set((await textIn(store, 'data', 'archive')).match(/about-\w/g))).toEqual(new Set(['about-a', 'about-c']));
  expect(await json('verify')).toMatchObject([{ ok: true, shards: 1, rows: 4, keys: 2 }]);

  const [{ path }] = await json('shards');
  await store.blobs.remove([path]);
  const { stdout } = await project.exits(1, 'verify', '--json', ...flags);
  expect(jsonLines(stdout)).toMatchObject([
    { fault: 'shard', path },
    { ok: false, faults: 1 },
  ]);
});

test('replay says how to fill an empty archive, and exits 3 over a hole', async () => {
  const site = await titledSite(1);
  const project = createProject({ sources: { s: site.source } });
  await project.ok('run');
  expect((await project.exits(1, 'replay', 's')).stderr).toContain(
    'Set `archive: true`, and fill it with `weir run s --full`',
  );
  project.configure({ sources: { s: { ...site.source, archive: true, follow: false } } });
  await project.ok('run');
  expect((await project.exits(3, 'replay', 's')).stderr).toContain(
    `its newest response is not in the archive:\n    ${site.url}/t/0\n`,
  );
});
