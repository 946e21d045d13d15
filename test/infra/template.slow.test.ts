import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Weir } from '@weir-data/weir/cdk';
import { App, type Environment, Stack, Validations } from 'aws-cdk-lib';
import { Match, Template } from 'aws-cdk-lib/assertions';
import { Bucket } from 'aws-cdk-lib/aws-s3';
import { AwsSolutionsChecks } from 'cdk-nag';
import { beforeAll, describe, expect, test } from 'vitest';
import { bucketName } from '../../infra/names.js';
import { CHECKS } from '../../shared/app/status/report.js';
import { ENV, EVERY_KEY, KEY, SOURCES } from './support/configs.js';
import { SITE, scratch } from './support/scratch.js';

function construct(config: object, env: Environment = ENV) {
  const folder = scratch({ 'weir.config.json': { name: 'shop', ...config } });
  // With this flag, what CloudFormation would reject fails the synth.
  const context = { '@aws-cdk/core:validateAgainstDefaultRules': true };
  const stack = new Stack(new App({ outdir: join(folder, 'cdk.out'), context }), 'Mine', { env });
  new Weir(stack, 'Weir', { config: join(folder, 'weir.config.json') });
  return stack;
}

/** Throws if cdk-nag finds anything that is not acknowledged. */
function synth(stack: Stack) {
  const app = App.of(stack) as App;
  Validations.of(app).addPlugins(new AwsSolutionsChecks(app));
  return Template.fromJSON(app.synth().getStackByName(stack.stackName).template);
}

function all(template: Template, type: string, idPart = '') {
  const resources = Object.entries(template.findResources(type)).filter(([id]) => id.includes(idPart));
  expect(resources.length, `${type} ${idPart}`).toBeGreaterThan(0);
  return resources.map(([, resource]) => resource.Properties);
}

const statements = (template: Template, idPart = '') =>
  all(template, 'AWS::IAM::Policy', idPart).flatMap((policy) => policy.PolicyDocument.Statement);

const resourcesOf = (template: Template, action: string) =>
  JSON.stringify(statements(template, 'Fetcher').find(({ Action }) => [Action].flat().includes(action))?.Resource);

let plain: Template;
let custom: Template;

beforeAll(() => {
  plain = synth(construct({ sources: SOURCES }));
  custom = synth(construct({ aws: EVERY_KEY, sources: SOURCES }));
});

test("retention.coldAfter moves a source's shards, archive and files, and nothing else, to a class that a GET reads", () => {
  const sources = { cold: { ...SITE, retention: { coldAfter: '36h' } }, warm: SITE };
  const [bucket] = all(synth(construct({ aws: { prefix: 'raw' }, sources })), 'AWS::S3::Bucket');
  const Transitions = [{ StorageClass: 'GLACIER_IR', TransitionInDays: 2 }];
  expect(bucket.LifecycleConfiguration.Rules.slice(1)).toMatchObject([
    { Prefix: 'raw/data/cold/', Transitions },
    { Prefix: 'raw/archive/cold/', Transitions },
    { Prefix: 'raw/files/cold/', Transitions },
  ]);
});

test('only a source that renders brings the renderer, which stays out of the VPC and has the key only for its messages', () => {
  expect(JSON.stringify(plain.toJSON())).not.toMatch(/Renderer/i);
  const render = { endpoint: 'wss://browser.example/?token=${ssm:/browser/token}' };
  const template = synth(construct({ aws: EVERY_KEY, sources: { ...SOURCES, app: { ...SITE, render } } }));
  const [renderer] = all(template, 'AWS::Lambda::Function', 'Renderer');
  expect(renderer).toMatchObject({ Architectures: ['x86_64'], MemorySize: 2048 });
  expect(renderer.VpcConfig).toBeUndefined();
  expect(Object.keys(renderer.Environment.Variables)).toEqual(['WEIR_RENDERER_BUCKET']);
  const messages = { 'Fn::GetAtt': [expect.stringContaining('RendererMessages'), 'Arn'] };
  expect(statements(template, 'Renderer')).toMatchObject([
    { Action: ['logs:CreateLogStream', 'logs:PutLogEvents'] },
    { Resource: { 'Fn::Join': ['', [messages, '/mail/*']] } },
    { Resource: KEY, Condition: { StringEquals: { 'kms:EncryptionContext:aws:s3:arn': messages } } },
  ]);
  const [bucket] = all(template, 'AWS::S3::Bucket', 'Renderer');
  expect(bucket.LifecycleConfiguration.Rules).toEqual([{ ExpirationInDays: 1, Status: 'Enabled' }]);
});

describe('Lambda', () => {
  test('runs on arm64 and a pinned Node 24', () => {
    for (const each of all(plain, 'AWS::Lambda::Function')) {
      expect(each).toMatchObject({ Runtime: 'nodejs24.x', Architectures: ['arm64'] });
    }
  });

  test('lets the fetcher feed its own queue, for as long as a function may run', () => {
    expect(all(plain, 'AWS::Lambda::Function', 'Fetcher')).toMatchObject([{ RecursiveLoop: 'Allow', Timeout: 900 }]);
  });

  test('gives it one message at once, with no window, and reads its partial responses', () => {
    plain.hasResourceProperties('AWS::Lambda::EventSourceMapping', {
      BatchSize: 1,
      FunctionResponseTypes: ['ReportBatchItemFailures'],
      MaximumBatchingWindowInSeconds: Match.absent(),
      ProvisionedPollerConfig: Match.absent(),
    });
  });

  test('fits an account whose concurrency is 10, and whose functions get 3,008 MB', () => {
    for (const each of all(plain, 'AWS::Lambda::Function')) {
      expect(each.ReservedConcurrentExecutions).toBeUndefined();
      expect(each.MemorySize).toBeLessThanOrEqual(3008);
    }
    expect(all(plain, 'AWS::Lambda::EventSourceMapping')[0].ScalingConfig).toEqual({ MaximumConcurrency: 8 });
  });

  test('keeps the config out of the 4 kB of variables, and the fetcher out of a VPC', () => {
    const [fetcher] = all(plain, 'AWS::Lambda::Function', 'Fetcher');
    const names = [
      'WEIR_BUCKET',
      'WEIR_DEAD_LETTER_URL',
      'WEIR_EVENT_BUS',
      'WEIR_QUEUE_URL',
      'WEIR_STACK',
      'WEIR_TABLE',
    ];
    expect(Object.keys(fetcher.Environment.Variables).sort()).toEqual(names);
    expect(fetcher.VpcConfig).toBeUndefined();
  });

  test('keeps logs for 30 days, as plain lines', () => {
    expect(all(plain, 'AWS::Logs::LogGroup')).toMatchObject([{ RetentionInDays: 30 }, { RetentionInDays: 30 }]);
    for (const each of all(plain, 'AWS::Lambda::Function'))
      expect(Object.keys(each.LoggingConfig)).toEqual(['LogGroup']);
  });
});

describe('SQS', () => {
  test('hides a message for six time-outs, and gives it five receives', () => {
    expect(all(plain, 'AWS::SQS::Queue', 'Work')).toMatchObject([
      { VisibilityTimeout: 6 * 900, RedrivePolicy: { maxReceiveCount: 5 } },
    ]);
  });

  test('keeps a dead letter for longer than it can have waited', () => {
    expect(all(plain, 'AWS::SQS::Queue', 'Work')[0].MessageRetentionPeriod).toBe(4 * 86_400);
    expect(all(plain, 'AWS::SQS::Queue', 'DeadLetters')[0].MessageRetentionPeriod).toBe(14 * 86_400);
  });
});

describe('schedules', () => {
  test('each has its time zone and passes on the scheduled time', () => {
    const time = '<aws.scheduler.scheduled-time>';
    const found = all(plain, 'AWS::Scheduler::Schedule').map((each) => [
      each.ScheduleExpression,
      each.ScheduleExpressionTimezone,
      JSON.parse(each.Target.Input),
      each.FlexibleTimeWindow.Mode,
    ]);
    expect(found.sort()).toEqual([
      ['cron(0 2 1 * ? *)', 'Europe/Paris', { source: 'nightly', time }, 'OFF'],
      ['cron(0 2 ? * 1 *)', 'Europe/Paris', { source: 'nightly', time }, 'OFF'],
      ['cron(0/30 * * * ? *)', 'UTC', { source: 'often', time, everyMs: 5_400_000 }, 'OFF'],
      ['rate(5 minutes)', undefined, { type: 'keep' }, 'OFF'],
    ]);
  });

  test("the keeper's goes to the work queue", () => {
    const [mapping] = all(plain, 'AWS::Lambda::EventSourceMapping');
    expect(all(plain, 'AWS::Scheduler::Schedule', 'Keep')[0].Target.Arn).toEqual(mapping.EventSourceArn);
  });
});

describe('the table and the bucket', () => {
  test('outlive the stack, under the literal names that an import needs', () => {
    const kept = { DeletionPolicy: 'Retain', UpdateReplacePolicy: 'Retain' };
    plain.hasResource('AWS::DynamoDB::Table', { ...kept, Properties: { TableName: 'weir-shop-prod' } });
    plain.hasResource('AWS::S3::Bucket', {
      ...kept,
      Properties: { BucketName: Match.stringLikeRegexp('^weir-shop-prod-[\\da-f]{6}-111122223333-eu-west-1$') },
    });
  });

  test("the bucket's name is legal, and its own, for the longest names", () => {
    const names = ['A', 'a'].map((letter) =>
      bucketName({ name: letter.repeat(32), aws: { stage: 's'.repeat(20) } }, ENV.account, 'ap-southeast-1'),
    );
    for (const name of names) expect(name).toMatch(/^[a-z\d][a-z\d-]{1,61}[a-z\d]$/);
    expect(new Set(names).size).toBe(2);
  });

  test('the table is on demand, recoverable, and expires rows', () => {
    plain.hasResourceProperties('AWS::DynamoDB::Table', {
      BillingMode: 'PAY_PER_REQUEST',
      PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true },
      TimeToLiveSpecification: { AttributeName: 'x', Enabled: true },
      GlobalSecondaryIndexes: [Match.objectLike({ Projection: { ProjectionType: 'KEYS_ONLY' } })],
    });
  });

  test('the bucket is private and encrypted, and drops unfinished uploads', () => {
    const [bucket] = all(plain, 'AWS::S3::Bucket');
    expect(Object.values(bucket.PublicAccessBlockConfiguration)).toEqual([true, true, true, true]);
    expect(JSON.stringify(bucket.BucketEncryption)).toContain('AES256');
    expect(bucket.LifecycleConfiguration.Rules[0].AbortIncompleteMultipartUpload).toEqual({ DaysAfterInitiation: 1 });
  });
});

describe('security', () => {
  test('the queues are encrypted, and everything is reached over TLS only', () => {
    for (const queue of all(plain, 'AWS::SQS::Queue')) expect(queue.SqsManagedSseEnabled).toBe(true);
    const policies = [...all(plain, 'AWS::SQS::QueuePolicy'), ...all(plain, 'AWS::S3::BucketPolicy')];
    const denial = { Effect: 'Deny', Condition: { Bool: { 'aws:SecureTransport': 'false' } } };
    expect(policies.map((policy) => policy.PolicyDocument.Statement[0])).toMatchObject([denial, denial, denial]);
    const table = statements(plain).filter(({ Action }) => String(Action).includes('dynamodb:'));
    const overTls = { Condition: { Bool: { 'aws:SecureTransport': 'true' } } };
    expect(table).toMatchObject([overTls, overTls]);
  });

  test('no role has a managed policy, a wildcard action or every resource', () => {
    for (const role of all(plain, 'AWS::IAM::Role')) expect(role.ManagedPolicyArns).toBeUndefined();
    for (const { Action, Resource } of statements(plain)) {
      expect(String(Action)).not.toContain('*');
      expect([Resource].flat()).not.toContain('*');
    }
  });

  test('only the fetcher reads secrets or objects, and only the secrets that the config names', () => {
    expect(resourcesOf(plain, 'ssm:GetParameter')).toContain(':ssm:eu-west-1:111122223333:parameter/shop/cookie"');
    expect(resourcesOf(plain, 'secretsmanager:GetSecretValue')).toContain(':secret:shop/token-??????"');
    expect(JSON.stringify(statements(plain, 'Schedules'))).not.toMatch(/ssm:|secretsmanager:|s3:/);
  });

  test('Lambda may read the queue, and an absent object is a 404', () => {
    for (const action of ['ReceiveMessage', 'DeleteMessage', 'GetQueueAttributes']) {
      expect(resourcesOf(plain, `sqs:${action}`)).toContain('QueuesWork');
    }
    expect(statements(plain).find(({ Action }) => Action === 's3:ListBucket')).not.toHaveProperty('Condition');
  });

  test("cdk-nag's exceptions reach no further than the construct", () => {
    const stack = construct({ sources: { manual: SITE } });
    new Bucket(stack, 'Theirs', { enforceSSL: true });
    expect(() => synth(stack)).toThrow(/AwsSolutions-S1/);
  });
});

describe('monitoring', () => {
  const alarms = (template: Template) => all(template, 'AWS::CloudWatch::Alarm');
  const page = (name: string) => readFileSync(new URL(`../../docs/${name}.md`, import.meta.url), 'utf8');

  test("each alarm's text leads to the runbook's entry of its name, and each entry is an alarm's or a check's", () => {
    const entries = [...page('runbook').matchAll(/^## ([a-z-]+)$/gm)].map(([, name]) => name);
    const names = alarms(plain).map(({ AlarmName, AlarmDescription }) => {
      const name = AlarmName.replace('weir-shop-prod-', '');
      expect(AlarmDescription).toContain(`docs/runbook.md#${name} `);
      return name;
    });
    expect(entries.sort()).toEqual([...new Set([...names, ...CHECKS])].sort());
    expect(names).toContain('dead-letters');
  });

  test('alarms watch the visible dead letters, what the fetcher publishes, and its silence', () => {
    const named = (name: string) => alarms(plain).find(({ AlarmName }) => AlarmName.endsWith(`prod-${name}`));
    expect(named('dead-letters')).toMatchObject({ MetricName: 'ApproximateNumberOfMessagesVisible', Threshold: 0 });
    expect(JSON.stringify(named('dead-letters').Dimensions)).toContain('DeadLetters');
    const Dimensions = [{ Name: 'service', Value: 'weir-shop-prod' }];
    expect(named('lag')).toMatchObject({
      Namespace: 'Weir',
      MetricName: 'Lag',
      Dimensions,
      TreatMissingData: 'ignore',
    });
    expect(named('no-heartbeat')).toMatchObject({
      Dimensions,
      Statistic: 'SampleCount',
      TreatMissingData: 'breaching',
    });
  });

  test('a destination adds an alarm, and its URL is in no template', () => {
    const destinations = {
      warehouse: { type: 'postgres', url: 'postgres://weir:${ssm:/db/password}@db.example/shop' },
    };
    const loading = synth(construct({ sources: SOURCES, destinations }));
    const added = alarms(loading).filter(({ AlarmName }) => alarms(plain).every((old) => old.AlarmName !== AlarmName));
    expect(added).toMatchObject([{ AlarmName: 'weir-shop-prod-destination-behind', MetricName: 'DestinationBehind' }]);
    expect(resourcesOf(loading, 'ssm:GetParameter')).toContain('db/password');
    expect(JSON.stringify(loading.toJSON())).not.toContain('db.example');
    expect(JSON.stringify(plain.toJSON())).not.toMatch(/Destination(Behind|Lag)/);
  });

  test('alarmTopic hears of every alarm and of its end, and logLevel reaches both functions', () => {
    const topic = [EVERY_KEY.alarmTopic];
    for (const alarm of alarms(custom)) expect(alarm).toMatchObject({ AlarmActions: topic, OKActions: topic });
    const levels = all(custom, 'AWS::Lambda::Function').map((each) => each.Environment.Variables.POWERTOOLS_LOG_LEVEL);
    expect(levels).toEqual(['WARN', 'WARN']);
  });

  test('the manual prices as many alarms and metrics as there are', () => {
    const body = JSON.stringify(all(plain, 'AWS::CloudWatch::Dashboard'));
    const metrics = new Set(body.match(/(?<=\\"Weir\\",\\")\w+/g));
    expect(page('cost')).toContain(`| Alarms | ${alarms(plain).length} |`);
    expect(page('cost')).toContain(`| Metrics | ${metrics.size} |`);
  });

  test.each([
    [false, 0],
    [{ alarms: false }, 1],
  ])('monitoring: %j switches the alarms off', (monitoring, dashboards) => {
    const template = synth(construct({ aws: { monitoring }, sources: { manual: SITE } }));
    template.resourceCountIs('AWS::CloudWatch::Alarm', 0);
    template.resourceCountIs('AWS::CloudWatch::Dashboard', dashboards);
  });
});

describe('aws:', () => {
  test('stage names the table and the parameter that --aws reads', () => {
    custom.hasResourceProperties('AWS::DynamoDB::Table', { TableName: 'weir-shop-dev' });
    custom.hasResourceProperties('AWS::SSM::Parameter', { Name: '/weir/weir-shop-dev/location' });
  });

  test("bucket and prefix confine the fetcher to a folder of someone's bucket", () => {
    custom.resourceCountIs('AWS::S3::Bucket', 0);
    custom.resourceCountIs('AWS::S3::BucketPolicy', 0);
    expect(resourcesOf(custom, 's3:PutObject')).toContain(':s3:::our-lake/raw/weir/*"');
    const [fetcher] = all(custom, 'AWS::Lambda::Function', 'Fetcher');
    expect(fetcher.Environment.Variables).toMatchObject({ WEIR_BUCKET: 'our-lake', WEIR_PREFIX: 'raw/weir/' });
  });

  test('kmsKey encrypts the table, the queues and the bucket, and every role may use it', () => {
    const template = synth(construct({ aws: { kmsKey: KEY }, sources: SOURCES }));
    expect(all(template, 'AWS::DynamoDB::Table')[0].SSESpecification.KMSMasterKeyId).toBe(KEY);
    expect(all(template, 'AWS::SQS::Queue').map((queue) => queue.KmsMasterKeyId)).toEqual([KEY, KEY]);
    expect(JSON.stringify(all(template, 'AWS::S3::Bucket')[0].BucketEncryption)).toContain(KEY);
    const uses = statements(template).filter(({ Resource }) => Resource === KEY);
    expect(uses.map(({ Action }) => Action)).toEqual(Array(4).fill(['kms:Decrypt', 'kms:GenerateDataKey']));
  });

  test("bucketKmsKey is the fetcher's to use, as are the old versions of working files, but not of the output", () => {
    const uses = statements(custom, 'Fetcher').filter(({ Resource }) => Resource === EVERY_KEY.bucketKmsKey);
    expect(uses).toMatchObject([{ Action: ['kms:Decrypt', 'kms:GenerateDataKey'] }]);
    const folders = resourcesOf(custom, 's3:DeleteObjectVersion').match(/(?<=our-lake\/raw\/weir\/)[^"]*/g);
    expect(folders).toEqual(['staging/*', 'pending/*', 'rivals/*', 'links/*', 'checkpoints/*', 'downloads/*']);
  });

  test('tags are on the resources, and logRetention is rounded up to what CloudWatch takes', () => {
    const Tags = [
      { Key: 'cost centre', Value: '42' },
      { Key: 'team', Value: 'data' },
    ];
    for (const type of ['DynamoDB::Table', 'SQS::Queue', 'Lambda::Function', 'IAM::Role', 'Logs::LogGroup'])
      for (const resource of all(custom, `AWS::${type}`)) expect(resource.Tags).toEqual(Tags);
    expect(all(custom, 'AWS::Logs::LogGroup')).toMatchObject([{ RetentionInDays: 14 }, { RetentionInDays: 14 }]);
  });

  test('vpc, memory and maxConcurrency shape the fetcher', () => {
    const VpcConfig = { SubnetIds: ['subnet-0a1b2c3d'], SecurityGroupIds: ['sg-0a1b2c3d'] };
    expect(all(custom, 'AWS::Lambda::Function', 'Fetcher')).toMatchObject([{ VpcConfig, MemorySize: 1024 }]);
    expect(resourcesOf(custom, 'ec2:CreateNetworkInterface')).toBe('"*"');
    expect(all(custom, 'AWS::Lambda::EventSourceMapping')[0].ScalingConfig).toEqual({ MaximumConcurrency: 200 });
  });

  test("grants go to the fetcher's role", () => {
    expect(resourcesOf(custom, 'execute-api:Invoke')).toBe(
      '"arn:aws:execute-api:eu-west-1:111122223333:a1/prod/GET/*"',
    );
    expect(JSON.stringify(all(custom, 'AWS::IAM::Policy', 'Fetcher'))).toContain('execute-api:Invoke');
  });

  test('permissionsBoundary bounds every role', () => {
    const boundaries = all(custom, 'AWS::IAM::Role').map((role) => JSON.stringify(role.PermissionsBoundary));
    expect(boundaries).toEqual(Array(4).fill(expect.stringContaining(':policy/team-boundary')));
  });
});

test.each([
  ['an ${env:} secret', { sources: { a: { ...SITE, headers: { cookie: '${env:ID}' } } } }, /\$\{env:ID\}.*\$\{ssm:/],
  ["another region than the config's", { aws: { region: 'us-east-2' }, sources: SOURCES }, /aws.region is us-east-2/],
  [
    'a schedule in seconds',
    { sources: { a: { ...SITE, schedule: 'every 90s' } } },
    /sources.a.schedule must be a whole/,
  ],
  [
    'a time-out that Lambda cannot wait',
    { sources: { a: { ...SITE, timeout: '20m' } } },
    /sources.a.timeout must be 10m/,
  ],
  ['a config with no name', { name: undefined, sources: SOURCES }, /add a name/],
  ['a misspelt key', { sources: { a: { ...SITE, shedule: 'every 1h' } } }, /shedule.*schedule/],
])('the construct refuses %s', (_, config, message) => {
  expect(() => construct(config)).toThrow(message);
});

describe('events', () => {
  test("only this stack's requests reach its queue", () => {
    const [{ EventPattern, Targets }] = all(custom, 'AWS::Events::Rule');
    const detail = { stack: ['weir-shop-dev'] };
    expect(EventPattern).toEqual({ source: ['weir'], 'detail-type': ['Run Requested', 'URLs Added'], detail });
    expect(statements(plain, 'Events')).toEqual([
      { Effect: 'Allow', Action: 'sqs:SendMessage', Resource: Targets[0].Arn },
    ]);
  });

  test('the fetcher may send its own two events, to one bus', () => {
    expect(resourcesOf(plain, 'events:PutEvents')).toContain(':event-bus/default"');
    expect(statements(plain).find(({ Action }) => Action === 'events:PutEvents').Condition).toEqual({
      'ForAllValues:StringEquals': {
        'events:source': ['weir'],
        'events:detail-type': ['Shard Sealed', 'Run Finished'],
      },
    });
  });

  test('they and the catalog can be switched off', () => {
    const template = synth(construct({ aws: { events: false, glue: false }, sources: { manual: SITE } }));
    expect(JSON.stringify(template.toJSON())).not.toMatch(/AWS::Events::|AWS::Glue::|events:PutEvents|WEIR_EVENT_BUS/);
  });
});

test('Glue has two tables and a view for each source', () => {
  const tables = Object.fromEntries(all(custom, 'AWS::Glue::Table').map(({ TableInput: each }) => [each.Name, each]));
  const Location = 's3://our-lake/raw/weir/data/often/';
  expect(Object.keys(tables)).toHaveLength(9);
  expect(tables.often).toMatchObject({
    PartitionKeys: [{ Name: 'dt', Type: 'string' }],
    Parameters: {
      'projection.enabled': 'true',
      'projection.dt.type': 'date',
      'storage.location.template': `${Location}dt=\${dt}/`,
    },
  });
  expect(tables.often_all.StorageDescriptor).toMatchObject({ Location });
  const view = JSON.parse(atob(tables.often_latest.ViewOriginalText.split(' ').at(-2)));
  expect(view.originalSql).toContain('FROM "weir_shop_dev"."often_all"');
});
