import { GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts';
import { CONNECT_OPTIONS } from '../../../base/connecting.js';
import { messageOf, UsageError, WeirError } from '../../../base/errors.js';

/** The AWS account and region that this machine's credentials work in. */
export interface Account {
  id: string;
  region: string;
  credentials: STSClient['config']['credentials'];
}

/** The SDK would otherwise wait for ever on a connection that says nothing. */
export const CLIENT_TIMEOUTS = {
  requestHandler: {
    httpAgent: CONNECT_OPTIONS,
    httpsAgent: CONNECT_OPTIONS,
    connectionTimeout: 10_000,
    requestTimeout: 30_000,
    throwOnRequestTimeout: true,
  },
};

export async function findAccount(aws: {
  account?: string | undefined;
  region?: string | undefined;
}): Promise<Account> {
  const sts = new STSClient({ ...CLIENT_TIMEOUTS, ...(aws.region ? { region: aws.region } : {}) });
  try {
    const region = await sts.config.region().catch(() => {
      throw new UsageError('No AWS region is set. Set aws.region in the config, or AWS_REGION.');
    });
    await sts.config.credentials().catch((error: unknown) => {
      throw new WeirError(
        `No AWS credentials were found (${messageOf(error)}). ` +
          'Set AWS_PROFILE and sign in, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.',
      );
    });
    const { Account: id = '' } = await attempt('check the AWS credentials', sts.send(new GetCallerIdentityCommand()));
    if (aws.account !== undefined && aws.account !== id) {
      throw new UsageError(
        `aws.account is ${aws.account}, but these credentials are for ${id}. Choose others with AWS_PROFILE.`,
      );
    }
    return { id, region, credentials: sts.config.credentials };
  } finally {
    sts.destroy();
  }
}

export function describeAccount({ id, region }: Account): string {
  return `account ${id}, region ${region}`;
}

/** Turns an error from AWS into a `WeirError`, which is printed with no stack trace, since only the user can put it right. */
export async function attempt<T>(action: string, call: Promise<T>): Promise<T> {
  try {
    return await call;
  } catch (error) {
    if (error instanceof WeirError) throw error;
    throw new WeirError(`Could not ${action}: ${messageOf(error)}`, { cause: error });
  }
}
