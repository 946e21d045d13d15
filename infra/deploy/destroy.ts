import { readLocation } from '../../shared/app/workspace/deployed-stack.js';
import { WeirError } from '../../shared/base/errors.js';
import { type Deployment, stackName } from '../../shared/config/stack-name.js';
import { describeAccount, findAccount } from '../../shared/store/backends/aws/account.js';
import { removeEnvValues } from './env-parameters.js';
import type { Prompter } from './prompter.js';

export interface Destroyed {
  stack: string;
  account: string;
  region: string;
  /** The account and the region, in words. */
  where: string;
  /** False if there was no such stack. */
  destroyed: boolean;
  kept: { table: string; bucket: string } | undefined;
}

/** Needs no secret, and may be run again after it failed part of the way. */
export async function destroyStack(out: Prompter, outline: Deployment, { yes }: { yes?: boolean }): Promise<Destroyed> {
  const stack = stackName(outline);
  const account = await findAccount(outline.aws);
  const where = describeAccount(account);
  if (!yes && !(await out.confirm(`Destroy ${stack} in ${where}? Its table and bucket are kept.`))) {
    throw new WeirError('Nothing was destroyed.');
  }

  const location = await readLocation(account, outline);
  const { openStacks } = await import('./toolkit.js');
  const destroyed = await openStacks(account, (text) => out.note(text)).destroy(stack, outline.aws);
  if (location && !destroyed) {
    throw new WeirError(
      `${outline.name} is deployed in ${where}, but not as the stack ${stack}. ` +
        'Remove the Weir construct from the CDK app that holds it.',
    );
  }
  await removeEnvValues(account, stack, []);

  const kept = location && { table: location.table, bucket: location.bucket };
  return { stack, account: account.id, region: account.region, where, destroyed, kept };
}
