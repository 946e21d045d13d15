// Checks for changes that CloudFormation would accept, but that would fail or lose rows once a function ran.
import { HeadBucketCommand, S3Client, S3ServiceException } from '@aws-sdk/client-s3';
import { readLocation } from '../../shared/app/workspace/deployed-stack.js';
import { messageOf, UsageError } from '../../shared/base/errors.js';
import type { Deployment } from '../../shared/config/stack-name.js';
import { type Account, CLIENT_TIMEOUTS, describeAccount } from '../../shared/store/backends/aws/account.js';
import { bucketName } from '../names.js';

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

export async function refuseMissingBucket(account: Account, { aws }: Deployment): Promise<void> {
  if (!aws.bucket) return;
  const s3 = new S3Client({ ...CLIENT_TIMEOUTS, region: account.region, credentials: account.credentials });
  try {
    await s3.send(new HeadBucketCommand({ Bucket: aws.bucket }));
  } catch (error) {
    const status = error instanceof S3ServiceException ? error.$metadata.httpStatusCode : undefined;
    // A 403 is no fault, since whoever deploys may have no right to read the bucket.
    if (status === 403) return;
    throw new UsageError(
      `aws.bucket: ${aws.bucket} was not found in ${describeAccount(account)} (${status ?? messageOf(error)}). ` +
        'Create it there, or leave aws.bucket out and Weir makes one.',
    );
  } finally {
    s3.destroy();
  }
}
