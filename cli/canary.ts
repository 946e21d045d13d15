// The parts of `weir deploy` that start and end a canary.
import { readDeployed } from '../infra/canary/deployed.js';
import { canaryOf, type Release, type Resources, releaseOf } from '../infra/canary/template.js';
import { refuseOtherTerms, type Terms } from '../infra/canary/terms.js';
import { type Account, describeAccount, findAccount } from '../infra/deploy/account.js';
import { removeEnvValues } from '../infra/deploy/env-parameters.js';
import type { Stacks } from '../infra/deploy/toolkit.js';
import { envParameterPaths } from '../infra/names.js';
import type { Prepared } from '../infra/project.js';
import { messageOf, UsageError, WeirError } from '../shared/base/errors.js';
import { valueAt } from '../shared/base/tree.js';
import { outlineConfig } from '../shared/config/config.js';
import { loadConfigFile } from '../shared/config/load.js';
import { stackName } from '../shared/config/stack-name.js';
import type { Flags } from './command-line.js';
import { commandLine } from './command-line.js';
import type { CommandContext } from './context.js';

export interface EndOptions {
  promote?: boolean;
  rollback?: boolean;
  stack?: string;
}

interface CanaryPlan {
  percent: number;
  stable: Resources;
  /** Of the stable code. */
  release: Release;
  /** For the canary's own `${env:}` values, so that the stable code's stay as they are. */
  envPath: string;
}

export interface StartedCanary {
  percent: number;
  version: string | undefined;
  stableVersion: string | undefined;
}

/** A second canary takes the place of the first, beside the same stable code. */
export async function planCanary(account: Account, stack: string, terms: Terms, percent: number): Promise<CanaryPlan> {
  const deployed = await readDeployed(account, stack);
  const stable = canaryOf(deployed)?.stable ?? deployed;
  const release = releaseOf(stable);
  if (!release) {
    throw new WeirError(`${stack} was last deployed by other means. Run \`weir deploy\` once without --canary.`);
  }
  refuseOtherTerms(release.terms, terms);
  const [first, second] = envParameterPaths(stack);
  return { percent, stable, release, envPath: release.env.path === first ? second : first };
}

export async function startCanary(stacks: Stacks, prepared: Prepared, plan: CanaryPlan): Promise<StartedCanary> {
  const { percent, stable } = plan;
  const versions = await stacks.deployCanary(prepared, { percent, stable });
  return { percent, version: versions.candidate, stableVersion: versions.stable };
}

export function describeCanary({ config }: Flags, { percent, version, stableVersion }: StartedCanary): string {
  const ending = (flag: string): string => commandLine({ config }, 'deploy', flag);
  return (
    `The canary, version ${version} in the fetcher's log, gets ${percent}% of the messages, and version ` +
    `${stableVersion} the rest.\nEnd that with ${ending('--promote')} or ${ending('--rollback')}.`
  );
}

/** A plain deploy needs neither a stack nor the right to read one, so without them it goes on in silence. */
export async function noteReplacedCanary({ out }: CommandContext, account: Account, stack: string): Promise<void> {
  const canary = await readDeployed(account, stack).then(canaryOf, () => undefined);
  if (canary) out.note(`This deploy replaces the canary that has ${canary.percent}% of the messages.`);
}

/** Reads only `name` and `aws`, since the config may be half-way through the mending of what the canary showed. */
async function locate({ config }: Flags): Promise<{ stack: string; aws: Parameters<typeof findAccount>[0] }> {
  try {
    const { file, raw } = await loadConfigFile(config, process.cwd());
    const head = { name: valueAt(raw, ['name']), aws: valueAt(raw, ['aws']) };
    const outline = outlineConfig({ ...head, sources: { any: { type: 'site' } } }, { file });
    return { stack: stackName(outline), aws: outline.aws };
  } catch (error) {
    if (!(error instanceof WeirError)) throw error;
    throw new UsageError(`${messageOf(error)}\nTo do without the config, add --stack weir-<name>-<stage>.`);
  }
}

export async function endCanary({ out, flags }: CommandContext, options: EndOptions): Promise<void> {
  const { stack, aws } = options.stack ? { stack: options.stack, aws: {} } : await locate(flags);
  const account = await findAccount(aws);
  const canary = canaryOf(await readDeployed(account, stack));
  if (!canary) throw new WeirError(`${stack} has no canary in ${describeAccount(account)}, so nothing was changed.`);

  const resources = options.promote ? canary.candidate : canary.stable;
  const { openStacks } = await import('../infra/deploy/toolkit.js');
  await openStacks(account, (text) => out.note(text)).restore(stack, resources);
  await removeEnvValues(account, stack, [releaseOf(resources) ?? []].flat());
  await out.result(
    { stack, account: account.id, region: account.region, ended: options.promote ? 'promoted' : 'rolledBack' },
    options.promote
      ? `Promoted the canary of ${stack}. It now does all the work.`
      : `Rolled back the canary of ${stack}. The rows that it wrote stay until their records are read again.`,
  );
}
