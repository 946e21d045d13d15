import { ArnFormat, type CfnResource, Duration, Stack, Validations } from 'aws-cdk-lib';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import { Alias, type CfnFunction } from 'aws-cdk-lib/aws-lambda';
import type { Construct } from 'constructs';
import { type AwsOptions, DEFAULT_MEMORY_MB } from '../../shared/config/aws.js';
import type { ConfigOutline } from '../../shared/config/config.js';
import { ENVIRONMENT } from '../../shared/store/backends/aws/layout.js';
import { FETCHER_TIMEOUT_MS } from '../bundle/limits.js';
import { RELEASE_KEY, type Release } from '../deploy/canary/template.js';
import { Handler } from './handler.js';
import type { Queues } from './queues.js';
import type { Storage } from './storage.js';

export interface FetcherProps {
  outline: ConfigOutline;
  code: string;
  environment: Record<string, string>;
  release: Release | undefined;
  envRevision: string | undefined;
  storage: Storage;
  queues: Queues;
  key: IKey | undefined;
}

/**
 * A new account may run ten functions at once. This leaves two for the scheduler and others, so nothing is throttled.
 */
const DEFAULT_MAX_CONCURRENCY = 8;

/** The function that works every message of the queue: it fetches, and it keeps the runs. */
export class Fetcher extends Handler {
  constructor(scope: Construct, id: string, props: FetcherProps) {
    const { outline, release, envRevision, storage, queues } = props;
    const envPath = release?.env.path ?? '';
    super(scope, id, {
      description: `Fetches and seals the sources of ${outline.name}`,
      code: props.code,
      timeout: Duration.millis(FETCHER_TIMEOUT_MS),
      memorySize: outline.aws.memory ?? DEFAULT_MEMORY_MB,
      environment: {
        ...props.environment,
        // Nothing reads the revision: changing it replaces the warm instances, which may hold the old values.
        ...(envRevision ? { [ENVIRONMENT.envPrefix]: envPath, WEIR_ENV_REVISION: envRevision } : {}),
      },
      key: props.key,
      recursive: true,
    });
    // One mapping feeds the alias, so a canary and the stable code stay within `maxConcurrency` together.
    const live = new Alias(this, 'Live', { aliasName: 'live', version: this.function.currentVersion });
    if (release) (live.node.defaultChild as CfnResource).addMetadata(RELEASE_KEY, JSON.stringify(release));
    live.addEventSourceMapping('Work', {
      eventSourceArn: queues.work.queueArn,
      // One message is already a batch of pages, or a whole turn of the keeper.
      batchSize: 1,
      reportBatchItemFailures: true,
      maxConcurrency: outline.aws.maxConcurrency ?? DEFAULT_MAX_CONCURRENCY,
    });
    this.allow(['sqs:ReceiveMessage', 'sqs:DeleteMessage', 'sqs:GetQueueAttributes'], [queues.work.queueArn]);
    this.allow(['sqs:SendMessage'], [queues.work.queueArn, queues.deadLetters.queueArn]);
    storage.grantTable(this.role, ['GetItem', 'BatchGetItem', 'Query', 'PutItem', 'DeleteItem', 'BatchWriteItem']);
    storage.grantObjects(this.role);
    this.allowSecrets(outline, envPath);
    if (outline.aws.vpc) this.joinVpc(outline.aws.vpc);
    Validations.of(this.role).acknowledge({
      id: 'AwsSolutions-IAM5',
      reason:
        "Objects are named at run time, below the prefix. Secrets Manager ends a secret's ARN with six random " +
        'characters. In a VPC, Lambda needs its network interface actions on every resource.',
    });
  }

  private allowSecrets(outline: ConfigOutline, envPath: string): void {
    const stack = Stack.of(this);
    const parameters: string[] = [];
    const secrets: string[] = [];
    for (const { kind, name } of outline.secrets) {
      if (kind === 'secret') secrets.push(...secretArns(stack, name));
      else parameters.push(parameterArn(stack, kind === 'env' ? `${envPath}/${name}` : name));
    }
    this.allow(['ssm:GetParameter'], parameters);
    this.allow(['secretsmanager:GetSecretValue'], secrets);
  }

  /** Refers to the network by ids alone, so that a synth needs no look-up and no credentials. */
  private joinVpc({ subnets, securityGroups }: NonNullable<AwsOptions['vpc']>): void {
    const resource = this.function.node.defaultChild as CfnFunction;
    resource.vpcConfig = { subnetIds: subnets, securityGroupIds: securityGroups };
    this.allow(
      [
        'ec2:CreateNetworkInterface',
        'ec2:DeleteNetworkInterface',
        'ec2:DescribeNetworkInterfaces',
        'ec2:DescribeSubnets',
        'ec2:AssignPrivateIpAddresses',
        'ec2:UnassignPrivateIpAddresses',
      ],
      ['*'],
    );
  }
}

function parameterArn(stack: Stack, name: string): string {
  if (name.startsWith('arn:')) return name;
  // A version or a label may follow a colon, and is no part of the ARN.
  return stack.formatArn({ service: 'ssm', resource: 'parameter', resourceName: name.replace(/^\/|:.*$/g, '') });
}

function secretArns(stack: Stack, name: string): string[] {
  // An ARN may be given with or without its random ending.
  if (name.startsWith('arn:')) return [name, `${name}-??????`];
  const arnFormat = ArnFormat.COLON_RESOURCE_NAME;
  return [
    stack.formatArn({ service: 'secretsmanager', resource: 'secret', resourceName: `${name}-??????`, arnFormat }),
  ];
}
