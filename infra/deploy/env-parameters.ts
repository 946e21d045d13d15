// The copies of a config's `${env:}` values. They are no part of the stack, since a template cannot hold a secret.
import { createHash } from 'node:crypto';
import { DeleteParameterCommand, PutParameterCommand, paginateGetParametersByPath } from '@aws-sdk/client-ssm';
import { type Deployment, envParameterPath } from '../names.js';
import type { Account } from './account.js';
import { withSsm } from './parameters.js';

/**
 * Writes unchanged values too, since the key that encrypts them may have changed. The revision is made from the
 * parameters' versions, so it says nothing about their values.
 */
export async function copyEnvValues(
  account: Account,
  deployment: Deployment,
  values: ReadonlyMap<string, string>,
): Promise<{ revision: string }> {
  const versions = createHash('sha256');
  for (const [name, value] of values) {
    const path = `${envParameterPath(deployment)}/${name}`;
    const put = new PutParameterCommand({
      Name: path,
      Value: value,
      Type: 'SecureString',
      KeyId: deployment.aws.kmsKey,
      // The free tier, unless the value is over its 4 kB.
      Tier: 'Intelligent-Tiering',
      Overwrite: true,
    });
    const { Version } = await withSsm(account, `copy \${env:${name}} to ${path}`, (ssm) => ssm.send(put));
    versions.update(`${name}:${Version}\n`);
  }
  return { revision: versions.digest('hex').slice(0, 16) };
}

export function removeEnvValues(account: Account, deployment: Deployment, keep: readonly string[]): Promise<void> {
  const path = envParameterPath(deployment);
  return withSsm(account, `remove the unused parameters under ${path}`, async (ssm) => {
    const unused: string[] = [];
    for await (const { Parameters = [] } of paginateGetParametersByPath({ client: ssm }, { Path: path })) {
      for (const { Name = '' } of Parameters) if (!keep.includes(Name.slice(path.length + 1))) unused.push(Name);
    }
    for (const name of unused) await ssm.send(new DeleteParameterCommand({ Name: name }));
  });
}
