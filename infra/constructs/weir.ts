import { join } from 'node:path';
import { Stack, Stage, Tags, Token } from 'aws-cdk-lib';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import type { IEventBus } from 'aws-cdk-lib/aws-events';
import { ManagedPolicy, PermissionsBoundary } from 'aws-cdk-lib/aws-iam';
import { Key } from 'aws-cdk-lib/aws-kms';
import type { Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import type { IBucket } from 'aws-cdk-lib/aws-s3';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { StringParameter } from 'aws-cdk-lib/aws-ssm';
import { Construct } from 'constructs';
import { UsageError } from '../../shared/base/errors.js';
import { formatRef } from '../../shared/base/secrets/references.js';
import { formatPath, leaves } from '../../shared/base/tree.js';
import type { ProfileOptions } from '../../shared/config/environment.js';
import { locationParameter, stackName } from '../../shared/config/stack-name.js';
import { type AwsLocation, ENVIRONMENT } from '../../shared/store/backends/aws/layout.js';
import { type BuildRequest, type BuiltProject, buildProjectSync, type Prepared } from '../bundle/project.js';
import { Catalog } from './catalog.js';
import { Events } from './events.js';
import { Fetcher } from './fetcher.js';
import { Monitoring } from './monitoring.js';
import { Queues } from './queues.js';
import { Renderer } from './renderer.js';
import { Schedules } from './schedules.js';
import { Storage } from './storage.js';

/**
 * The options of the `Weir` construct.
 *
 * @example
 * ```ts
 * import type { WeirProps } from '@weir-data/weir/cdk';
 *
 * const props: WeirProps = { config: 'ingest/weir.config.yaml' };
 * ```
 */
export interface WeirProps extends ProfileOptions {
  /** The config file. By default, the `weir.config.*` of the working folder. */
  config?: string | undefined;
  /**
   * From `weir deploy`, which has built the project and copied its `${env:}` values.
   * @internal
   */
  prepared?: Prepared;
}

/**
 * Everything that runs one config on AWS. The config is checked and bundled when this is constructed.
 *
 * @example
 * ```ts
 * import { App, Stack } from 'aws-cdk-lib';
 * import { Weir } from '@weir-data/weir/cdk';
 *
 * const stack = new Stack(new App(), 'Data');
 * const ingest = new Weir(stack, 'Weir', { config: 'weir.config.yaml' });
 * ```
 */
export class Weir extends Construct {
  /** Holds the state of runs, tasks and keys. */
  readonly table: ITable;
  /** Holds the output. */
  readonly bucket: IBucket;
  /** The folder of the bucket that holds `data/` and `commits/`: empty, or ending in a slash. */
  readonly prefix: string;
  /** The fetcher's work queue. */
  readonly queue: IQueue;
  /** Holds the messages that the fetcher failed on too often. */
  readonly deadLetterQueue: IQueue;
  /** Runs the hooks, so grant it whatever they use. */
  readonly fetcher: LambdaFunction;
  /** `weir-<name>-<stage>`, which is the `stack` of its events. */
  readonly deployment: string;
  /** The bus that events are sent to and received from. Absent if `aws.events` is false. */
  readonly eventBus?: IEventBus;
  /** The database's name, unless `aws.glue` is false. */
  readonly glueDatabase?: string;

  constructor(scope: Construct, id: string, { prepared, ...request }: WeirProps = {}) {
    super(scope, id);
    const project = prepared?.project ?? buildProjectSync(withoutTokens(request), buildFolder(this));
    const { outline, bundles } = project;
    const { kmsKey, permissionsBoundary, events, eventBus, glue } = outline.aws;
    this.deployment = stackName(outline);
    const release = prepared?.release;
    if (!release) refuseEnvSecrets(project);
    refuseOtherEnvironment(project, Stack.of(this));

    const key = kmsKey ? Key.fromKeyArn(this, 'Key', kmsKey) : undefined;
    const storage = new Storage(this, 'Storage', { deployment: outline, key });
    const queues = new Queues(this, 'Queues', { key });
    const location = {
      table: storage.table.tableName,
      bucket: storage.bucket.bucketName,
      prefix: storage.prefix,
      queueUrl: queues.work.queueUrl,
      deadLetterUrl: queues.deadLetters.queueUrl,
      ...(events && { eventBus, stack: this.deployment }),
    } satisfies AwsLocation;
    const { logLevel } = outline.aws;
    const environment = {
      ...environmentOf(location),
      ...(logLevel && { POWERTOOLS_LOG_LEVEL: logLevel.toUpperCase() }),
    };
    const shared = { outline, storage, queues, key, environment };
    const renderer = bundles.renderer
      ? new Renderer(this, 'Renderer', { outline, key, code: bundles.renderer })
      : undefined;
    const fetcher = new Fetcher(this, 'Fetcher', {
      ...shared,
      environment: { ...environment, ...renderer?.environment },
      code: bundles.fetcher,
      release,
    });
    renderer?.admit(fetcher);
    new Schedules(this, 'Schedules', { ...shared, code: bundles.scheduler });
    new Monitoring(this, 'Monitoring', { outline, queues, fetcher: fetcher.function });
    if (events) {
      const names = { busName: eventBus, stack: this.deployment };
      this.eventBus = new Events(this, 'Events', { ...names, sender: fetcher.role, queues, key }).bus;
    }
    if (glue) this.glueDatabase = new Catalog(this, 'Catalog', { outline, storage }).databaseName;
    new StringParameter(this, 'Location', {
      parameterName: locationParameter(outline),
      description: 'Tells weir --aws where the table, the bucket, the queues and the fetcher are',
      stringValue: JSON.stringify({ ...location, fetcher: fetcher.function.functionName }),
    });
    if (permissionsBoundary) {
      const boundary = permissionsBoundary.startsWith('arn:')
        ? ManagedPolicy.fromManagedPolicyArn(this, 'Boundary', permissionsBoundary)
        : ManagedPolicy.fromManagedPolicyName(this, 'Boundary', permissionsBoundary);
      PermissionsBoundary.of(this).apply(boundary);
    }
    for (const [name, value] of Object.entries(outline.aws.tags ?? {})) Tags.of(this).add(name, value);

    this.table = storage.table;
    this.bucket = storage.bucket;
    this.prefix = storage.prefix;
    this.queue = queues.work;
    this.deadLetterQueue = queues.deadLetters;
    this.fetcher = fetcher.function;
  }
}

/** Variables go into the fetcher's code, where CloudFormation would never fill in a token. */
function withoutTokens(request: BuildRequest): BuildRequest {
  const token = [...leaves(request.vars)].find(({ value }) => Token.isUnresolved(value));
  if (!token) return request;
  throw new UsageError(
    `vars.${formatPath(token.path)} is not known until the stack is deployed. Put it in an SSM parameter, and write ` +
      '${ssm:/path} in the config.',
  );
}

function buildFolder(weir: Construct): string {
  return join(Stage.of(weir)?.outdir ?? 'cdk.out', `.weir-${weir.node.addr}`);
}

function environmentOf(location: Omit<AwsLocation, 'region' | 'fetcher'>): Record<string, string> {
  const settings = Object.entries(location).filter(([, value]) => value);
  return Object.fromEntries(settings.map(([name, value]) => [ENVIRONMENT[name as keyof typeof location], value]));
}

function refuseEnvSecrets({ file, outline }: BuiltProject): void {
  const refs = outline.secrets.filter(({ kind }) => kind === 'env').map(formatRef);
  if (refs.length === 0) return;
  throw new UsageError(
    `${file} uses ${refs.join(', ')}, and a template cannot carry a secret. Store each value as an SSM ` +
      'SecureString and write ${ssm:/path} in its place, or use `weir deploy`, which copies them.',
  );
}

/** `--aws` looks where the config says, so the stack must be there. */
function refuseOtherEnvironment({ file, outline }: BuiltProject, stack: Stack): void {
  for (const key of ['account', 'region'] as const) {
    const wanted = outline.aws[key];
    if (wanted === undefined || wanted === stack[key]) continue;
    const actual = Token.isUnresolved(stack[key]) ? `has no ${key}` : `is in ${stack[key]}`;
    throw new UsageError(
      `${file}: aws.${key} is ${wanted}, but the stack ${stack.stackName} ${actual}. Set the stack's env to match.`,
    );
  }
}
