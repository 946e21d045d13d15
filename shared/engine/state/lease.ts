import { changeRow, type RowStore } from '../../store/change-row.js';
import { type Clock, isAhead, MAX_SKEW_MS } from '../../store/ports/clock.js';
import type { Worker } from '../../store/ports/store.js';
import type { RowKey } from '../../store/ports/table.js';
import { LEASE_MS } from '../context/tuning.js';
import type { Engine } from '../worker/engine.js';

export interface Lease {
  worker: string;
  token: string;
  until: number;
}

export interface Leased {
  lease?: Lease | undefined;
}

export type Holder = RowStore & Pick<Engine, 'worker' | 'tuning'>;

export function newLease({ worker, random, clock, tuning }: Holder): Lease {
  return { worker: worker.id, token: random.token(), until: clock.now() + tuning.leaseMs };
}

export function isHeld(
  row: Leased | undefined,
  { clock, worker }: { clock: Clock; worker?: Worker | undefined },
): boolean {
  const [lease, now] = [row?.lease, clock.now()];
  if (lease === undefined || lease.until <= now || isAhead(lease.until - LEASE_MS, now, MAX_SKEW_MS)) return false;
  return !worker?.isDead(lease.worker);
}

/**
 * Runs `work` while renewing a lease. Its signal aborts with `signal`, when the lease is lost, or when `isWanted`
 * says no.
 */
export async function whileLeased<T>(
  engine: Holder,
  {
    key,
    lease,
    signal,
    isWanted,
  }: { key: RowKey; lease: Lease; signal: AbortSignal; isWanted?: () => Promise<boolean> },
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const { clock, tuning } = engine;
  const stop = new AbortController();
  const over = new AbortController();
  const abort = (): void => stop.abort();
  if (signal.aborted) abort();
  signal.addEventListener('abort', abort);

  const watch = async (): Promise<void> => {
    let until = lease.until;
    for (;;) {
      await clock.sleep(tuning.watchMs, over.signal);
      if (over.signal.aborted) return;
      if (isWanted && !(await isWanted())) abort();
      // More than the whole lease is left once the clock has been set back.
      const leftMs = until - clock.now();
      if (leftMs > (tuning.leaseMs * 2) / 3 && leftMs <= tuning.leaseMs) continue;
      until = clock.now() + tuning.leaseMs;
      const renewed = await changeRow<Leased>(engine, key, (row) =>
        row?.lease?.token === lease.token ? { ...row, lease: { ...lease, until } } : undefined,
      );
      if (renewed?.lease?.token !== lease.token) return abort();
    }
  };
  // A lease that cannot be renewed is as good as lost.
  const watching = watch().catch(abort);
  try {
    return await work(stop.signal);
  } finally {
    signal.removeEventListener('abort', abort);
    over.abort();
    await watching;
  }
}

/** Runs `work` unless another worker is at it. That only saves effort: `work` must be safe beside its twin. */
export async function ifNobodyElse(
  engine: Holder,
  key: RowKey,
  signal: AbortSignal,
  work: (signal: AbortSignal) => Promise<void>,
): Promise<boolean> {
  const lease = newLease(engine);
  const row = await changeRow<Leased>(engine, key, (current) => (isHeld(current, engine) ? undefined : { lease }));
  if (row?.lease?.token !== lease.token) return false;
  try {
    await whileLeased(engine, { key, lease, signal }, work);
    return true;
  } finally {
    await changeRow<Leased>(engine, key, (current) => (current?.lease?.token === lease.token ? {} : undefined));
  }
}
