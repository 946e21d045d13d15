// Gives each proxy to one worker at a time for each host. A host's leases share a row, so that a worker takes, and
// gives back, all that it needs for a batch in one write.

import { changeRow, type RowStore } from '../../store/change-row.js';
import { proxyLeasesKey } from '../../store/layout.js';
import { isAhead, MAX_SKEW_MS } from '../../store/ports/clock.js';
import type { Worker } from '../../store/ports/store.js';
import { HOST_ROW_LIFE_MS } from './host-row.js';

export interface LeaseContext extends RowStore {
  worker: Worker;
}

interface ProxyLease {
  worker: string;
  source: string;
  ids: string[];
  until: number;
}

interface LeaseRow {
  leases: ProxyLease[];
  /** A worker found none free, and will be back by then. */
  wantedUntil?: number | undefined;
}

export interface LeaseRequest {
  source: string;
  host: string;
  /** The best first. */
  ids: string[];
  most: number;
  /** Those with a request open, which must not pass to another worker. */
  inUse: string[];
  until: number;
  /** When this worker will ask again if it gets none. */
  backAt: number;
}

/** Replaces this worker's lease for the source, and gives the proxies that it may now choose from. */
export async function leaseProxies(context: LeaseContext, request: LeaseRequest): Promise<string[]> {
  const { clock, worker } = context;
  const { source, host, ids, most, inUse, until, backAt } = request;
  let won: string[] = [];
  const take = (row: LeaseRow = { leases: [] }): LeaseRow => {
    const now = clock.now();
    // Another worker's lease cannot end much later than the one that is asked for now.
    const isLive = (lease: ProxyLease): boolean =>
      lease.until > now && !(until > 0 && isAhead(lease.until, until, MAX_SKEW_MS)) && !worker.isDead(lease.worker);
    const others = row.leases.filter((lease) => (lease.worker === worker.id ? lease.source !== source : isLive(lease)));
    const taken = new Set(others.flatMap((lease) => (lease.worker === worker.id ? [] : lease.ids)));
    const free = ids.filter((id) => !taken.has(id));
    const isWanted = (row.wantedUntil ?? 0) > now;
    won = free.slice(0, Math.min(most, isWanted ? Math.ceil(free.length / 2) : most));
    const mine = [...new Set([...won, ...inUse])];
    return {
      leases: mine.length > 0 ? [...others, { worker: worker.id, source, ids: mine, until }] : others,
      wantedUntil: won.length === 0 && ids.length > 0 ? backAt : row.wantedUntil,
    };
  };
  await changeRow<LeaseRow>(context, proxyLeasesKey(host), take, clock.now() + HOST_ROW_LIFE_MS);
  return won;
}

export async function releaseProxies(context: LeaseContext, source: string, host: string): Promise<void> {
  await leaseProxies(context, { source, host, ids: [], most: 0, inUse: [], until: 0, backAt: 0 });
}
