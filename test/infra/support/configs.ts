import { SITE } from './scratch.js';

export const ENV = { account: '111122223333', region: 'eu-west-1' };
export const KEY = 'arn:aws:kms:eu-west-1:111122223333:key/1234abcd-12ab-34cd-56ef-1234567890ab';
export const SOURCES = {
  nightly: { ...SITE, schedule: '0 2 1 * 0', timeZone: 'Europe/Paris', headers: { cookie: '${ssm:/shop/cookie}' } },
  often: { ...SITE, schedule: 'every 90m', auth: { type: 'bearer', token: '${secret:shop/token}' } },
  manual: SITE,
};
export const EVERY_KEY = {
  ...ENV,
  stage: 'dev',
  bucket: 'our-lake',
  prefix: 'raw/weir',
  kmsKey: KEY,
  bucketKmsKey: `${KEY}-lake`,
  tags: { team: 'data', 'cost centre': 42 },
  logRetention: '8d',
  vpc: { subnets: ['subnet-0a1b2c3d'], securityGroups: ['sg-0a1b2c3d'] },
  grants: [{ actions: 'execute-api:Invoke', resources: 'arn:aws:execute-api:eu-west-1:111122223333:a1/prod/GET/*' }],
  permissionsBoundary: 'team-boundary',
  maxConcurrency: 200,
  memory: 1024,
  logLevel: 'warn',
  alarmTopic: 'arn:aws:sns:eu-west-1:111122223333:alarms',
};
