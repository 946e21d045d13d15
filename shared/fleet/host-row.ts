// What the whole fleet knows of one host, whatever the source.
import type { RowKey } from '../ports/table.js';

export interface Limit {
  /** Requests a second. */
  rate: number;
  burst: number;
}

export interface HostRow {
  /** The host's time is given out up to here. */
  freeAt?: number | undefined;
  /** It asked for quiet until `until`. `streak` counts holds that followed each other closely. */
  hold?: { until: number; streak: number } | undefined;
  /** The limit of each source that has one, and when it last asked. */
  limits?: Record<string, Limit & { at: number }> | undefined;
  /** Work of this priority has the host until then, and lower ones wait. */
  urgent?: { rank: number; worker: string; until: number } | undefined;
}

export const HOST_ROW_LIFE_MS = 30 * 86_400_000;

export function hostKey(host: string): RowKey {
  return { pk: `#host#${host}`, sk: 'pace' };
}

const FIRST_HOLD_MS = 1_000;
const LONGEST_GUESSED_HOLD_MS = 60_000;
const SHORTEST_HOLD_MS = 100;
const LONGEST_HOLD_MS = 86_400_000;

/** Holds the host back for as long as it said, or else for twice as long as last time. */
export function held(row: HostRow, now: number, waitMs: number | undefined): HostRow | undefined {
  const { until: last, streak: lastStreak } = row.hold ?? { until: 0, streak: 0 };
  // The answers to requests that were already open tell nothing new.
  if (waitMs === undefined && last > now) return undefined;
  const streak = now - last < LONGEST_GUESSED_HOLD_MS ? lastStreak + (last > now ? 0 : 1) : 0;
  const guess = Math.min(LONGEST_GUESSED_HOLD_MS, FIRST_HOLD_MS * 2 ** streak);
  const until = Math.ceil(now + Math.min(LONGEST_HOLD_MS, Math.max(SHORTEST_HOLD_MS, waitMs ?? guess)));
  return until > last ? { ...row, hold: { until, streak } } : undefined;
}
