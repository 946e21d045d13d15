// The copies of a config's `${env:}` values. They are no part of the stack, since a template cannot hold a secret.
import { createHash } from 'node:crypto';
import { DeleteParameterCommand, PutParameterCommand, paginateGetParametersByPath } from '@aws-sdk/client-ssm';
import type { Account } from '../../shared/store/backends/aws/account.js';
import { withSsm } from '../../shared/store/backends/aws/parameters.js';
import { envParameterPaths } from '../names.js';
import type { Release } from './canary/template.js';

/**
 * Writes unchanged values too, since the key that encrypts them may have changed. The revision is made from the
 * parameters' versions, so it says nothing about their values.
 */
export async function copyEnvValues(
  account: Account,
  { folder, kmsKey }: { folder: string; kmsKey: string | undefined },
  values: ReadonlyMap<string, string>,
): Promise<{ revision: string }> {
  const versions = createHash('sha256');
  for (const [name, value] of values) {
    const path = `${folder}/${name}`;
    const put = new PutParameterCommand({
      Name: path,
      Value: value,
      Type: 'SecureString',
      KeyId: kmsKey,
      // The free tier, unless the value is over its 4 kB.
      Tier: 'Intelligent-Tiering',
      Overwrite: true,
    });
    const { Version } = await withSsm(account, `copy \${env:${name}} to ${path}`, (ssm) => ssm.send(put));
    versions.update(`${name}:${Version}\n`);
  }
  return { revision: versions.digest('hex').slice(0, 16) };
}

/** Removes every copy but those that these releases read. */
export async function removeEnvValues(account: Account, stack: string, keep: readonly Release[]): Promise<void> {
  const used = new Set(keep.flatMap(({ env }) => env.names.map((name) => `${env.path}/${name}`)));
  for (const Path of envParameterPaths(stack)) {
    await withSsm(account, `remove the unused parameters under ${Path}`, async (ssm) => {
      const unused: string[] = [];
      for await (const { Parameters = [] } of paginateGetParametersByPath({ client: ssm }, { Path })) {
        for (const { Name = '' } of Parameters) if (!used.has(Name)) unused.push(Name);
      }
      for (const Name of unused) await ssm.send(new DeleteParameterCommand({ Name }));
    });
  }
}
