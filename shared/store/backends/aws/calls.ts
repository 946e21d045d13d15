import pLimit from 'p-limit';
import pMap from 'p-map';
import { CONNECT_OPTIONS } from '../../../base/connecting.js';
import { systemClock } from '../../ports/clock.js';
import { explainFault } from './faults.js';

export interface Connection {
  region?: string | undefined;
  /** In place of AWS's own addresses, and of `AWS_ENDPOINT_URL`. */
  endpoint?: string | undefined;
  /** How long a call may be silent before it is sent again. */
  timeoutMs?: number | undefined;
}

/**
 * The most calls that one client has open. The SDK pools 50 sockets, and a call's time-out runs while it waits for a
 * socket.
 */
export const MAX_OPEN_CALLS = 32;

const TIMEOUT_MS = 10_000;
const SDK_ATTEMPTS = 5;
const MAX_ROUNDS = 8;
const FIRST_BACKOFF_MS = 25;

/** The SDK has no time-outs of its own, and only logs a `requestTimeout` unless it is told to throw. */
export function clientConfig({ region, endpoint, timeoutMs = TIMEOUT_MS }: Connection) {
  return {
    region,
    endpoint,
    maxAttempts: SDK_ATTEMPTS,
    requestHandler: {
      httpAgent: CONNECT_OPTIONS,
      httpsAgent: CONNECT_OPTIONS,
      connectionTimeout: timeoutMs,
      socketTimeout: timeoutMs,
      // Limits a call that keeps sending bytes and never ends. It is longer, so that a large upload can finish.
      requestTimeout: 6 * timeoutMs,
      throwOnRequestTimeout: true,
    },
  };
}

export type Call = <T>(send: () => Promise<T>) => Promise<T>;

/** Bounds the open calls to one resource, and names it in their errors. */
export function callsTo(resource: string): Call {
  const limit = pLimit(MAX_OPEN_CALLS);
  return (send) =>
    limit(send).catch((error) => {
      throw explainFault(error, resource);
    });
}

/**
 * After a failure no further call is started, but open ones are awaited: Lambda would freeze a stray call, which could
 * then take effect much later.
 */
export async function inParallel<T, R>(items: readonly T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const failures: unknown[] = [];
  const attempt = (item: T) => (failures.length > 0 ? undefined : work(item).catch((error) => failures.push(error)));
  const results = await pMap(items, attempt, { concurrency: MAX_OPEN_CALLS });
  if (failures.length > 0) throw failures[0];
  return results as R[];
}

export function inChunks<T>(items: readonly T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}

function backOff(round: number): Promise<void> {
  return systemClock.sleep(FIRST_BACKOFF_MS * 2 ** round * (0.5 + Math.random() / 2));
}

/** AWS answers 200 to a batch that it did only in part, and the SDK leaves the rest to us. `send` gives that rest. */
export async function sendUntilDone<T>(batch: T[], send: (rest: T[]) => Promise<T[]>): Promise<void> {
  let rest = batch;
  for (let stalled = 0; ; ) {
    const left = await send(rest);
    if (left.length === 0) return;
    stalled = left.length < rest.length ? 0 : stalled + 1;
    if (stalled === MAX_ROUNDS) {
      throw new Error(`${left.length} of a batch of ${batch.length} stayed unprocessed after ${MAX_ROUNDS} tries`);
    }
    rest = left;
    await backOff(stalled);
  }
}

/** Retries `send` after the transient errors that the SDK itself does not retry. */
export async function retrying<T>(isPassing: (error: unknown) => boolean, send: () => Promise<T>): Promise<T> {
  for (let round = 1; ; round++) {
    try {
      return await send();
    } catch (error) {
      if (round === SDK_ATTEMPTS || !isPassing(error)) throw error;
      await backOff(round);
    }
  }
}
