import { Duration, RemovalPolicy, Size, Validations } from 'aws-cdk-lib';
import { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import { Architecture } from 'aws-cdk-lib/aws-lambda';
import { BlockPublicAccess, Bucket, BucketEncryption } from 'aws-cdk-lib/aws-s3';
import type { Construct } from 'constructs';
import type { ConfigOutline } from '../../shared/config/config.js';
import { ENVIRONMENT } from '../../shared/store/backends/aws/layout.js';
import { RENDERER_MEMORY_MB } from '../../shared/store/meter/units.js';
import { FETCHER_TIMEOUT_MS } from '../bundle/limits.js';
import { Handler } from './handler.js';

export interface RendererProps {
  outline: ConfigOutline;
  code: string;
  key: IKey | undefined;
}

/**
 * The function that runs the browser, and the bucket through which it talks to the fetcher. Chromium has no sandbox on
 * Lambda, so this role must reach nothing else, and the function stays out of `aws.vpc`.
 */
export class Renderer extends Handler {
  /** Tells the fetcher where the function and the bucket are. */
  readonly environment: Record<string, string>;
  private readonly bucket: Bucket;

  constructor(scope: Construct, id: string, { outline, code, key }: RendererProps) {
    super(scope, id, {
      description: `Renders the pages of ${outline.name}`,
      code,
      timeout: Duration.millis(FETCHER_TIMEOUT_MS),
      memorySize: RENDERER_MEMORY_MB,
      // The npm package of the browser has no build for arm64.
      architecture: Architecture.X86_64,
      // The unpacked browser and its shared memory are both in /tmp.
      ephemeralStorageSize: Size.gibibytes(1),
      environment: {},
      key: undefined,
      logRetentionMs: outline.aws.logRetention,
      // It is invoked from within the fetcher's chain of messages.
      recursive: true,
    });
    this.bucket = new Bucket(this, 'Messages', {
      blockPublicAccess: BlockPublicAccess.BLOCK_ALL,
      enforceSSL: true,
      minimumTLSVersion: 1.2,
      ...(key ? { encryptionKey: key, bucketKeyEnabled: true } : { encryption: BucketEncryption.S3_MANAGED }),
      // A message is removed when it is read. This is for those that are left when both functions are killed.
      lifecycleRules: [{ expiration: Duration.days(1) }],
      removalPolicy: RemovalPolicy.DESTROY,
    });
    const { bucketName, bucketArn } = this.bucket;
    this.function.addEnvironment(ENVIRONMENT.rendererBucket, bucketName);
    this.environment = { [ENVIRONMENT.renderer]: this.function.functionName, [ENVIRONMENT.rendererBucket]: bucketName };
    this.allowMessages(this);
    if (key) {
      // The same key encrypts the store, so it may be used only for this bucket.
      const conditions = { StringEquals: { 'kms:EncryptionContext:aws:s3:arn': bucketArn } };
      const actions = ['kms:Decrypt', 'kms:GenerateDataKey'];
      this.role.addToPrincipalPolicy(new PolicyStatement({ actions, resources: [key.keyArn], conditions }));
    }
    Validations.of(this.role).acknowledge({ id: 'AwsSolutions-IAM5', reason: 'Messages are named at run time.' });
    Validations.of(this.bucket).acknowledge({
      id: 'AwsSolutions-S1',
      reason: 'Access logs need a second bucket and a line for every poll.',
    });
  }

  admit(fetcher: Handler): void {
    this.allowMessages(fetcher);
    fetcher.allow(['lambda:InvokeFunction'], [this.function.functionArn]);
  }

  /** There is no `s3:ListBucket`, so a function finds only the messages whose random names it was told. */
  private allowMessages(handler: Handler): void {
    handler.allow(['s3:GetObject', 's3:PutObject', 's3:DeleteObject'], [this.bucket.arnForObjects('mail/*')]);
  }
}
