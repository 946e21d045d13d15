// The commands against emulators with no function behind them. The stack suite has the functions.
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { SITE } from '../support/config.js';
import { useEmulators } from '../support/emulators.js';
import { serve } from '../support/origin.js';
import { createProject } from '../support/project.js';
import { createAwsResources } from '../support/stores.js';
import { SOON, titledSite } from '../support/titled-site.js';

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
