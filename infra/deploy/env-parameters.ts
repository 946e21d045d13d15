// The copies of a config's `${env:}` values. They are no part of the stack, since a template cannot hold a secret.
// Each deploy writes a folder of its own, so the running code keeps its values until the stack has changed.
import {
  AddTagsToResourceCommand,
  DeleteParameterCommand,
  PutParameterCommand,
  paginateGetParametersByPath,
} from '@aws-sdk/client-ssm';
import type { AwsOptions } from '../../shared/config/aws.js';
import type { Account } from '../../shared/store/backends/aws/account.js';
import { withSsm } from '../../shared/store/backends/aws/parameters.js';
import { systemClock, systemRandom } from '../../shared/store/ports/clock.js';
import { envParameterRoot } from '../names.js';
import type { Release } from './canary/template.js';

/** SSM takes three writes a second. */
const WRITE_GAP_MS = 350;

export function newEnvFolder(stack: string): string {
  return `${envParameterRoot(stack)}/${systemRandom().token()}`;
}

export async function copyEnvValues(
  account: Account,
  folder: string,
  { kmsKey, tags = {} }: Pick<AwsOptions, 'kmsKey' | 'tags'>,
  values: ReadonlyMap<string, string>,
): Promise<void> {
  const Tags = Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
  for (const [name, Value] of values) {
    const Name = `${folder}/${name}`;
    await withSsm(account, `copy \${env:${name}} to ${Name}`, async (ssm) => {
      // The tier is the free one, unless the value is over its 4 kB. `Overwrite` lets the SDK repeat a call whose reply
      // was lost, and SSM takes no tags along with it.
      const settings = { Type: 'SecureString', KeyId: kmsKey, Tier: 'Intelligent-Tiering', Overwrite: true } as const;
      await ssm.send(new PutParameterCommand({ Name, Value, ...settings }));
      if (Tags.length > 0)
        await ssm.send(new AddTagsToResourceCommand({ ResourceType: 'Parameter', ResourceId: Name, Tags }));
    });
    await systemClock.sleep(WRITE_GAP_MS);
  }
}

/** The values in one folder, by their variables' names. */
export function readEnvCopies(account: Account, Path: string): Promise<Map<string, string>> {
  return withSsm(account, `read the parameters under ${Path}`, async (client) => {
    const copies = new Map<string, string>();
    for await (const { Parameters = [] } of paginateGetParametersByPath({ client }, { Path, WithDecryption: true })) {
      for (const { Name = '', Value = '' } of Parameters) copies.set(Name.slice(Path.length + 1), Value);
    }
    return copies;
  });
}

/** Removes every copy but those that these releases read. */
export async function removeEnvValues(account: Account, stack: string, keep: readonly Release[]): Promise<void> {
  const used = new Set(keep.flatMap(({ env }) => env.names.map((name) => `${env.path}/${name}`)));
  // A stack that 0.1.0 deployed may have copies in the second folder.
  for (const Path of [envParameterRoot(stack), `${envParameterRoot(stack)}-2`]) {
    await withSsm(account, `remove the unused parameters under ${Path}`, async (ssm) => {
      const unused: string[] = [];
      for await (const { Parameters = [] } of paginateGetParametersByPath({ client: ssm }, { Path, Recursive: true })) {
        for (const { Name = '' } of Parameters) if (!used.has(Name)) unused.push(Name);
      }
      for (const Name of unused) {
        await ssm.send(new DeleteParameterCommand({ Name }));
        await systemClock.sleep(WRITE_GAP_MS);
      }
    });
  }
}
