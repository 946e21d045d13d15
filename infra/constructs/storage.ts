import { Annotations, Duration, RemovalPolicy, Stack, Validations } from 'aws-cdk-lib';
import { AttributeType, BillingMode, ProjectionType, Table, TableEncryption } from 'aws-cdk-lib/aws-dynamodb';
import { type IRole, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import {
  BlockPublicAccess,
  Bucket,
  BucketEncryption,
  type IBucket,
  type LifecycleRule,
  StorageClass,
} from 'aws-cdk-lib/aws-s3';
import { Construct } from 'constructs';
import type { ConfigOutline } from '../../shared/config/config.js';
import { type Deployment, stackName } from '../../shared/config/stack-name.js';
import { ATTRIBUTES, INDEX_NAME } from '../../shared/store/backends/aws/layout.js';
import { folder, WORKING_FOLDERS } from '../../shared/store/layout.js';
import { bucketName } from '../names.js';

export interface StorageProps {
  deployment: Deployment & Pick<ConfigOutline, 'sources'>;
  key: IKey | undefined;
}

const DAY_MS = 86_400_000;

/** Glacier Instant Retrieval is the coldest class that a plain GET reads, so every command and reader still works. */
function coldRules({ aws, sources }: StorageProps['deployment']): LifecycleRule[] {
  return Object.values(sources).flatMap(({ name, retention: { coldAfter } }) => {
    if (coldAfter === undefined) return [];
    const transitionAfter = Duration.days(Math.ceil(coldAfter / DAY_MS));
    return (['data', 'archive', 'files'] as const).map((kept) => ({
      prefix: aws.prefix + folder(name, kept),
      transitions: [{ storageClass: StorageClass.GLACIER_INSTANT_RETRIEVAL, transitionAfter }],
    }));
  });
}

/** The table and the bucket. Both outlive the stack, and their fixed names let a later one import them. */
export class Storage extends Construct {
  readonly table: Table;
  readonly bucket: IBucket;
  readonly prefix: string;
  private readonly bucketKmsKey: string | undefined;

  constructor(scope: Construct, id: string, props: StorageProps) {
    super(scope, id);
    const existing = props.deployment.aws.bucket;
    this.table = this.createTable(props);
    this.bucket = existing ? Bucket.fromBucketName(this, 'Bucket', existing) : this.createBucket(props);
    this.prefix = props.deployment.aws.prefix;
    this.bucketKmsKey = props.deployment.aws.bucketKmsKey;
    if (existing && coldRules(props.deployment).length > 0) {
      Annotations.of(this).addWarningV2(
        'weir:coldAfter',
        `retention.coldAfter does nothing: ${existing} is not this stack's bucket, so add the lifecycle rule there.`,
      );
    }
  }

  /** `actions` are DynamoDB's, without their prefix. */
  grantTable(role: IRole, actions: readonly string[]): void {
    role.addToPrincipalPolicy(
      new PolicyStatement({
        actions: actions.map((action) => `dynamodb:${action}`),
        resources: [this.table.tableArn, `${this.table.tableArn}/index/${INDEX_NAME}`],
        conditions: { Bool: { 'aws:SecureTransport': 'true' } },
      }),
    );
  }

  grantObjects(role: IRole): void {
    const allow = (actions: string[], resources: string[]): unknown =>
      role.addToPrincipalPolicy(new PolicyStatement({ actions, resources }));
    const below = (path: string): string => this.bucket.arnForObjects(`${this.prefix}${path}*`);
    allow(['s3:GetObject', 's3:PutObject', 's3:AbortMultipartUpload', 's3:DeleteObject'], [below('')]);
    // Not narrowed to the prefix: unless it may list, a reader of an absent key is told 403 and not 404.
    allow(['s3:ListBucket'], [this.bucket.bucketArn]);
    // In a versioned bucket, the old versions of the output stay out of the fetcher's reach.
    allow(['s3:ListBucketVersions'], [this.bucket.bucketArn]);
    allow(
      ['s3:DeleteObjectVersion'],
      WORKING_FOLDERS.map((name) => below(`${name}/`)),
    );
    if (this.bucketKmsKey) allow(['kms:Decrypt', 'kms:GenerateDataKey'], [this.bucketKmsKey]);
  }

  private createTable({ deployment, key }: StorageProps): Table {
    const text = (name: string) => ({ name, type: AttributeType.STRING });
    const table = new Table(this, 'Table', {
      tableName: stackName(deployment),
      partitionKey: text(ATTRIBUTES.pk),
      sortKey: text(ATTRIBUTES.sk),
      timeToLiveAttribute: ATTRIBUTES.expires,
      billingMode: BillingMode.PAY_PER_REQUEST,
      pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: true },
      encryption: key ? TableEncryption.CUSTOMER_MANAGED : TableEncryption.DEFAULT,
      encryptionKey: key,
      deletionProtection: true,
      removalPolicy: RemovalPolicy.RETAIN,
    });
    table.addGlobalSecondaryIndex({
      indexName: INDEX_NAME,
      partitionKey: text(ATTRIBUTES.list),
      sortKey: text(ATTRIBUTES.order),
      projectionType: ProjectionType.KEYS_ONLY,
    });
    return table;
  }

  private createBucket({ deployment, key }: StorageProps): Bucket {
    const { account, region } = Stack.of(this);
    const bucket = new Bucket(this, 'Bucket', {
      bucketName: bucketName(deployment, account, region),
      blockPublicAccess: BlockPublicAccess.BLOCK_ALL,
      enforceSSL: true,
      minimumTLSVersion: 1.2,
      ...(key ? { encryptionKey: key, bucketKeyEnabled: true } : { encryption: BucketEncryption.S3_MANAGED }),
      lifecycleRules: [{ abortIncompleteMultipartUploadAfter: Duration.days(1) }, ...coldRules(deployment)],
      removalPolicy: RemovalPolicy.RETAIN,
    });
    Validations.of(bucket).acknowledge({
      id: 'AwsSolutions-S1',
      reason: 'Access logs need a second bucket and a line for every staged batch. To have them, set aws.bucket.',
    });
    return bucket;
  }
}
