// The commands against emulators with no function behind them. The stack suite has the functions.
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { checksumOf } from '../../shared/output/shard-file.js';
import { NO_TOTALS } from '../../shared/output/shard-index.js';
import { swapRow } from '../../shared/store/change-row.js';
import { commitKey } from '../../shared/store/layout.js';
import { SITE } from '../support/config.js';
import { useEmulators } from '../support/emulators.js';
import { serve } from '../support/origin.js';
import { createProject } from '../support/project.js';
import { awsStore, createAwsResources, embeddedStore } from '../support/stores.js';
import { SOON, titledSite } from '../support/titled-site.js';
import { startUi } from '../support/ui.js';

useEmulators();

const IDENTITY =
  '<GetCallerIdentityResponse><GetCallerIdentityResult><Account>111111111111</Account>' +
  '</GetCallerIdentityResult></GetCallerIdentityResponse>';

/** Answers for STS, SSM and Secrets Manager, and gives the variables that lead there. */
async function account(values: Record<string, string>) {
  const { url } = await serve(async (request, response) => {
    const body = await text(request);
    if (!body.startsWith('{')) return response.end(IDENTITY);
    const { Name, SecretId } = JSON.parse(body);
    return response.end(JSON.stringify({ Parameter: { Value: values[Name] }, SecretString: values[SecretId] }));
  });
  return { AWS_ENDPOINT_URL_STS: url, AWS_ENDPOINT_URL_SSM: url, AWS_ENDPOINT_URL_SECRETS_MANAGER: url };
}

test('a run on a laptop reads secrets from AWS', async () => {
  const site = await titledSite(1, { headers: { 'x-key': '${ssm:/a} ${secret:b}' } });
  await createProject({ sources: { s: site.source } }, await account({ '/a': 'first', b: 'second' })).ok('run');
  expect(site.hits[0].headers['x-key']).toBe('first second');
});

test('run --aws needs no secret, and a signal leaves its run going', async () => {
  const env = await account({ '/weir/weir-test-prod/location': JSON.stringify(await createAwsResources()) });
  const project = createProject({ sources: { s: { ...SITE, headers: { 'x-key': '${env:WEIR_TEST_UNSET}' } } } }, env);
  const running = project.start('--aws', 'run', '--id', 'nightly');
  await expect.poll(() => running.output.stderr, SOON).toContain('started run nightly');
  running.child.kill('SIGINT');
  const { code, stderr } = await running.done;
  expect([code, stderr]).toEqual([130, expect.stringContaining('goes on; follow it with `weir wait nightly s --aws`')]);
  expect(await project.json('runs', '--aws')).toMatchObject([{ id: 'nightly', status: 'open' }]);
});

test('ui --aws shows what the table and the bucket hold', async () => {
  const store = await awsStore();
  const [path, content] = [
    'data/s/one.jsonl',
    Buffer.from('{"title":"a","_weir":{"key":"k","op":"insert","seq":1}}\n'),
  ];
  const shard = { path, rows: 1, bytes: content.length, checksum: checksumOf(content), firstSeq: 1, lastSeq: 1 };
  await store.blobs.put(path, content);
  // As a compaction leaves them: the one shard lies behind many commits that have none.
  for (let number = 1; number <= 15; number++) {
    const commit = { number, run: 'r', at: 0, shards: number === 1 ? [shard] : [], totals: { ...NO_TOTALS, rows: 1 } };
    await swapRow(store, commitKey('s', number), undefined, commit);
  }
  const env = await account({ '/weir/weir-test-prod/location': JSON.stringify(store.location) });
  const { call } = await startUi(createProject({ sources: { s: SITE } }, env), '--aws');
  expect(await call('overview')).toMatchObject({ place: 'AWS, stage prod', sources: [{ source: 's', rows: 1 }] });
  expect(await call('detail', { source: 's', runs: 1 })).toMatchObject({ shards: [{ path }] });
  expect((await call('rows', { source: 's', limit: 5 })).lines).toEqual([String(content).trim()]);
  await call('start', { source: 's', full: true });
  expect((await call('overview')).sources).toMatchObject([{ activity: 'starting', run: { kind: 'full' } }]);
});

test("recover --aws takes up a laptop's output", async () => {
  const [site, store] = [await titledSite(2), await awsStore()];
  const env = await account({ '/weir/weir-test-prod/location': JSON.stringify(store.location) });
  const project = createProject({ sources: { s: site.source } }, env);
  await project.ok('run');
  const { blobs } = embeddedStore(join(project.dir, '.weir'));
  for (const folder of ['data/', 'commits/'])
    for await (const { path } of blobs.list(folder)) await store.blobs.put(path, (await blobs.get(path)) as Buffer);
  const { code, stderr } = await project.start('--aws', 'run').done;
  expect([code, stderr]).toEqual([1, expect.stringContaining('`weir recover s`')]);
  expect(await project.json('recover', '--aws')).toMatchObject([{ source: 's', recovered: true, rows: 2, keys: 2 }]);
  await project.ok('verify', '--aws');
});
