import PQueue from 'p-queue';
import type { Priority } from '../../base/options/source-options.js';
import { type HostPacer, hostPacer, type PacerContext } from '../../net/hosts/host-pacer.js';
import { noteHost } from '../../net/hosts/host-status.js';

export const RANK: Record<Priority, number> = { low: 0, normal: 1, high: 2 };

/** A worker's state for one host, which all its sources share. */
export interface Host {
  pacer: HostPacer;
  /** Limits how many of the host's tasks run at once, and queues the others. */
  slots: PQueue;
  /** Records that the source uses this host, for `weir status`. It writes once for each run and rate. */
  note(source: string, run: string, rate: number): Promise<void>;
}

const IDLE_HOSTS_KEPT = 1_000;

export function hostTable(context: PacerContext): (name: string) => Host {
  const hosts = new Map<string, Host>();
  let sweepAt = IDLE_HOSTS_KEPT;
  return (name) => {
    const known = hosts.get(name);
    if (known) return known;
    if (hosts.size >= sweepAt) {
      for (const [other, { slots }] of hosts) if (slots.size + slots.pending === 0) hosts.delete(other);
      sweepAt = hosts.size + IDLE_HOSTS_KEPT;
    }
    const slots = new PQueue();
    const noted = new Map<string, string>();
    const host: Host = {
      pacer: hostPacer(context, name, () => slots.size),
      slots,
      async note(source, run, rate) {
        if (noted.get(source) !== `${run} ${rate}`) await noteHost(context, source, name, rate);
        noted.set(source, `${run} ${rate}`);
      },
    };
    hosts.set(name, host);
    return host;
  };
}
