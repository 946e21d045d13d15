// The parts of `weir deploy` that start and end a canary.

import { messageOf, UsageError, WeirError } from '../../../shared/base/errors.js';
import { valueAt } from '../../../shared/base/tree.js';
import { outlineConfig } from '../../../shared/config/config.js';
import type { Selection } from '../../../shared/config/environment.js';
import { loadConfigFile } from '../../../shared/config/load.js';
import { stackName } from '../../../shared/config/stack-name.js';
import { type Account, describeAccount, findAccount } from '../../../shared/store/backends/aws/account.js';
import type { Prepared } from '../../bundle/project.js';
import { removeEnvValues } from '../env-parameters.js';
import type { Prompter } from '../prompter.js';
import type { Stacks } from '../toolkit.js';
import { readDeployed } from './deployed.js';
import { canaryOf, type Release, type Resources, releaseOf } from './template.js';
import { refuseOtherTerms, type Terms } from './terms.js';

export interface EndOptions {
  promote?: boolean;
  rollback?: boolean;
  stack?: string;
}

interface CanaryPlan {
  percent: number;
  stable: Resources;
  /** The release of the stable code. */
  release: Release;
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
  return { percent, stable, release };
}

export async function startCanary(stacks: Stacks, prepared: Prepared, plan: CanaryPlan): Promise<StartedCanary> {
  const { percent, stable } = plan;
  const versions = await stacks.deployCanary(prepared, { percent, stable });
  return { percent, version: versions.candidate, stableVersion: versions.stable };
}

/** A plain deploy needs neither a stack nor the right to read one, so without them it goes on in silence. */
export async function noteReplacedCanary(out: Prompter, account: Account, stack: string): Promise<void> {
  const canary = await readDeployed(account, stack).then(canaryOf, () => undefined);
  if (canary) out.note(`This deploy replaces the canary that has ${canary.percent}% of the messages.`);
}

/**
 * Reads only `name` and `aws`, since the user may be half-way through editing the rest to mend what the canary showed.
 */
async function locate(
  config: string | undefined,
  selection: Selection | undefined,
): Promise<{ stack: string; aws: Parameters<typeof findAccount>[0] }> {
  try {
    const { file, raw } = await loadConfigFile(config, process.cwd(), selection);
    const head = { name: valueAt(raw, ['name']), aws: valueAt(raw, ['aws']) };
    const outline = outlineConfig({ ...head, sources: { any: { type: 'site' } } }, { file });
    return { stack: stackName(outline), aws: outline.aws };
  } catch (error) {
    if (!(error instanceof WeirError)) throw error;
    throw new UsageError(`${messageOf(error)}\nTo do without the config, add --stack weir-<name>-<stage>.`);
  }
}

/** Promotes the canary or rolls it back. `config` is the path of the config, if the user gave one. */
export async function endCanary(
  out: Prompter,
  config: string | undefined,
  options: EndOptions,
  selection?: Selection,
): Promise<{ stack: string; account: string; region: string }> {
  const { stack, aws } = options.stack ? { stack: options.stack, aws: {} } : await locate(config, selection);
  const account = await findAccount(aws);
  const canary = canaryOf(await readDeployed(account, stack));
  if (!canary) throw new WeirError(`${stack} has no canary in ${describeAccount(account)}, so nothing was changed.`);

  const resources = options.promote ? canary.candidate : canary.stable;
  const { openStacks } = await import('../toolkit.js');
  await openStacks(account, (text) => out.note(text)).restore(stack, resources);
  await removeEnvValues(account, stack, [releaseOf(resources) ?? []].flat());
  return { stack, account: account.id, region: account.region };
}
