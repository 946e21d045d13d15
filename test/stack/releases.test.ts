// The ways to deploy. The canary's tests share a stack, and each goes on from where the last one left it.
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { SendMessageCommand, SQSClient } from '@aws-sdk/client-sqs';
import { PutParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { runNode, runWeir } from '../infra/support/weir-command.js';
import { html, links, type Origin, routes, serve } from '../support/origin.js';
import { deniedToCommands } from './support/command-policies.js';
import { createDeployment, type Deployment } from './support/deployment.js';
import { emulatorForFile } from './support/emulator.js';
import { liveAlias, logLines, statementsOf, templateOf } from './support/functions.js';
import { denied } from './support/policy-check.js';

const suite = emulatorForFile();
let stack: Deployment;
let origin: Origin;

const PAGES = Array.from({ length: 8 }, (_, n) => `/p/${n}`);

/** The field's name, and the secrets that it sends, tell which code fetched a page. */
function sourcesOf(field: string, more: object = {}) {
  const headers = { 'x-api-key': '${env:KEY}', cookie: `\${env:ONLY_${field.toUpperCase()}}` };
  const extract = [{ match: '/p/*', fields: { [field]: 'h1' } }];
  return { shop: { type: 'site', start: [origin.url], rate: 'unlimited', headers, extract, ...more } };
}

const secretsOf = (field: string) => ({ KEY: `key-of-${field}`, [`ONLY_${field.toUpperCase()}`]: `only=${field}` });

async function deploy(field: string, ...flags: string[]) {
  await stack.configure(sourcesOf(field));
  const result = await stack.weir(['deploy', '--json', ...flags], secretsOf(field));
  expect(result.code, result.stderr).toBe(0);
  return { ...JSON.parse(result.stdout), notes: result.stderr };
}

/** Runs the source, and gives each set of secrets that the site saw. */
async function senders() {
  const before = origin.hits.length;
  expect(await stack.json(['run', 'shop', '--aws'])).toMatchObject([{ status: 'complete', failures: 0 }]);
  return [...new Set(origin.hits.slice(before).map(({ headers }) => `${headers['x-api-key']} ${headers.cookie}`))];
}

const sentBy = (field: string) => `key-of-${field} only=${field}`;

/** The copied values, whatever the folder of their deploy. */
const copiedValues = async () => Object.values(await stack.envCopies()).sort();
const valuesOf = (...fields: string[]) => fields.flatMap((field) => Object.values(secretsOf(field))).sort();

/** Those of the copies, such as `env/<token>/KEY`, that the fetcher may not read. */
async function unreadable(copies: string[]) {
  const { stack: name, region, account } = stack.deployed;
  const statements = await statementsOf((await liveAlias(name)).role);
  const arn = (copy: string) => `arn:aws:ssm:${region}:${account}:parameter/weir/${name}/${copy}`;
  const refused = await denied(
    copies.map((copy) => ['ssm:GetParameter', arn(copy)]),
    statements,
  );
  return copies.filter((copy) => refused.some(([, resource]) => resource === arn(copy)));
}

beforeAll(async () => {
  const pages = Object.fromEntries(PAGES.map((path) => [path, html(`<h1>${path}</h1>`)]));
  origin = await serve(routes({ '/': links(PAGES), ...pages }), { keepOpen: true });
  stack = await createDeployment(suite.scratch, suite.emulator, sourcesOf('old'), secretsOf('old'));
  await stack.deploy();
});

afterAll(() => origin?.close());

describe('a canary', () => {
  let stable: Awaited<ReturnType<typeof liveAlias>>;
  let stableResources: object;

  test('is refused, with nothing changed, if the two would disagree; and there is none to end', async () => {
    stable = await liveAlias(stack.deployed.stack);
    stableResources = (await templateOf(stack.deployed.stack)).Resources;
    await stack.configure(sourcesOf('new', { key: 'new' }));
    expect(await stack.weir(['deploy', '--canary', '50%'], secretsOf('new'))).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('sources.shop.key has changed'),
    });
    expect(await copiedValues()).toEqual(valuesOf('old'));
    expect(await stack.weir(['deploy', '--promote'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('has no canary'),
    });
  });

  test('shares the work with the stable code, each with its own secrets and its version in the log', async () => {
    const { canary } = await deploy('new', '--canary', '50%');
    expect(canary).toMatchObject({ percent: 50, stableVersion: stable.version });
    expect(await liveAlias(stack.deployed.stack)).toEqual({ ...stable, weights: { [canary.version]: 0.5 } });
    expect(await copiedValues()).toEqual(valuesOf('old', 'new'));
    expect(await unreadable(Object.keys(await stack.envCopies()))).toEqual([]);

    // A message goes to either at random, so the chance that one of them fetches nothing in 25 runs is 2^-24 at most.
    const seen = new Set<string>();
    for (let runs = 0; runs < 25 && seen.size < 2; runs++) for (const sender of await senders()) seen.add(sender);
    expect([...seen].sort()).toEqual([sentBy('new'), sentBy('old')]);
    expect(await stack.json(['verify', 'shop', '--aws'])).toMatchObject([{ ok: true, keys: PAGES.length }]);

    // Each version logs a warning for a message that it does not know.
    const versions = async () => {
      const junk = new SendMessageCommand({ QueueUrl: stack.deployed.queueUrl, MessageBody: 'junk' });
      await new SQSClient().send(junk);
      const logged = (await logLines(stack.deployed.stack)).join('\n').matchAll(/"version":"(\d+)"/g);
      return new Set([...logged].map(([, version]) => version));
    };
    await expect.poll(versions, { timeout: 180_000, interval: 200 }).toEqual(new Set([stable.version, canary.version]));
    expect((await logLines(stack.deployed.stack)).join('\n')).not.toContain('starts over');
  });

  test('is rolled back to just the stable stack, with no config at all', async () => {
    await rm(join(stack.folder, 'weir.config.ts'));
    expect((await stack.weir(['deploy', '--rollback'])).stderr).toContain('add --stack');
    const ended = await stack.json(['deploy', '--rollback', '--stack', stack.deployed.stack]);
    expect(ended).toMatchObject([{ ended: 'rolledBack' }]);
    expect((await templateOf(stack.deployed.stack)).Resources).toEqual(stableResources);
    expect(await liveAlias(stack.deployed.stack)).toEqual(stable);
    expect(await copiedValues()).toEqual(valuesOf('old'));
    await stack.configure(sourcesOf('new'));
    expect(await senders()).toEqual([sentBy('old')]);
  });

  test('gives way to a second, which is promoted as it was deployed, whatever the config has become', async () => {
    await deploy('new', '--canary', '10%');
    const { canary, notes } = await deploy('newer', '--canary', '1%');
    expect(notes).toContain('replaces the canary that has 10%');
    expect(await liveAlias(stack.deployed.stack)).toEqual({ ...stable, weights: { [canary.version]: 0.01 } });

    await stack.configure({ shop: { type: 'half-written' } });
    expect(await stack.json(['deploy', '--promote'])).toMatchObject([{ ended: 'promoted' }]);
    expect(await liveAlias(stack.deployed.stack)).toEqual({ ...stable, version: canary.version });
    expect(await copiedValues()).toEqual(valuesOf('newer'));
    expect(await unreadable(['other', ...Object.keys(await stack.envCopies())])).toEqual(['other']);
    await stack.configure(sourcesOf('old'));
    expect(await senders()).toEqual([sentBy('newer')]);
    const latest = await stack.json(['cat', 'shop', '--latest', '--aws']);
    expect(latest.map((row) => row.newer).sort()).toEqual(PAGES);
  });

  test('is ended by a plain deploy, here of the first code again', async () => {
    await deploy('new', '--canary', '99%');
    expect(await copiedValues()).toEqual(valuesOf('new', 'newer'));
    expect((await deploy('old')).notes).toContain('replaces the canary that has 99%');
    expect((await liveAlias(stack.deployed.stack)).weights).toEqual({});
    expect(await copiedValues()).toEqual(valuesOf('old'));
    expect(await senders()).toEqual([sentBy('old')]);
  });
});

test('every call of those commands is allowed by the policies in the manual', async () => {
  expect(await deniedToCommands(stack)).toEqual([]);
});

test("--aws finds the construct in someone's own stack, and says so when its fetcher cannot start", async () => {
  const site = await serve(routes({ '/': '<title>theirs</title>' }));
  const name = `own-${Date.now().toString(36)}`;
  const folder = join(suite.scratch, name);
  await mkdir(folder);
  const sources = { home: { type: 'site', start: [site.url], headers: { cookie: `\${ssm:/${name}}` } } };
  await writeFile(join(folder, 'weir.config.json'), JSON.stringify({ name, sources }));
  const app = join(import.meta.dirname, 'support/own-app.mjs');
  const deployed = await runNode([app, `Platform-${name}`], folder, stack.environment);
  expect(deployed.code, deployed.stderr).toBe(0);

  let notes = '';
  const running = runWeir(['run', '--aws'], folder, stack.environment, (text) => {
    notes += text;
  });
  const refusal = { code: 1, stderr: expect.stringContaining('Remove the Weir construct') };
  expect(await stack.weir(['destroy', '--yes', '--config', folder])).toMatchObject(refusal);
  await expect.poll(() => notes, { timeout: 180_000 }).toMatch(/home: nothing has picked up run .*FetcherLogs/);
  expect((await logLines(`Platform-${name}`)).join('\n')).toContain('is not in Parameter Store');

  await new SSMClient().send(new PutParameterCommand({ Name: `/${name}`, Value: 'id=late', Type: 'SecureString' }));
  expect(await running).toMatchObject({ code: 0 });
  expect(await stack.json(['cat', 'home', '--aws', '--config', folder])).toMatchObject([{ title: 'theirs' }]);
});
