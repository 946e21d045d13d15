import { GetParameterCommand, type Parameter, ParameterNotFound, SSMClient } from '@aws-sdk/client-ssm';
import { type Account, attempt, CLIENT_TIMEOUTS } from './account.js';

export async function withSsm<T>(account: Account, action: string, use: (ssm: SSMClient) => Promise<T>): Promise<T> {
  const ssm = new SSMClient({ ...CLIENT_TIMEOUTS, region: account.region, credentials: account.credentials });
  try {
    return await attempt(action, use(ssm));
  } finally {
    ssm.destroy();
  }
}

export function readParameter(account: Account, name: string): Promise<Parameter | undefined> {
  return withSsm(account, `read the SSM parameter ${name}`, async (ssm) => {
    try {
      return (await ssm.send(new GetParameterCommand({ Name: name }))).Parameter;
    } catch (error) {
      if (error instanceof ParameterNotFound) return undefined;
      throw error;
    }
  });
}
