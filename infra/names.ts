// Every name that must be the same in a later deploy. No CDK is imported here.
import { createHash } from 'node:crypto';
import { type Deployment, stackName } from '../shared/config/stack-name.js';

/** At most 63 characters for any region. The digest keeps apart names that differ only in case or past the cut. */
export function bucketName(deployment: Deployment, account: string, region: string): string {
  const name = stackName(deployment);
  const digest = createHash('sha256').update(name).digest('hex').slice(0, 6);
  return `${name.toLowerCase().slice(0, 26)}-${digest}-${account}-${region}`;
}

/** `weir deploy` copies `${env:NAME}` to `<this>/<a token of that deploy>/NAME`. */
export function envParameterRoot(stack: string): string {
  return `/weir/${stack}/env`;
}

/** The parameter by which the CDK's bootstrap stack is found. The default is the CDK's own. */
export function bootstrapParameter(qualifier = 'hnb659fds'): string {
  return `/cdk-bootstrap/${qualifier}/version`;
}
