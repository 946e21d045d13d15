// A lease gives one worker the use of a row for a time. The holder renews it while it works, so the lease of a worker
// that has died runs out. A frozen worker may lose its lease without knowing, so no write may rely on a lease alone.
import { messageOf } from '../base/errors.js';
import type { Log } from '../base/log.js';
import { changeRow, type RowStore } from './change-row.js';
import { type Clock, isAhead, MAX_SKEW_MS } from './ports/clock.js';
import type { Worker } from './ports/store.js';
import type { RowKey } from './ports/table.js';

/** The length of the leases on a lane and on a source's keeper. */
export const LEASE_MS = 60_000;

export interface Lease {
  /** If this worker is known to be dead, the lease is free at once. */
  worker?: string | undefined;
  /** Tells this lease from any other on the row. The OAuth rows of 0.1.0 have none, and their leases only run out. */
  token: string;
  until: number;
}

/** The value of a row that can be leased. */
export interface Leased {
  lease?: Lease | undefined;
}

export interface LeaseTiming {
  leaseMs: number;
  /** How often the holder checks whether a renewal is due. */
  watchMs: number;
  /** How much of the lease passes before it is renewed. The default is a third. */
  renewAfterMs?: number | undefined;
}

export interface LeaseHolder extends RowStore {
  worker?: Worker | undefined;
  log?: Log | undefined;
  tuning: LeaseTiming;
}

export function newLease({ worker, random, clock, tuning }: LeaseHolder): Lease {
  return { worker: worker?.id, token: random.token(), until: clock.now() + tuning.leaseMs };
}

/** A lease that seems to begin in the future was taken before a clock was set back, and does not hold. */
export function isHeld(
  row: Leased | undefined,
  { clock, worker }: { clock: Clock; worker?: Worker | undefined },
  leaseMs = LEASE_MS,
): boolean {
  const [lease, now] = [row?.lease, clock.now()];
  if (lease === undefined || lease.until <= now || isAhead(lease.until - leaseMs, now, MAX_SKEW_MS)) return false;
  return lease.worker === undefined || !worker?.isDead(lease.worker);
}

export interface HeldLease {
  key: RowKey;
  lease: Lease;
  /** For a row that expires, since a renewal writes the whole row. */
  expiresAt?: number | undefined;
}

/** Gives the lease a new end, or removes it. False if the row no longer has this lease, and always after a removal. */
async function setLeaseEnd(store: RowStore, { key, lease, expiresAt }: HeldLease, until?: number): Promise<boolean> {
  const next = until === undefined ? undefined : { ...lease, until };
  const change = (row?: Leased): Leased | undefined =>
    row?.lease?.token === lease.token ? { ...row, lease: next } : undefined;
  return (await changeRow<Leased>(store, key, change, expiresAt))?.lease?.token === lease.token;
}

export async function releaseLease(store: RowStore, held: HeldLease): Promise<void> {
  await setLeaseEnd(store, held);
}

/**
 * Runs `work` while renewing a lease. The signal that `work` gets aborts with `signal`, when `isWanted` says no, when
 * the lease is lost, and when a renewal fails. After a failure the renewals go on, for work that cannot stop at once.
 */
export async function whileLeased<T>(
  holder: LeaseHolder,
  { signal, isWanted, ...held }: HeldLease & { signal?: AbortSignal; isWanted?: () => Promise<boolean> },
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const { clock, log } = holder;
  const { leaseMs, watchMs, renewAfterMs = leaseMs / 3 } = holder.tuning;
  const row = `${held.key.pk} ${held.key.sk}`;
  const stop = new AbortController();
  const ended = new AbortController();
  const abort = (): void => stop.abort();
  if (signal?.aborted) abort();
  signal?.addEventListener('abort', abort);
  let { until } = held.lease;

  /** False if the lease is lost. */
  async function renewIfDue(): Promise<boolean> {
    if (isWanted && !(await isWanted())) abort();
    const now = clock.now();
    // This is negative once the clock has been set back.
    const passedMs = now - (until - leaseMs);
    if (passedMs >= 0 && passedMs < renewAfterMs) return true;
    const isKept = await setLeaseEnd(holder, held, now + leaseMs);
    until = now + leaseMs;
    return isKept;
  }

  async function watch(): Promise<void> {
    for (let hasWarned = false; ; ) {
      await clock.sleep(watchMs, ended.signal);
      if (ended.signal.aborted) return;
      try {
        if (await renewIfDue()) continue;
        log?.('debug', 'A lease has been lost.', { row });
        return abort();
      } catch (error) {
        if (!hasWarned) log?.('warn', 'A lease could not be renewed.', { row, error: messageOf(error) });
        hasWarned = true;
        abort();
      }
    }
  }

  const watching = watch();
  try {
    return await work(stop.signal);
  } finally {
    signal?.removeEventListener('abort', abort);
    ended.abort();
    await watching;
  }
}

/** Runs `work` unless another worker holds the row's lease. That only saves effort: two at once must still be safe. */
export async function ifNobodyElse(
  holder: LeaseHolder,
  key: RowKey,
  signal: AbortSignal,
  work: (signal: AbortSignal) => Promise<void>,
): Promise<boolean> {
  const lease = newLease(holder);
  const row = await changeRow<Leased>(holder, key, (current) => (isHeld(current, holder) ? undefined : { lease }));
  if (row?.lease?.token !== lease.token) return false;
  try {
    await whileLeased(holder, { key, lease, signal }, work);
    return true;
  } finally {
    await releaseLease(holder, { key, lease });
  }
}
