// The steps of `weir deploy` that come before and after CloudFormation's, against stand-ins on loopback.
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { withAdvice } from '../../infra/deploy/advice.js';
import { copyEnvValues, newEnvFolder, removeEnvValues } from '../../infra/deploy/env-parameters.js';
import { refuseMissingBootstrap, refuseUnusableBucket } from '../../infra/deploy/preflight.js';
import { awsOptions } from '../../shared/config/aws.js';
import { systemClock } from '../../shared/store/ports/clock.js';
import { type Handler, serve } from '../support/origin.js';

const KEY = 'arn:aws:kms:eu-west-1:111122223333:key/1234';
const deployment = (aws: object) => ({ name: 'shop', aws: awsOptions.parse(aws) });

async function accountAt(handle: Handler) {
  const { url } = await serve(handle);
  for (const service of ['', '_S3', '_SSM']) vi.stubEnv(`AWS_ENDPOINT_URL${service}`, url);
  onTestFinished(() => void vi.unstubAllEnvs());
  const credentials = async () => ({ accessKeyId: 'test', secretAccessKey: 'test' });
  return { id: '111122223333', region: 'eu-west-1', credentials };
}

/** Parameter Store. Sleeps only move `now`, and `writes` has the time of each write. */
async function parameterStore(values: Map<string, string>) {
  let now = 0;
  const sleep = vi.spyOn(systemClock, 'sleep').mockImplementation(async (ms) => {
    now += ms;
  });
  onTestFinished(() => sleep.mockRestore());
  const writes: number[] = [];
  const tagged: string[] = [];
  const account = await accountAt(async (request, response) => {
    const { Name, Value, Path, ResourceId, Tags } = (await json(request)) as Record<string, string>;
    const operation = String(request.headers['x-amz-target']).replace('AmazonSSM.', '');
    if (operation === 'PutParameter') values.set(Name, Value);
    if (operation === 'DeleteParameter') values.delete(Name);
    if (/^(Put|Delete)/.test(operation)) writes.push(now);
    if (Tags) tagged.push(ResourceId);
    const Parameters = [...values.keys()].filter((name) => name.startsWith(`${Path}/`)).map((Name) => ({ Name }));
    response.end(JSON.stringify({ Parameters, Parameter: values.has(Name) ? { Value: values.get(Name) } : undefined }));
  });
  return { account, writes, tagged };
}

test('a deploy leaves the live secrets as they are until it removes them, and writes three a second', async () => {
  const live = ['/weir/s/env/A', '/weir/s/env-2/A', `${newEnvFolder('s')}/A`].map((name) => [name, 'old'] as const);
  const values = new Map<string, string>(live);
  const { account, writes, tagged } = await parameterStore(values);
  const env = { path: newEnvFolder('s'), names: ['A', 'B', 'C', 'D'] };
  const copies = env.names.map((name) => [`${env.path}/${name}`, 'new']);
  expect(env.path).toMatch(/^\/weir\/s\/env\/[\w-]+$/);

  await copyEnvValues(account, env.path, { tags: { team: 'data' } }, new Map(env.names.map((name) => [name, 'new'])));
  expect([...values]).toEqual([...live, ...copies]);
  expect(tagged).toEqual(copies.map(([name]) => name));
  await removeEnvValues(account, 's', [{ env, terms: { aws: {}, sources: {} } }]);
  expect([...values]).toEqual(copies);
  expect(Math.min(...writes.slice(3).map((at, index) => at - writes[index]))).toBeGreaterThan(1_000);
});

test('a qualifier must have been bootstrapped', async () => {
  const { account } = await parameterStore(new Map([['/cdk-bootstrap/ours/version', '30']]));
  await refuseMissingBootstrap(account, deployment({ qualifier: 'ours' }));
  await expect(refuseMissingBootstrap(account, deployment({ qualifier: 'typo' }))).rejects.toThrow('--qualifier typo');
});

test.each([
  [KEY, {}, true],
  [KEY, { bucketKmsKey: `${KEY}5` }, true],
  ['alias/lake', {}, true],
  [KEY, { bucketKmsKey: KEY }, false],
  ['1234', { kmsKey: KEY }, false],
  ['alias/lake', { bucketKmsKey: KEY }, false],
  ['arn:aws:kms:eu-west-1:111122223333:alias/aws/s3', {}, false],
  ['not ours to read', {}, false],
])('a bucket whose key is %s, with %j, is refused: %s', async (key, aws, isRefused) => {
  const rule = `<ApplyServerSideEncryptionByDefault><KMSMasterKeyID>${key}</KMSMasterKeyID></ApplyServerSideEncryptionByDefault>`;
  const account = await accountAt((_request, response) =>
    key === 'not ours to read'
      ? response.writeHead(403).end()
      : response.end(`<ServerSideEncryptionConfiguration><Rule>${rule}</Rule></ServerSideEncryptionConfiguration>`),
  );
  const checking = refuseUnusableBucket(account, deployment({ bucket: 'lake', ...aws }));
  if (isRefused) await expect(checking).rejects.toThrow(`the KMS key ${key}, and would refuse every write. Set aws.`);
  else await expect(checking).resolves.toBeUndefined();
});

test("Lake Formation's refusal names aws.glue, whether it is in the error or in an earlier note", () => {
  const reason = 'Insufficient Lake Formation permission(s): Required Create Database on Catalog';
  const failed = new Error('ROLLBACK_COMPLETE');
  expect(String(withAdvice(new Error(reason), []))).toContain('set aws.glue to false');
  expect(String(withAdvice(failed, [`CREATE_FAILED | ${reason}`]))).toMatch(/ROLLBACK_COMPLETE\n.*aws.glue/);
  expect(withAdvice(failed, ['CREATE_FAILED'])).toBe(failed);
});

test.each([
  [{ bucketKmsKey: KEY }, 'needs aws.bucket'],
  [{ tags: { 'AWS:team': 'a' } }, 'do not start with aws:'],
  [{ tags: { team: 'a,b' } }, 'up to 256 letters'],
  [{ qualifier: 'much-too-long' }, 'up to 10 letters'],
  [{ logRetention: '4000d' }, 'at most 3653d'],
])('%j is refused', (aws, message) => {
  expect(awsOptions.safeParse(aws).error?.message).toContain(message);
});
