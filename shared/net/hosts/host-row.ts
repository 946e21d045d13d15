// What the whole fleet knows of one host, whatever the source.
import { mapValues } from '../../base/collections.js';
import { isAhead } from '../../store/ports/clock.js';

export interface Limit {
  /** Requests a second. */
  rate: number;
  burst: number;
}

/** Responses, summed so that any two tallies can be added. */
export interface Tally {
  requests: number;
  errors: number;
  /** The sum of the latencies' logarithms: their mean is not swayed by one slow page. */
  logMs: number;
  /** How long they took together, idle time left out, and when the last one ended. */
  spanMs: number;
  until: number;
}

export interface Health {
  /** The responses that have not been judged yet. */
  open: Tally;
  /** The last tally that was judged. */
  judged?: Tally | undefined;
  /** The host's latency when it is not in trouble. */
  usualMs?: number | undefined;
  /** Requests that it has answered, and not refused, since its last hold began. */
  accepted: number;
}

/** A rate beneath the configured one. It stands at `rate` until `at`, and rises from there. */
export interface Slowdown {
  rate: number;
  at: number;
  /** The rate at which the trouble began. */
  from: number;
  /** The most that the host has lately accepted from one hold to the next. */
  sustained?: number | undefined;
  cause: 'throttled' | 'errors' | 'latency';
}

export interface HostRow {
  /** The latest time at which any worker wrote the row. */
  at?: number | undefined;
  /** The host's time is reserved up to `freeAt`. The last reservation has slots of `intervalMs`. */
  freeAt?: number | undefined;
  intervalMs?: number | undefined;
  /** The host asked clients to wait. `streak` counts the holds before this one with nothing accepted between them. */
  hold?: { since: number; until: number; streak: number } | undefined;
  /** The limit of each source that has one, and when it last asked. */
  limits?: Record<string, Limit & { at: number }> | undefined;
  /** Lower priorities wait for work of this rank until `until`. Without `worker`, that work is still on the queue. */
  urgent?: { rank: number; worker?: string | undefined; until: number } | undefined;
  health?: Health | undefined;
  slowdown?: Slowdown | undefined;
}

export const HOST_ROW_LIFE_MS = 30 * 86_400_000;

/** If the row was written by a clock that has since been set back, moves all its times back as if it was written now. */
export function pulledBack(row: HostRow, now: number, skewMs: number): HostRow {
  const { freeAt, hold, limits, urgent, health, slowdown } = row;
  // Release 0.1.0 did not note when it wrote the row.
  const at = row.at ?? Math.max(health?.open.until ?? 0, health?.judged?.until ?? 0, hold?.since ?? 0);
  if (!isAhead(at, now, skewMs)) return row;
  const back = (time: number): number => time - (at - now);
  const tallyBack = (tally: Tally): Tally => ({ ...tally, until: Math.max(0, back(tally.until)) });
  return {
    ...row,
    at: now,
    freeAt: freeAt && back(freeAt),
    hold: hold && { ...hold, since: back(hold.since), until: back(hold.until) },
    limits: limits && mapValues(limits, (limit) => ({ ...limit, at: back(limit.at) })),
    urgent: urgent && { ...urgent, until: back(urgent.until) },
    health: health && { ...health, open: tallyBack(health.open), judged: health.judged && tallyBack(health.judged) },
    slowdown: slowdown && { ...slowdown, at: back(slowdown.at) },
  };
}
