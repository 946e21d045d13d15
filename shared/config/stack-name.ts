import type { ConfigOutline } from './config.js';

export type Deployment = Pick<ConfigOutline, 'name' | 'aws'>;

/** Names the table, the stack that `weir deploy` makes, and the deployment in its events. */
export function stackName({ name, aws }: Deployment): string {
  return `weir-${name}-${aws.stage}`;
}

/** The SSM parameter that holds the store's `AwsLocation` as JSON, so that commands find the store in any stack. */
export function locationParameter(deployment: Deployment): string {
  return `/weir/${stackName(deployment)}/location`;
}
