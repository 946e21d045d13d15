import { messageOf, WeirError } from '../../../base/errors.js';

export function nameOf(error: unknown): string {
  return error instanceof Error ? error.name : '';
}

export function statusOf(error: unknown): number | undefined {
  return (error as { $metadata?: { httpStatusCode?: number } } | undefined)?.$metadata?.httpStatusCode;
}

const ADVICE: [fault: RegExp, advice: string][] = [
  [/^CredentialsProviderError/, 'Sign in to AWS, or set AWS_PROFILE.'],
  [
    /^(ExpiredToken|UnrecognizedClient|InvalidClientTokenId|InvalidAccessKeyId|InvalidSignature|SignatureDoesNotMatch)/,
    'The credentials are wrong or have expired: sign in to AWS again.',
  ],
  [/^Error: Region is missing/, 'Set aws.region in the config, or AWS_REGION.'],
  [/^(KMS\.?|Kms)?AccessDenied/, 'Grant the permission to the role or user that Weir runs as.'],
  [
    /^(ResourceNotFoundException|NoSuchBucket|QueueDoesNotExist)/,
    'Check the account and the region, or run `weir deploy`.',
  ],
];

/** Names the resource that a call failed on and, where the user can put it right, says how. */
export function explainFault(error: unknown, resource: string): Error {
  if (error instanceof WeirError) return error;
  const fault = `${nameOf(error)}: ${messageOf(error)}`;
  const advice = ADVICE.find(([pattern]) => pattern.test(fault))?.[1] ?? 'If this lasts, check the network and AWS.';
  return new WeirError(`Could not use ${resource} (${fault}). ${advice}`, { cause: error });
}
