import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { App, type Stack } from 'aws-cdk-lib';
import { beforeAll, describe, expect, test } from 'vitest';
import { buildProject } from '../../infra/bundle/project.js';
import { addCanaryStack, addStack, addStackOf } from '../../infra/constructs/stack.js';
import { canaryOf, canaryResources, type Resources, releaseOf, versionId } from '../../infra/deploy/canary/template.js';
import { refuseOtherTerms, termsOf } from '../../infra/deploy/canary/terms.js';
import { resolveConfig } from '../../shared/config/config.js';
import { loadSource } from '../../shared/engine/context/source-runtime.js';
import { AWS_TUNING, LOCAL_TUNING, type Tuning } from '../../shared/engine/context/tuning.js';
import { scopeDigestOf } from '../../shared/engine/runs/plan-run.js';
import { SITE, scratch } from './support/scratch.js';

const ENV = { account: '111122223333', region: 'eu-west-1' };
const file = 'weir.config.json';

async function terms(config: object, secret = 'http://127.0.0.1:9/') {
  const raw = { name: 'shop', ...config };
  return termsOf({ file, raw }, await resolveConfig(raw, { file, lookup: async () => secret }));
}

function synth(build: (app: App) => Stack) {
  // With this flag, what CloudFormation would reject fails the synth.
  const context = { '@aws-cdk/core:validateAgainstDefaultRules': true };
  const app = new App({ outdir: scratch(), context, analyticsReporting: false });
  const { artifactId } = build(app);
  const { template, tags } = app.synth().getStackArtifact(artifactId);
  const uploads = readFileSync(join(app.outdir, `${artifactId}.assets.json`), 'utf8');
  return { template, tags, resources: template.Resources as Resources, uploads };
}

async function release(config: object, path: string) {
  const project = await buildProject({ file, raw: { name: 'shop', ...config } }, scratch());
  const { qualifier, tags } = project.outline.aws;
  const env = { path, names: ['KEY'] };
  const prepared = { project, release: { terms: await terms(config), env, stack: { qualifier, tags } } };
  return { prepared, ...synth((app) => addStack(app, prepared, ENV)) };
}

const only = (resources: Resources, type: string) =>
  Object.entries(resources).filter(([id, { Type }]) => id.includes('Fetcher') && Type === `AWS::${type}`);

describe('with many secrets', () => {
  const aws = { qualifier: 'ours', tags: { team: 'data' } };
  const refs = (kind: string, count: number) => Array.from({ length: count }, (_, n) => `\${${kind}team_secret_${n}_}`);
  function configOf(secrets: string[]) {
    const headers = Object.fromEntries(secrets.map((ref, n) => [`x-${n}`, ref]));
    return { aws, sources: { a: { ...SITE, headers } } };
  }

  /** As IAM counts it, with a long ARN in place of each reference to a resource. */
  function sizeOf([, { Properties }]: ReturnType<typeof only>[number]) {
    const resolve = (_key: string, value) =>
      value?.['Fn::Join']?.[1].map((part) => resolve('', part)).join('') ??
      (value?.Ref === 'AWS::Partition' ? 'aws-us-gov' : value?.Ref || value?.['Fn::GetAtt'] ? 'x'.repeat(150) : value);
    return JSON.stringify(Properties?.PolicyDocument, resolve).length;
  }

  test("a canary's role may read all of both configs, within IAM's limits, and the stack keeps its settings", async () => {
    const old = [...refs('ssm:/old/', 100), ...refs('secret:kept/', 80)];
    const next = [...refs('ssm:/new/', 180), ...refs('env:', 200)];
    const [stable, candidate] = [await release(configOf(old), '/1'), await release(configOf(next), '/2')];
    const canary = { percent: 10, stable: stable.resources, candidate: candidate.resources };
    const joint = synth((app) => addCanaryStack(app, candidate.prepared, canary, ENV));

    const managed = only(joint.resources, 'IAM::ManagedPolicy');
    expect(managed).toHaveLength(6);
    expect(Math.max(...managed.map(sizeOf))).toBeLessThanOrEqual(6144);
    const [[roleId]] = only(joint.resources, 'IAM::Role');
    for (const [, { Properties }] of managed) expect(Properties?.Roles).toEqual([{ Ref: roleId }]);
    expect(new Set(JSON.stringify(managed).match(/(old|kept|new)\/team_secret_\d+_/g)).size).toBe(old.length + 180);
    const [inline] = only(joint.resources, 'IAM::Policy');
    expect(JSON.stringify(inline)).toContain('weir-shop-prod/env*');
    expect(sizeOf(inline)).toBeLessThan(10_240 - 2 * 2_000);

    const restored = synth((app) => addStackOf(app, 'weir-shop-prod', candidate.resources, ENV));
    for (const { template, tags, uploads } of [stable, joint, restored]) {
      expect(tags).toEqual(aws.tags);
      expect(template.Parameters.BootstrapVersion.Default).toBe('/cdk-bootstrap/ours/version');
      expect(uploads).toContain('cdk-ours-assets');
    }
  });

  test('more than a role can list are refused', async () => {
    await expect(release(configOf(refs('ssm:/', 300)), '/1')).rejects.toThrow(/\d+ of 300 fit. Write some as/);
  });
});

describe("a canary's template", () => {
  let [stable, candidate] = [] as Awaited<ReturnType<typeof release>>[];
  let joint: ReturnType<typeof synth>;

  beforeAll(async () => {
    const source = (cookie: string) => ({ ...SITE, schedule: '0 2 * * *', headers: { key: '${env:KEY}', cookie } });
    stable = await release({ sources: { a: source('${ssm:/old}') } }, '/weir/x/env/1');
    const aws = { memory: 1024, maxConcurrency: 50, glue: false };
    candidate = await release({ aws, sources: { a: source('${secret:new}') } }, '/weir/x/env/2');
    const canary = { percent: 10, stable: stable.resources, candidate: candidate.resources };
    joint = synth((app) => addCanaryStack(app, candidate.prepared, canary, ENV));
  });

  test("gives the new version its share of the stable version's alias", () => {
    const [old, next] = [versionId(stable.resources), versionId(candidate.resources)];
    expect(only(joint.resources, 'Lambda::Version').map(([id]) => id)).toEqual([old, next]);
    expect(only(joint.resources, 'Lambda::Function')).toEqual(only(candidate.resources, 'Lambda::Function'));
    expect(only(joint.resources, 'Lambda::Alias')[0][1].Properties).toMatchObject({
      FunctionVersion: { 'Fn::GetAtt': [old, 'Version'] },
      RoutingConfig: {
        AdditionalVersionWeights: [{ FunctionVersion: { 'Fn::GetAtt': [next, 'Version'] }, FunctionWeight: 0.1 }],
      },
    });
  });

  test('leaves all else as it was, so the two share one mapping of 8 and reserve nothing', () => {
    const changed = Object.entries(stable.resources).filter(
      ([id, resource]) => JSON.stringify(joint.resources[id]?.Properties) !== JSON.stringify(resource.Properties),
    );
    expect(changed.map(([, { Type }]) => Type).sort()).toEqual([
      'AWS::IAM::Policy',
      'AWS::Lambda::Alias',
      'AWS::Lambda::Function',
    ]);
    const mappings = only(joint.resources, 'Lambda::EventSourceMapping').map(([, { Properties }]) => Properties);
    expect(mappings).toMatchObject([{ ScalingConfig: { MaximumConcurrency: 8 } }]);
    expect(JSON.stringify(mappings[0]?.FunctionName)).toContain(':live');
    expect(JSON.stringify(joint.template)).not.toMatch(/ReservedConcurrent|ProvisionedConcurrency/);
  });

  test('lets the one role read the secrets of both', () => {
    const policy = JSON.stringify(only(joint.resources, 'IAM::Policy'));
    for (const name of ['parameter/old', 'secret:new-', 'weir-shop-prod/env*']) expect(policy).toContain(name);
    expect(policy.match(/sqs:ReceiveMessage/g)).toHaveLength(1);
  });

  test('holds both ways out, each exactly the template of a plain deploy', () => {
    const canary = canaryOf(joint.resources);
    const restored = (resources: Resources = {}) => synth((app) => addStackOf(app, 'weir-shop-prod', resources, ENV));
    expect(restored(canary?.stable).template).toEqual(stable.template);
    expect(restored(canary?.candidate).template).toEqual(candidate.template);
    expect(canaryOf(stable.resources)).toBeUndefined();
    expect(releaseOf(candidate.resources)).toEqual(candidate.prepared.release);
  });

  test('uploads all the code that a promotion will need', () => {
    const keys = JSON.stringify(candidate.resources).match(/\w{64}\.zip/g) ?? [];
    expect(keys).toHaveLength(2);
    for (const key of keys) expect(joint.uploads).toContain(key);
  });

  test('is refused if nothing differs, or if the new fetcher needs what the stack lacks', () => {
    const same = { percent: 10, stable: stable.resources, candidate: stable.resources };
    expect(() => canaryResources(same)).toThrow('nothing to try');
    const older = Object.fromEntries(Object.entries(stable.resources).filter(([id]) => !id.includes('DeadLetters')));
    expect(() => canaryResources({ percent: 10, stable: older, candidate: candidate.resources })).toThrow(
      /needs WeirQueuesDeadLetters\w+, which the stack lacks/,
    );
  });
});

describe("a canary's config", () => {
  const API = { type: 'api', request: { url: 'http://127.0.0.1:9/' }, ignore: ['x', 'y'] };
  const sources = { a: SITE, b: API };
  const compare = async (config: object) =>
    refuseOtherTerms(await terms({ sources }), await terms({ sources, ...config }));
  const withSite = (keys: object) => ({ sources: { ...sources, a: { ...SITE, ...keys } } });
  const withApi = (keys: object) => ({ sources: { ...sources, b: { ...API, ...keys } } });

  test.for<[string, object]>([
    ['sources.a.key has changed', withSite({ key: 'title' })],
    ['sources.a.key has changed', { defaults: { key: 'id' } }],
    ['sources.b.ignore has changed', withApi({ ignore: 'x' })],
    ['sources.c is new', { sources: { ...sources, c: SITE } }],
    ['sources.b is removed', { sources: { a: SITE } }],
    ['sources.a.type has changed', { sources: { ...sources, a: API } }],
    ['sources.a.follow has changed', withSite({ follow: { ignoreParams: 'ref' } })],
    ['sources.a.deletes has changed', withSite({ deletes: true })],
    ['sources.a.retention has changed', withSite({ retention: { shards: '1d' } })],
    ['sources.b.paginate has changed', withApi({ paginate: { type: 'page' } })],
    ['destinations.d has changed', { destinations: { d: { type: 'postgres', url: 'postgres://db/d' } } }],
    ['aws.events has changed', { aws: { events: false } }],
  ])('is refused when %s', async ([says, config]) => {
    await expect(compare(config)).rejects.toThrow(says);
  });

  test('is refused beside 0.1.0, which could not read the table once the canary had written to it', async () => {
    const { format, ...stable } = await terms({ sources });
    expect(() => refuseOtherTerms(stable, { ...stable, format })).toThrow('different store formats');
  });

  test('is refused when a variable leads to another host, and not when it is another token', async () => {
    const config = { sources: { b: { ...API, request: { url: '${env:URL}' } } } };
    const before = await terms(config, 'http://127.0.0.1:9/?t=1');
    expect(await terms(config, 'http://127.0.0.1:9/?t=2')).toEqual(before);
    const moved = await terms(config, 'http://127.0.0.1:10/?t=1');
    expect(() => refuseOtherTerms(before, moved)).toThrow('sources.b is fetched from another host');
  });

  test("leaves a site's walk going if it reads pages another way, which on a laptop starts the walk over", async () => {
    const walkOf = async (keys: object, tuning: Tuning) => {
      const { sources, redactor } = await resolveConfig(withSite(keys), { file, lookup: async () => undefined });
      return scopeDigestOf(await loadSource(sources.a, redactor, tuning));
    };
    const other = { extract: [{ fields: { title: 'h1' } }], robots: false };
    expect(await walkOf(other, AWS_TUNING)).toBe(await walkOf({}, AWS_TUNING));
    expect(await walkOf(other, LOCAL_TUNING)).not.toBe(await walkOf({}, LOCAL_TUNING));
    expect(await walkOf({ follow: false }, AWS_TUNING)).not.toBe(await walkOf({}, AWS_TUNING));
  });

  test.for([
    withSite({ extract: [{ fields: { title: 'h1' } }], rate: '9/s', headers: { cookie: '${ssm:/c}' } }),
    withApi({ ignore: ['y', 'x'], hooks: { record: (record: object) => record } }),
    { aws: { memory: 1024, logLevel: 'debug' } },
  ])('may differ in how a page is fetched and read (%#)', async (config) => {
    await expect(compare(config)).resolves.toBeUndefined();
  });
});
