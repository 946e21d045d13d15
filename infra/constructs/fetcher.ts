import { type CfnResource, Duration, Validations } from 'aws-cdk-lib';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import { Alias, type CfnFunction } from 'aws-cdk-lib/aws-lambda';
import type { Construct } from 'constructs';
import { type AwsOptions, DEFAULT_MAX_CONCURRENCY, DEFAULT_MEMORY_MB } from '../../shared/config/aws.js';
import type { ConfigOutline } from '../../shared/config/config.js';
import { ENVIRONMENT } from '../../shared/store/backends/aws/layout.js';
import { FETCHER_TIMEOUT_MS } from '../bundle/limits.js';
import { RELEASE_KEY, type Release } from '../deploy/canary/template.js';
import { Handler } from './handler.js';
import type { Queues } from './queues.js';
import { allowSecrets } from './secret-access.js';
import type { Storage } from './storage.js';

export interface FetcherProps {
  outline: ConfigOutline;
  code: string;
  environment: Record<string, string>;
  release: Release | undefined;
  storage: Storage;
  queues: Queues;
  key: IKey | undefined;
}

/** The function that works every message of the queue: it fetches, and it keeps the runs. */
export class Fetcher extends Handler {
  constructor(scope: Construct, id: string, props: FetcherProps) {
    const { outline, release, storage, queues } = props;
    super(scope, id, {
      description: `Fetches and seals the sources of ${outline.name}`,
      code: props.code,
      timeout: Duration.millis(FETCHER_TIMEOUT_MS),
      memorySize: outline.aws.memory ?? DEFAULT_MEMORY_MB,
      environment: {
        ...props.environment,
        ...(release?.env.names.length ? { [ENVIRONMENT.envPrefix]: release.env.path } : {}),
      },
      key: props.key,
      logRetentionMs: outline.aws.logRetention,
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
    allowSecrets(this.role, outline);
    for (const { actions, resources } of outline.aws.grants ?? []) this.allow(actions, resources);
    if (outline.aws.vpc) this.joinVpc(outline.aws.vpc);
    Validations.of(this.role).acknowledge({
      id: 'AwsSolutions-IAM5',
      reason:
        'Objects are named at run time, below the prefix, and copied secrets at each deploy. ' +
        "Secrets Manager ends a secret's ARN with six random " +
        'characters. In a VPC, Lambda needs its network interface actions on every resource. aws.grants is as written.',
    });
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
