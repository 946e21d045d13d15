// How a host's answers lower its rate. The rate falls in steps, each with a floor, because trouble that slowing down
// does not cure must not bring a crawl to a halt. It rises by the clock alone, so recovery needs no write.
import type { Health, HostRow, Slowdown, Tally } from './host-row.js';

const DOUBLES_IN_MS = 60_000;
/** A smaller sample could be chance, such as a few broken pages that lie side by side. */
const JUDGED_AFTER = { requests: 20, spanMs: 2_000 };
const TOO_MANY_ERRORS = 0.3;
/** A host is slow when its latency is above both of these. Changes beneath `floorMs` are only jitter. */
const SLOW = { floorMs: 500, timesUsual: 2 };
/** How fast the usual latency may rise, so that a slower part of a site soon stops counting as trouble. */
const USUAL_DRIFT = 1.15;
/** The share of the rate that is kept after each kind of trouble. */
const KEPT = { afterOneHold: 0.8, atLeast: 0.5, whenSlow: 0.7, ofSustained: 0.7, ofFirstRate: 0.25 };
/**
 * If fewer than `beneath` requests get through between two holds, the estimate of the sustained rate falls to the share
 * `to`.
 */
const FADES = { beneath: 10, to: 0.8 };

const HOLD_MS = { shortest: 100, firstGuess: 1_000, longestGuess: 60_000, longest: 86_400_000 };
/** After this many holds in a row, Weir waits longer than the host asks it to. */
const BELIEVED_HOLDS = 5;
/** Holds further apart than this have nothing to do with each other. */
const RELATED_MS = 60_000;

export const NO_TALLY: Tally = { requests: 0, errors: 0, logMs: 0, spanMs: 0, until: 0 };
const NO_HEALTH: Health = { open: NO_TALLY, accepted: 0 };

export const rateOf = ({ requests, spanMs }: Tally): number => (requests * 1000) / Math.max(1, spanMs);
export const latencyOf = ({ requests, logMs }: Tally): number => Math.exp(logMs / requests);

/** Time that both tallies cover is counted once. */
export function addTallies(a: Tally, b: Tally): Tally {
  const [first, last] = a.until <= b.until ? [a, b] : [b, a];
  return {
    requests: a.requests + b.requests,
    errors: a.errors + b.errors,
    logMs: a.logMs + b.logMs,
    spanMs: Math.max(last.spanMs, first.spanMs + Math.min(last.spanMs, last.until - first.until)),
    until: last.until,
  };
}

/** The most that the host should get now, or `Infinity` once it is well past the rate that troubled it. */
export function ceilingOf({ slowdown }: HostRow, now: number): number {
  if (slowdown === undefined) return Infinity;
  const rate = slowdown.rate * 2 ** (Math.max(0, now - slowdown.at) / DOUBLES_IN_MS);
  return rate < 2 * slowdown.from ? rate : Infinity;
}

function activeSlowdown(row: HostRow, now: number, limit: number): Slowdown | undefined {
  return ceilingOf(row, now) < limit ? row.slowdown : undefined;
}

const slowest = (limit: number): number => Math.min(1, limit / 8);

/** Adds a worker's responses, of which `refused` were throttled. `limit` is the configured rate. */
export function withResponses(row: HostRow, tally: Tally, refused: number, now: number, limit: number): HostRow {
  if (tally.requests === 0 && refused === 0) return row;
  const last = row.health ?? NO_HEALTH;
  const isStale = tally.until - tally.spanMs - last.open.until > RELATED_MS;
  const open = isStale ? tally : addTallies(last.open, tally);
  const health = { ...last, open, accepted: last.accepted + tally.requests - refused };
  if (open.requests < JUDGED_AFTER.requests || open.spanMs < JUDGED_AFTER.spanMs) return { ...row, health };

  const latencyMs = latencyOf(open);
  const errorShare = open.errors / open.requests;
  const erring = errorShare >= TOO_MANY_ERRORS;
  const slow = latencyMs > Math.max(SLOW.floorMs, SLOW.timesUsual * (last.usualMs ?? Infinity));
  // Errors are often quick, and would make every good answer look slow.
  const usualMs = erring
    ? last.usualMs
    : Math.min(latencyMs, USUAL_DRIFT * Math.max(SLOW.floorMs / 4, last.usualMs ?? Infinity));
  const judged = { ...row, health: { ...health, open: NO_TALLY, judged: open, usualMs } };
  if (!erring && !slow) return judged;

  const allowed = Math.min(limit, ceilingOf(row, now));
  const current = Math.min(allowed, rateOf(open));
  const before = activeSlowdown(row, now, limit);
  const from = before?.from ?? Math.max(current, slowest(limit));
  const wanted = current * (erring ? Math.max(KEPT.atLeast, 1 - errorShare) : KEPT.whenSlow);
  const rate = Math.min(allowed, Math.max(wanted, from * KEPT.ofFirstRate, slowest(limit)));
  return { ...judged, slowdown: { ...before, rate, at: now, from, cause: erring ? 'errors' : 'latency' } };
}

/** What a new refusal does to the rate. */
function slowedByRefusal(row: HostRow, now: number, until: number, limit: number): Slowdown | undefined {
  const before = activeSlowdown(row, now, limit);
  const allowed = Math.min(limit, ceilingOf(row, now));
  const slowed = { ...before, at: until, cause: 'throttled' as const };
  if (row.hold === undefined || now - row.hold.until > RELATED_MS) {
    // One refusal says too little to put a number on `unlimited`.
    if (allowed === Infinity) return undefined;
    return { ...slowed, rate: Math.max(slowest(limit), allowed * KEPT.afterOneHold), from: before?.from ?? allowed };
  }
  const accepted = row.health?.accepted ?? 0;
  // The host accepted nothing since the last hold, so a lower rate would not help.
  if (accepted <= 0) return before && { ...before, rate: allowed, at: until };

  const current = Math.min(allowed, ((accepted + 1) * 1000) / Math.max(1, now - row.hold.until));
  const earlier = (before?.sustained ?? 0) * (accepted < FADES.beneath ? FADES.to : 1);
  const sustained = Math.max((accepted * 1000) / (now - row.hold.since), earlier);
  const rate = Math.min(allowed, Math.max(current * KEPT.atLeast, sustained * KEPT.ofSustained, slowest(limit)));
  return { ...slowed, rate, from: before?.from ?? Math.max(current, rate), sustained };
}

export interface HoldRequest {
  /** How long the host said, if it did. */
  waitMs: number | undefined;
  /** The host turned a request away, rather than only saying that its quota is spent. */
  refused: boolean;
}

/** Holds the host back for as long as it said, or else for twice as long as last time. */
export function withHold(row: HostRow, { waitMs, refused }: HoldRequest, now: number, limit: number): HostRow {
  const { hold, health = NO_HEALTH } = row;
  const end = (ms: number): number => Math.ceil(now + Math.min(HOLD_MS.longest, ms));
  // The answers to requests that were already open can only make the hold longer.
  if (hold && hold.until >= now) return { ...row, hold: { ...hold, until: Math.max(hold.until, end(waitMs ?? 0)) } };

  const streak = hold && now - hold.until <= RELATED_MS && health.accepted <= 0 ? hold.streak + 1 : 0;
  const doubled = (ms: number, times: number): number => Math.min(HOLD_MS.longestGuess, ms * 2 ** Math.max(0, times));
  const least = doubled(HOLD_MS.shortest, streak - BELIEVED_HOLDS);
  const until = end(Math.max(least, waitMs ?? doubled(HOLD_MS.firstGuess, streak)));
  return {
    ...row,
    hold: { since: now, until, streak },
    health: { ...health, accepted: 0 },
    slowdown: refused ? slowedByRefusal(row, now, until, limit) : row.slowdown,
  };
}
