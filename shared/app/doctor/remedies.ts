// What to do about a call of the fetcher that AWS refused. A denial's message names the kind of policy that caused it.
import { codeOf, messageOf } from '../../base/errors.js';
import { nameOf } from '../../store/backends/aws/faults.js';
import { failure, type Verdict } from './probe.js';

/** The first that matches is given. */
const REMEDIES: [fault: RegExp, remedy: string][] = [
  [/service control policy|resource control policy/i, "Ask your organisation's administrator to allow that action."],
  [/permissions boundary/i, 'Allow that action in the policy that aws.permissionsBoundary names.'],
  [/VPC endpoint policy/i, "Allow that action in the policy of the VPC's endpoint."],
  [
    /\bkms[.:]|^kms|KMS key/i,
    "Name the key as aws.kmsKey, or as aws.bucketKmsKey if it is your own bucket's, and deploy again. " +
      "The key must be enabled, and its policy must let the account's IAM policies grant its use.",
  ],
  [/resource-based policy/i, "Allow the fetcher's role that action in the resource's own policy."],
  [
    /^(AccessDenied|NotAuthorized)/,
    "Allow the fetcher's role that action, and see that no policy of the resource denies it. `weir deploy` grants all " +
      'that Weir needs, and a new grant can take some seconds to apply.',
  ],
  [
    /^(ResourceNotFound|NoSuchBucket|QueueDoesNotExist)/,
    'It was deleted, or is in another region. Put it back, or run `weir destroy` and `weir deploy`.',
  ],
  [
    /^TimeoutError|ETIMEDOUT|ENETUNREACH|EHOSTUNREACH|ECONNREFUSED|ENOTFOUND/,
    "With aws.vpc, the subnets need a NAT gateway or that service's endpoint, and the security groups must allow HTTPS out.",
  ],
];

/** A call that failed, with the IAM action that it needs. */
export class CallFailed extends Error {}

/** The back end wraps AWS's error in advice for someone at a terminal, which does not apply to the fetcher's role. */
function describe(error: unknown): string {
  let fault = error;
  while (fault instanceof Error && fault.cause && !('$metadata' in fault)) fault = fault.cause;
  const name = nameOf(fault) === 'Error' ? codeOf(fault) : nameOf(fault);
  return name ? `${name}: ${messageOf(fault)}` : messageOf(fault);
}

export function explainCall(error: unknown): Verdict {
  if (!(error instanceof Error && error.cause)) return failure(error);
  const fault = describe(error);
  return {
    status: 'failed',
    message: error instanceof CallFailed ? `${error.message} failed (${fault}).` : fault,
    remedy: REMEDIES.find(([pattern]) => pattern.test(fault))?.[1],
  };
}
