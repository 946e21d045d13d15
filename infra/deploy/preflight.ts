// Checks for changes that CloudFormation would accept, but that would fail or lose rows once a function ran.
import { GetBucketEncryptionCommand, HeadBucketCommand, S3Client } from '@aws-sdk/client-s3';
import { readLocation } from '../../shared/app/workspace/deployed-stack.js';
import { messageOf, UsageError } from '../../shared/base/errors.js';
import type { Deployment } from '../../shared/config/stack-name.js';
import { type Account, attempt, CLIENT_TIMEOUTS, describeAccount } from '../../shared/store/backends/aws/account.js';
import { statusOf } from '../../shared/store/backends/aws/faults.js';
import { readParameter } from '../../shared/store/backends/aws/parameters.js';
import { bootstrapParameter, bucketName } from '../names.js';

/** The table records which rows were written, so a new output location would never receive the earlier rows. */
export async function refuseMovedOutput(account: Account, deployment: Deployment): Promise<void> {
  const current = await readLocation(account, deployment);
  if (!current) return;
  const { bucket = bucketName(deployment, account.id, account.region), prefix } = deployment.aws;
  const [from, to] = [`s3://${current.bucket}/${current.prefix ?? ''}`, `s3://${bucket}/${prefix}`];
  if (from === to) return;
  throw new UsageError(
    `aws.bucket and aws.prefix would move the output from ${from} to ${to}, away from the rows written so far. ` +
      'Deploy under another aws.stage to start afresh, or run `weir destroy`, copy the objects over and deploy again.',
  );
}

/** Weir never bootstraps under a qualifier, since that would take over the account's usual bootstrap stack. */
export async function refuseMissingBootstrap(account: Account, { aws: { qualifier } }: Deployment): Promise<void> {
  if (qualifier === undefined || (await readParameter(account, bootstrapParameter(qualifier)))) return;
  throw new UsageError(
    `aws.qualifier: the CDK is not bootstrapped as ${qualifier} in ${describeAccount(account)}. Check the spelling, ` +
      `or run: npx aws-cdk bootstrap aws://${account.id}/${account.region} --qualifier ${qualifier} ` +
      `--toolkit-stack-name CDKToolkit-${qualifier.replaceAll('_', '-')}`,
  );
}

async function refuseMissingBucket(s3: S3Client, Bucket: string, account: Account): Promise<void> {
  await s3.send(new HeadBucketCommand({ Bucket })).catch((error: unknown) => {
    // A 403 is no fault, since whoever deploys may have no right to read the bucket.
    if (statusOf(error) === 403) return;
    throw new UsageError(
      `aws.bucket: ${Bucket} was not found in ${describeAccount(account)} (${statusOf(error) ?? messageOf(error)}). ` +
        'Create it there, or leave aws.bucket out and Weir makes one.',
    );
  });
}

/** The id, alias or ARN of the bucket's default key. Nothing if it has none, or if whoever deploys may not ask. */
async function readBucketKey(s3: S3Client, Bucket: string): Promise<string | undefined> {
  try {
    const { ServerSideEncryptionConfiguration: found } = await s3.send(new GetBucketEncryptionCommand({ Bucket }));
    return found?.Rules?.[0]?.ApplyServerSideEncryptionByDefault?.KMSMasterKeyID;
  } catch (error) {
    if (statusOf(error) === 403 || statusOf(error) === 404) return undefined;
    throw error;
  }
}

function refuseUngrantedKey(key: string | undefined, { bucket, bucketKmsKey, kmsKey }: Deployment['aws']): void {
  // AWS's own key for S3 needs no grant.
  if (!key || key.endsWith('alias/aws/s3')) return;
  // Only KMS knows which key an alias stands for, so the config is trusted then.
  const isGranted = (arn: string | undefined): boolean =>
    arn !== undefined && (key.includes('alias/') || arn === key || arn.endsWith(`/${key}`));
  if (isGranted(bucketKmsKey) || isGranted(kmsKey)) return;
  throw new UsageError(
    `aws.bucket: ${bucket} is encrypted with the KMS key ${key}, and would refuse every write. ` +
      "Set aws.bucketKmsKey to that key's ARN.",
  );
}

export async function refuseUnusableBucket(account: Account, { aws }: Deployment): Promise<void> {
  if (!aws.bucket) return;
  const s3 = new S3Client({ ...CLIENT_TIMEOUTS, region: account.region, credentials: account.credentials });
  try {
    await refuseMissingBucket(s3, aws.bucket, account);
    refuseUngrantedKey(await attempt(`read how ${aws.bucket} is encrypted`, readBucketKey(s3, aws.bucket)), aws);
  } finally {
    s3.destroy();
  }
}
