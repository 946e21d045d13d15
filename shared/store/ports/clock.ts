import { randomBytes } from 'node:crypto';

export interface Clock {
  /** Epoch milliseconds. */
  now(): number;
  /** Resolves after `ms`, or at once when the signal aborts. It never rejects. */
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
}

export interface Random {
  /** In [0, 1). */
  fraction(): number;
  /** Letters, digits, `-` and `_` that no other call, here or in another worker, gives. */
  token(): string;
}

/** A stored time that is this far in the future comes from a clock that has since been set back. */
const CLOCK_STEP_MS = 30_000;

/**
 * How far two workers' clocks may differ. It is the tolerance for leases, which must not be voided by such a
 * difference.
 */
export const MAX_SKEW_MS = 120_000;

/**
 * Whether a stored time lies in the future. If so the clock was set back, and a wait that counts from that time must be
 * cut short.
 */
export function isAhead(notedAt: number | undefined, now: number, toleranceMs = CLOCK_STEP_MS): boolean {
  return notedAt !== undefined && notedAt > now + toleranceMs;
}

const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  sleep: (ms, signal) =>
    new Promise((resolve) => {
      if (signal?.aborted) return resolve();
      const wake = (): void => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', wake);
        resolve();
      };
      const timer = setTimeout(wake, Math.min(Math.max(0, ms), LONGEST_TIMER_MS));
      signal?.addEventListener('abort', wake);
    }),
};

export function systemRandom(): Random {
  const prefix = randomBytes(7).toString('hex');
  let count = 0;
  return { fraction: Math.random, token: () => prefix + (count++).toString(36) };
}
