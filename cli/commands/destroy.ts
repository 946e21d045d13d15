import { describeAccount, findAccount } from '../../infra/deploy/account.js';
import { removeEnvValues } from '../../infra/deploy/env-parameters.js';
import { readLocation } from '../../infra/deploy/parameters.js';
import { WeirError } from '../../shared/base/errors.js';
import { stackName } from '../../shared/config/stack-name.js';
import type { CommandContext } from '../context.js';

/** Needs no secret, and may be run again after it failed part of the way. */
export default async function destroy({ out, project }: CommandContext, { yes }: { yes?: boolean }): Promise<void> {
  const { outline } = await project();
  const stack = stackName(outline);
  const account = await findAccount(outline.aws);
  const where = describeAccount(account);
  if (!yes && !(await out.confirm(`Destroy ${stack} in ${where}? Its table and bucket are kept.`))) {
    throw new WeirError('Nothing was destroyed.');
  }

  const location = await readLocation(account, outline);
  const { openStacks } = await import('../../infra/deploy/toolkit.js');
  const destroyed = await openStacks(account, (text) => out.note(text)).destroy(stack);
  if (location && !destroyed) {
    throw new WeirError(
      `${outline.name} is deployed in ${where}, but not as the stack ${stack}. ` +
        'Remove the Weir construct from the CDK app that holds it.',
    );
  }
  await removeEnvValues(account, stack, []);

  const kept = location && { table: location.table, bucket: location.bucket };
  const lines = [destroyed ? `Destroyed ${stack}.` : `There is no stack ${stack} in ${where}.`];
  if (kept)
    lines.push(`Kept the table ${kept.table} and the bucket ${kept.bucket}; \`weir deploy\` takes them up again.`);
  await out.result({ stack, account: account.id, region: account.region, destroyed, ...kept }, lines.join('\n'));
}
