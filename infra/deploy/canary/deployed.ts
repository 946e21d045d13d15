import { CloudFormationClient, DescribeStacksCommand, GetTemplateCommand } from '@aws-sdk/client-cloudformation';
import { parse } from 'yaml';
import { WeirError } from '../../../shared/base/errors.js';
import { type Account, attempt, CLIENT_TIMEOUTS, describeAccount } from '../../../shared/store/backends/aws/account.js';
import type { Resources } from './template.js';

async function read(client: CloudFormationClient, StackName: string, where: string): Promise<Resources> {
  const described = await client.send(new DescribeStacksCommand({ StackName })).catch((error: Error) => {
    if (!/does not exist/.test(error.message)) throw error;
    throw new WeirError(`There is no stack ${StackName} in ${where}. Run \`weir deploy\` first, with no other flag.`);
  });
  const status = described.Stacks?.[0]?.StackStatus;
  // While the stack is changing, its template describes a state that it may never reach.
  if (status?.endsWith('_IN_PROGRESS')) {
    throw new WeirError(`${StackName} is being changed (${status}). Try again when that has ended.`);
  }
  const { TemplateBody = '' } = await client.send(new GetTemplateCommand({ StackName }));
  return parse(TemplateBody).Resources;
}

/** The resources of the template that the stack has now. */
export async function readDeployed(account: Account, stack: string): Promise<Resources> {
  const client = new CloudFormationClient({
    ...CLIENT_TIMEOUTS,
    region: account.region,
    credentials: account.credentials,
  });
  try {
    return await attempt(`read the stack ${stack}`, read(client, stack, describeAccount(account)));
  } finally {
    client.destroy();
  }
}
