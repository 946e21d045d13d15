// Turns the limits that apply to a host into the spacing of its requests.
import type { HostRow, Limit } from './host-row.js';

/** Another source's limit always counts while it is this fresh, and until `LIMIT_STALE_MS` if its run is open. */
const LIMIT_FRESH_MS = 2_000;
export const LIMIT_STALE_MS = 60_000;
/**
 * Requests do not all take equally long to reach the host, and it is the host's log that must show the rate. So part
 * of the burst is left unused, and with no burst to spare the slots are longer.
 */
const MARGIN = { usual: 1.02, noBurst: 1.05 };
const MAX_JITTER_MS = 250;
/** Timers fire late by about this much. Slots shorter than `SHORT_SLOT_MS` must make up for it. */
export const LATENESS_MS = 2;
const SHORT_SLOT_MS = 40;

export interface RateClient extends Limit {
  source: string;
  /** Higher goes first. */
  rank: number;
}

export interface Pace {
  /** The length of a slot; 0 for no limit. */
  intervalMs: number;
  /** How long before, and after, the start of its slot a request may go. */
  earlyMs: number;
  lateMs: number;
  /** The least gap between the times at which requests really leave. */
  leastMs: number;
  /** How far ahead of that spacing a request may leave. */
  toleranceMs: number;
}

export function paceOf(limit: Limit, ceiling: number): Pace {
  const rate = Math.min(limit.rate, ceiling);
  if (rate === Infinity) return { intervalMs: 0, leastMs: 0, earlyMs: 0, lateMs: 0, toleranceMs: 0 };
  const burst = ceiling < limit.rate ? Math.min(limit.burst, Math.ceil(ceiling / 2)) : limit.burst;
  const exactMs = 1000 / rate;
  const spare = (burst - 1) * exactMs;
  const usable = spare - Math.min(spare / 2, MAX_JITTER_MS);
  const short = exactMs < SHORT_SLOT_MS;
  const leastMs = exactMs * MARGIN.usual;
  const intervalMs = burst > 1 || short ? leastMs : exactMs * MARGIN.noBurst;
  const lateMs = Math.max(usable / 2, short ? LATENESS_MS : intervalMs - leastMs);
  return { intervalMs, earlyMs: usable / 2, lateMs, leastMs, toleranceMs: Math.max(usable, short ? LATENESS_MS : 0) };
}

/** A limit's age leaves out a hold, since no source can send a request, and so renew its limit, during one. */
function ageOf(row: HostRow, limit: { at: number }, now: number): number {
  const { since = 0, until = 0 } = row.hold ?? {};
  return now - Math.max(limit.at, limit.at > since - LIMIT_STALE_MS ? until : 0);
}

export function withLimit(row: HostRow, { source, rate, burst }: RateClient, now: number, at = now): HostRow {
  const others = Object.entries(row.limits ?? {}).filter(
    ([name, limit]) => name !== source && ageOf(row, limit, now) < LIMIT_STALE_MS,
  );
  const own = Number.isFinite(rate) ? [[source, { rate, burst, at }] as const] : [];
  return { ...row, limits: Object.fromEntries([...others, ...own]) };
}

/** The lowest rate and the lowest burst among the sources that are running. */
export async function lowestLimit(
  row: HostRow,
  client: RateClient,
  now: number,
  isRunning: (source: string) => Promise<boolean>,
): Promise<Limit> {
  let { rate, burst } = client;
  if (rate === Infinity) burst = Infinity;
  for (const [source, limit] of Object.entries(row.limits ?? {})) {
    if (source === client.source || (limit.rate >= rate && limit.burst >= burst)) continue;
    if (ageOf(row, limit, now) > LIMIT_STALE_MS) continue;
    if (Math.abs(now - limit.at) > LIMIT_FRESH_MS && !(await isRunning(source))) continue;
    rate = Math.min(rate, limit.rate);
    burst = Math.min(burst, limit.burst);
  }
  return { rate, burst };
}
