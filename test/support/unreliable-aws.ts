// One fault for the proxy, which makes any call go wrong now and then.
import type { Chance } from '../simulation/chance.js';
import { type AwsCall, type Fault, jsonError, jsonReply, loseReply, s3Error } from './fault-proxy.js';

/** As many tries as the SDK makes, so that the engine meets the failure. */
const OUTAGE_TRIES = 5;

type Service = 'DynamoDB' | 'SQS' | 'S3';

const THROTTLE: Record<Service, Fault> = {
  DynamoDB: jsonError('ProvisionedThroughputExceededException'),
  SQS: jsonError('RequestThrottled'),
  S3: s3Error('SlowDown', 503),
};
const THROTTLE_EVERY: Record<Service, number> = { DynamoDB: 150, SQS: 9, S3: 25 };

/** A batch's records, and a shard that is past its commit point. Each takes effect, and no try is answered. */
const OUTAGES = {
  'staging outage': ({ operation, url }: AwsCall) => operation === 'PutObject' && url.pathname.includes('/staging/'),
  'commit outage': ({ operation, url }: AwsCall) => operation === 'CopyObject' && url.pathname.includes('/data/'),
};

const serviceOf = ({ input }: AwsCall): Service => (input ? (input.QueueUrl ? 'SQS' : 'DynamoDB') : 'S3');

export function unreliableAws(chance: Chance) {
  const byService = Object.keys(THROTTLE).flatMap((service) => [`${service} throttled`, `${service} reply lost`]);
  const injected = Object.fromEntries([...byService, ...Object.keys(OUTAGES), 'unprocessed'].map((kind) => [kind, 0]));
  const calls: Record<Service, number> = { DynamoDB: 0, SQS: 0, S3: 0 };
  const outagePaths: Record<string, string> = {};

  function choose(call: AwsCall): [kind: string, fault: Fault] | undefined {
    for (const [kind, fits] of Object.entries(OUTAGES)) {
      if (!fits(call) || injected[kind] === OUTAGE_TRIES) continue;
      outagePaths[kind] ??= call.url.pathname;
      if (outagePaths[kind] === call.url.pathname) return [kind, loseReply];
    }
    const service = serviceOf(call);
    if (++calls[service] % THROTTLE_EVERY[service] === 0) return [`${service} throttled`, THROTTLE[service]];
    if (calls[service] % 7 === 0) return [`${service} reply lost`, loseReply];
    if (call.operation === 'BatchGetItem' && chance.odds(0.15))
      return ['unprocessed', ({ input }) => jsonReply({ UnprocessedKeys: input.RequestItems })];
    return undefined;
  }

  const fault: Fault = (call) => {
    const chosen = choose(call);
    if (chosen === undefined) return call.forward();
    injected[chosen[0]]++;
    return chosen[1](call);
  };
  return { fault, injected };
}
