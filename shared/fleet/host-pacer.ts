// Keeps one worker's requests to one host within the fleet's rate.
//
// Each request uses up a slot of the host's time, one interval long, and may go as much as the burst allows before
// its slot begins (GCRA). A worker reserves a stretch of that time in the host's row, and cuts slots from it:
//
//   host's time   ──┤ worker A: 4 slots ├┤ worker B: 2 ├┤ A ├──► freeAt
//
// Stretches never overlap and a slot that has passed is not used, so the rate holds however many workers there are,
// and whatever becomes of them. A handover wastes nothing, and a dead worker only the stretch that it had.
import { Postponed } from '../http/failures.js';
import { changeRow, type RowStore, readRow } from '../ports/change-row.js';
import { HOST_ROW_LIFE_MS, type HostRow, held, hostKey, type Limit } from './host-row.js';

/** How stale a worker's view of a hold, or of another source's limit, may be. */
const VIEW_MS = 400;
/** Another source's limit counts at once while it is this fresh, and up to the second age if its run is open. */
const LIMIT_FRESH_MS = 2_000;
const LIMIT_STALE_MS = 60_000;
/** Requests do not all take equally long to reach the host, and it is the host's log that must show the rate. */
const MARGIN = 1.02;
const MAX_JITTER_MS = 250;
/** Timers fire late by about this much. */
const LATENESS_MS = 2;

export interface PacerContext extends RowStore {
  worker: { id: string };
  tuning: { maxWaitMs: number; reserveMs: number };
  isRunning(source: string): Promise<boolean>;
}

export interface Asker extends Limit {
  source: string;
  /** Higher goes first. */
  rank: number;
}

export interface Pace {
  intervalMs: number;
  /** How long before its slot a request may go. */
  earlyMs: number;
}

export interface HostPacer {
  /** Resolves when a request may go. It throws `Postponed` if that is far off, or if the signal aborts first. */
  acquire(asker: Asker, signal: AbortSignal): Promise<void>;
  /** The pace that applies now, and when it is worth asking. */
  outlook(asker: Asker): Promise<Pace & { readyAt: number }>;
  /** Tells the fleet of a source's limit before its first request. */
  announce(asker: Asker): Promise<void>;
  /** Gives the time at which the hold ends. */
  hold(waitMs: number | undefined): Promise<number>;
}

function paceOf({ rate, burst }: Limit): Pace {
  const intervalMs = (1000 / rate) * MARGIN;
  const spare = (burst - 1) * intervalMs;
  return { intervalMs, earlyMs: Math.max(LATENESS_MS, spare - Math.min(spare / 2, MAX_JITTER_MS)) };
}

function withLimit(row: HostRow, { source, rate, burst }: Asker, at: number): HostRow {
  const others = Object.entries(row.limits ?? {}).filter(
    ([name, limit]) => name !== source && limit.at > at - LIMIT_STALE_MS,
  );
  const own = Number.isFinite(rate) ? [[source, { rate, burst, at }] as const] : [];
  return { ...row, limits: Object.fromEntries([...others, ...own]) };
}

export function hostPacer(context: PacerContext, host: string): HostPacer {
  const { clock, tuning, worker } = context;
  const key = hostKey(host);
  let row: HostRow = {};
  let seenAt = Number.NEGATIVE_INFINITY;
  const running = new Map<string, boolean>();
  let stretch = { from: 0, to: 0 };
  let writeMs = 0;
  let waiting = 0;
  let line: Promise<unknown> = Promise.resolve();

  async function change(to: (current: HostRow) => HostRow | undefined): Promise<void> {
    row =
      (await changeRow<HostRow>(context, key, (current) => to(current ?? {}), clock.now() + HOST_ROW_LIFE_MS)) ?? {};
  }

  /** The lowest limit among the sources that are running. */
  async function look(asker: Asker): Promise<Pace> {
    if (Math.abs(clock.now() - seenAt) > VIEW_MS) {
      row = (await readRow<HostRow>(context, key))?.value ?? {};
      seenAt = clock.now();
      running.clear();
    }
    let lowest: Limit = asker;
    for (const [source, limit] of Object.entries(row.limits ?? {})) {
      const age = clock.now() - limit.at;
      const isLower = limit.rate < lowest.rate || (limit.rate === lowest.rate && limit.burst < lowest.burst);
      if (source === asker.source || !isLower || age > LIMIT_STALE_MS) continue;
      if (age > LIMIT_FRESH_MS && !running.has(source)) running.set(source, await context.isRunning(source));
      if (age <= LIMIT_FRESH_MS || running.get(source)) lowest = limit;
    }
    return Number.isFinite(lowest.rate) ? paceOf(lowest) : { intervalMs: 0, earlyMs: 0 };
  }

  function yieldsUntil({ urgent }: HostRow, asker: Asker): number {
    return urgent && urgent.rank > asker.rank && urgent.worker !== worker.id ? urgent.until : 0;
  }

  async function reserve(asker: Asker, { intervalMs, earlyMs }: Pace): Promise<void> {
    const slots = Math.min(waiting, Math.ceil(tuning.reserveMs / intervalMs));
    const length = slots * (intervalMs + (earlyMs > LATENESS_MS ? 0 : LATENESS_MS / 2));
    const began = clock.now();
    let won: typeof stretch | undefined;
    await change((current) => {
      const now = clock.now();
      won = undefined;
      if (yieldsUntil(current, asker) > now) return undefined;
      const from = Math.max(current.freeAt ?? 0, now);
      // The stretch must outlast the write that wins it.
      won = { from, to: Math.max(from, now + 2 * writeMs) + length + LATENESS_MS };
      const outranked = current.urgent !== undefined && current.urgent.rank > asker.rank && current.urgent.until > now;
      const urgent = outranked ? current.urgent : { rank: asker.rank, worker: worker.id, until: won.to };
      return { ...withLimit(current, asker, Math.max(now, won.to - earlyMs)), freeAt: won.to, urgent };
    });
    writeMs = Math.min(1_000, clock.now() - began);
    if (won) stretch = { from: won.from === stretch.to ? stretch.from : won.from, to: won.to };
  }

  async function takeSlot(asker: Asker, signal: AbortSignal): Promise<void> {
    for (;;) {
      const pace = await look(asker);
      const now = clock.now();
      const slot = Math.max(now, stretch.from);
      const fits = slot + pace.intervalMs <= stretch.to;
      const closedUntil = Math.max(row.hold?.until ?? 0, fits || pace.intervalMs === 0 ? 0 : yieldsUntil(row, asker));
      if (closedUntil > now + tuning.maxWaitMs) throw new Postponed(closedUntil, `${host} is held back`);
      if (closedUntil <= now && pace.intervalMs === 0) return;
      if (closedUntil <= now && fits && slot - pace.earlyMs <= now) {
        stretch.from = slot + pace.intervalMs;
        return;
      }
      if (signal.aborted) throw new Postponed(now, 'the worker is stopping');
      if (closedUntil <= now && !fits) await reserve(asker, pace);
      else await clock.sleep(Math.min(VIEW_MS, Math.ceil(Math.max(closedUntil, slot - pace.earlyMs) - now)), signal);
    }
  }

  return {
    acquire(asker, signal) {
      waiting++;
      const turn = line.then(() => takeSlot(asker, signal)).finally(() => waiting--);
      line = turn.catch(() => {});
      return turn;
    },
    async outlook(asker) {
      const pace = await look(asker);
      // On a quick host the time given out is only other workers' turns, and one gets a turn by waiting in line.
      const slow = pace.intervalMs > tuning.maxWaitMs;
      const free = slow ? (row.freeAt ?? 0) - pace.earlyMs : 0;
      return {
        ...pace,
        readyAt: Math.max(row.hold?.until ?? 0, free, pace.intervalMs > 0 ? yieldsUntil(row, asker) : 0),
      };
    },
    async announce(asker) {
      await change((current) =>
        Number.isFinite(asker.rate) || current.limits?.[asker.source]
          ? withLimit(current, asker, clock.now())
          : undefined,
      );
    },
    async hold(waitMs) {
      const now = clock.now();
      row = held(row, now, waitMs) ?? row;
      await change((current) => held(current, now, waitMs));
      return row.hold?.until ?? now;
    },
  };
}
