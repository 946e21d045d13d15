// `weir deploy --diff`. It compares templates, since a change set would have to be created, and its code uploaded.
import { readLocation } from '../../shared/app/workspace/deployed-stack.js';
import type { Project } from '../../shared/app/workspace/project.js';
import { describeAccount } from '../../shared/store/backends/aws/account.js';
import { readDeployed } from './canary/deployed.js';
import { releaseOf } from './canary/template.js';
import { withCheckedProject } from './deploy.js';
import { newEnvFolder, readEnvCopies } from './env-parameters.js';
import type { Prompter } from './prompter.js';
import type { TemplateDiff } from './toolkit.js';

export interface EnvChange {
  name: string;
  change: 'add' | 'update' | 'remove';
}

export interface StackDiff extends TemplateDiff {
  stack: string;
  /** The account and the region, in words. */
  where: string;
  /** The `${env:}` values that differ from their deployed copies. No value is given. */
  env: EnvChange[];
}

function compareEnv(copies: ReadonlyMap<string, string>, values: ReadonlyMap<string, string>): EnvChange[] {
  return [...new Set([...copies.keys(), ...values.keys()])].sort().flatMap((name): EnvChange[] => {
    if (copies.get(name) === values.get(name)) return [];
    if (!values.has(name)) return [{ name, change: 'remove' }];
    return [{ name, change: copies.has(name) ? 'update' : 'add' }];
  });
}

/** Makes the checks of a deploy, and says what that deploy would change. It only reads. */
export function diffStack(out: Prompter, config: Project): Promise<StackDiff> {
  return withCheckedProject(config, async ({ project, account, stack, values, releaseIn }) => {
    const isDeployed = (await readLocation(account, project.outline)) !== undefined;
    const folder = isDeployed ? releaseOf(await readDeployed(account, stack))?.env.path : undefined;
    const copies = folder ? await readEnvCopies(account, folder) : new Map<string, string>();
    const { openStacks } = await import('./toolkit.js');
    // A deploy copies the values to a new folder, whose random name would show as a change every time.
    const release = releaseIn(folder || newEnvFolder(stack));
    const diff = await openStacks(account, (text) => out.note(text)).diff({ project, release });
    return { stack, where: describeAccount(account), ...diff, env: compareEnv(copies, values) };
  });
}
