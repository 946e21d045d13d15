import { WeirError } from '../../base/errors.js';
import type { ConfigOutline } from '../../config/config.js';
import { type Deployment, locationParameter } from '../../config/stack-name.js';
import { type Account, describeAccount, findAccount } from '../../store/backends/aws/account.js';
import type { AwsLocation } from '../../store/backends/aws/layout.js';
import { openAws } from '../../store/backends/aws/open.js';
import { readParameter } from '../../store/backends/aws/parameters.js';
import type { Store } from '../../store/ports/store.js';

/** Finds the store of this config's name and stage, whether `weir deploy` made it or the construct in another app. */
export async function deployedOpener(outline: ConfigOutline): Promise<() => Store & { close(): void }> {
  const location = await locateDeployed(await findAccount(outline.aws), outline);
  return () => openAws(location);
}

export async function locateDeployed(account: Account, outline: ConfigOutline): Promise<AwsLocation> {
  const location = await readLocation(account, outline);
  if (location) return location;
  throw new WeirError(
    `${outline.name} (stage ${outline.aws.stage}) is not deployed in ${describeAccount(account)}. ` +
      'Run `weir deploy`, or check name, aws.stage and aws.region in the config.',
  );
}

/** For a command that has the fetcher do its work. */
export async function locateFetcher(outline: ConfigOutline): Promise<{ account: Account; fetcher: string }> {
  const account = await findAccount(outline.aws);
  const { fetcher } = await locateDeployed(account, outline);
  if (!fetcher) throw new WeirError('The stack is from an earlier release of Weir. Deploy it again in full.');
  return { account, fetcher };
}

/** Where the deployed store is, if there is one. */
export async function readLocation(account: Account, deployment: Deployment): Promise<AwsLocation | undefined> {
  const parameter = await readParameter(account, locationParameter(deployment));
  return parameter?.Value ? { ...JSON.parse(parameter.Value), region: account.region } : undefined;
}
