import { type Account, describeAccount, findAccount } from '../infra/deploy/account.js';
import { readLocation } from '../infra/deploy/parameters.js';
import { WeirError } from '../shared/base/errors.js';
import type { ConfigOutline } from '../shared/config/config.js';
import type { AwsLocation } from '../shared/store/backends/aws/layout.js';
import { openAws } from '../shared/store/backends/aws/open.js';
import type { Store } from '../shared/store/ports/store.js';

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
