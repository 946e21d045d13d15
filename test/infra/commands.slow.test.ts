// What the commands say when they cannot go on. The stack suite covers what they do when they can.
import { expect, test } from 'vitest';
import { account } from './support/account.js';
import { SITE, scratch } from './support/scratch.js';
import { runWeir, toolEnvironment } from './support/weir-command.js';

const NO_KEYS = { AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined };
const TOKEN = { ...SITE, auth: { type: 'bearer', token: '${env:TOKEN}' } };
const DEPLOYED = { '/weir/weir-shop-prod/location': JSON.stringify({ bucket: 'lake', prefix: 'old/' }) };

test.for([
  { args: 'runs --aws', env: NO_KEYS, code: 1, says: 'No AWS credentials were found' },
  { args: 'runs --aws', env: { AWS_REGION: undefined }, code: 2, says: 'No AWS region is set. Set aws.region' },
  {
    args: 'runs --aws',
    aws: { region: 'eu-west-1' },
    code: 1,
    says: 'not deployed in account 111122223333, region eu-west-1',
  },
  { args: 'destroy --yes', aws: { account: '999999999999' }, code: 2, says: 'these credentials are for 111122223333' },
  { args: 'destroy', code: 2, says: '--yes' },
  { args: 'deploy --canary 0.1', code: 2, says: 'a whole percentage from 1% to 99%' },
  { args: 'deploy --canary 100%', code: 2, says: 'a whole percentage from 1% to 99%' },
  { args: 'deploy --promote --rollback', code: 2, says: 'cannot be used with' },
  { args: 'deploy --stack weir-shop-dev', code: 2, says: '--stack goes with --promote or --rollback' },
  { args: 'deploy --canary 10%', code: 1, says: 'There is no stack weir-shop-prod' },
  { args: 'deploy --rollback --stack busy', code: 1, says: 'busy is being changed (UPDATE_IN_PROGRESS)' },
  { args: 'deploy --yes', source: TOKEN, code: 2, says: '${env:TOKEN} is not set' },
  { args: 'deploy --yes', source: TOKEN, env: { TOKEN: 'x'.repeat(9000) }, code: 2, says: 'over the 8192 bytes' },
  {
    args: 'deploy --yes',
    source: { ...SITE, headers: { cookie: 'id=1' } },
    code: 2,
    says: 'a credential is written out',
  },
  { args: 'deploy --yes', aws: { bucket: 'lake' }, code: 2, says: 'aws.bucket: lake was not found' },
  {
    args: 'deploy --yes',
    aws: { bucket: 'lake' },
    parameters: DEPLOYED,
    code: 2,
    says: 'from s3://lake/old/ to s3://lake/,',
  },
])(
  'weir $args changes nothing and says $says',
  async ({ args, env, aws, source = SITE, parameters = {}, code, says }) => {
    const { url, changes } = await account(parameters);
    const folder = scratch({ 'weir.config.json': { name: 'shop', aws, sources: { a: source } } });
    const result = await runWeir(args.split(' '), folder, { ...toolEnvironment(url, folder), ...env });
    expect(result).toEqual({ code, stdout: '', stderr: expect.stringContaining(says) });
    expect(result.stderr).not.toMatch(/^\s+at /m);
    expect(changes).toEqual([]);
  },
);
