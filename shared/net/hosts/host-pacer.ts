// Keeps one worker's requests to one host within the fleet's rate.
//
// Each request uses up a slot of the host's time, one interval long, and may go as much before or after the start of
// its slot as the burst allows (GCRA). A worker reserves a span of that time in the host's row, and cuts
// slots from its reservation:
//
//   host's time   ──┤ worker A: 4 slots ├┤ worker B: 2 ├┤ A ├──► freeAt
//
// Reservations never overlap and a slot that has passed is not used, so the rate holds however many workers there are,
// and whatever becomes of them. A handover wastes no time, and a dead worker wastes only its own reservation.
import PQueue from 'p-queue';
import { Postponed } from '../../base/failures.js';
import { isAhead } from '../../store/ports/clock.js';
import { departures } from './departures.js';
import type { HostRow } from './host-row.js';
import { type HostView, hostView, VIEW_MS, type ViewContext } from './host-view.js';
import { LATENESS_MS, LIMIT_STALE_MS, type Pace, type RateClient, withLimit } from './pace.js';

/** Beyond the longest wait in a worker, how long a host is kept for urgent work that is on its way from the queue. */
const DELIVERY_MS = 2_000;
const ROUNDING_MS = 0.5;

export interface PacerContext extends ViewContext {
  worker: { id: string };
  tuning: { skewMs: number; maxWaitMs: number; reserveMs: number };
}

/** The wait is for this host, which after a redirect need not be the task's own. */
export class HostBusy extends Postponed {
  constructor(
    readonly host: string,
    until: number,
  ) {
    super(until, `${host} cannot be asked yet`);
  }
}

export interface Turn {
  signal: AbortSignal;
  /** Wait however long the line is. Giving up would mean repeating an earlier request, as after a redirect. */
  patient: boolean;
}

export interface HostPacer extends Pick<HostView, 'observe' | 'hold'> {
  /**
   * Resolves when a request may go, with a function to call once it has left. It throws `Postponed` if that is far
   * off, or if the signal aborts first.
   */
  acquire(client: RateClient, turn: Turn): Promise<() => void>;
  /** The length of a slot and, if the wait is cheaper on the queue, when to come back. */
  outlook(client: RateClient): Promise<{ intervalMs: number; dueAt: number | undefined }>;
  /** Tells the fleet of a source's limit before its first request. */
  announce(client: RateClient): Promise<void>;
  /** Writes what this worker has seen of the host, unless the row is fresh enough without it. */
  report(): Promise<void>;
}

/** `backlog` says how many of this worker's tasks for the host have not begun. */
export function hostPacer(context: PacerContext, host: string, backlog: () => number): HostPacer {
  const { clock, tuning, worker } = context;
  const reportMs = 2 * tuning.reserveMs;
  const view = hostView(context, host);
  let leaving = departures(clock);
  const line = new PQueue({ concurrency: 1 });
  let reservation = { from: 0, to: 0, slots: 0, used: 0 };
  let writeMs = 0;
  let latest = 0;

  /** The time now. If the clock has been set back, what this worker had planned by the old one is dropped. */
  function checkedNow(): number {
    const now = clock.now();
    if (isAhead(latest, now, tuning.skewMs)) {
      reservation = { from: 0, to: 0, slots: 0, used: 0 };
      leaving = departures(clock);
    }
    latest = now;
    return now;
  }

  function yieldsUntil({ urgent }: HostRow, client: RateClient): number {
    return urgent && urgent.rank > client.rank && urgent.worker !== worker.id ? urgent.until : 0;
  }

  /** When a worker with no reservation should ask for one. */
  function opensAt(row: HostRow, client: RateClient, { intervalMs, earlyMs }: Pace): number {
    if (intervalMs === 0) return 0;
    const free = (row.freeAt ?? 0) - earlyMs;
    // On a host with a high rate, a worker must be willing to wait out one other reservation, or it never gets a turn.
    const worthWaiting = intervalMs > tuning.maxWaitMs ? 0 : tuning.maxWaitMs + tuning.reserveMs;
    return Math.max(yieldsUntil(row, client), free > clock.now() + worthWaiting ? free : 0);
  }

  /** Work that goes back to the queue keeps its limit in force, and its place ahead of lower priorities. */
  async function keepPlace(client: RateClient, dueAt: number): Promise<void> {
    const outranks = ({ urgent }: HostRow): boolean => urgent !== undefined && urgent.rank < client.rank;
    const lapses = ({ limits }: HostRow): boolean =>
      Number.isFinite(client.rate) && (limits?.[client.source]?.at ?? 0) < dueAt - LIMIT_STALE_MS / 2;
    if (!outranks(view.row) && !lapses(view.row)) return;
    const claim = { rank: client.rank, until: dueAt + tuning.maxWaitMs + DELIVERY_MS };
    await view.change((row) => ({
      ...withLimit(row, client, clock.now(), dueAt),
      urgent: outranks(row) ? claim : row.urgent,
    }));
  }

  /** Twice the last reservation if that was used up, and otherwise as much as was used. This saves writes and waste. */
  function slotsWanted({ intervalMs }: Pace): number {
    const waiting = line.size + 1;
    const likely = reservation.used >= reservation.slots ? 2 * reservation.used : reservation.used;
    return Math.min(
      Math.max(waiting, likely),
      waiting + backlog(),
      Math.max(1, Math.round(tuning.reserveMs / intervalMs)),
    );
  }

  async function reserve(client: RateClient, pace: Pace, patient: boolean): Promise<void> {
    const { intervalMs, earlyMs, lateMs } = pace;
    const slots = slotsWanted(pace);
    const length = slots * intervalMs + (lateMs > 2 * LATENESS_MS ? ROUNDING_MS : LATENESS_MS + slots / 4);
    const began = clock.now();
    let won: typeof reservation | undefined;
    await view.change((row) => {
      const now = clock.now();
      won = undefined;
      if (!patient && opensAt(row, client, pace) > now + (yieldsUntil(row, client) > now ? 0 : tuning.maxWaitMs))
        return undefined;
      // If nobody has reserved after this worker, the rest of its last reservation is carried over.
      const from = row.freeAt === reservation.to ? reservation.from : (row.freeAt ?? 0);
      // The reservation must outlast the write that wins it.
      const to = Math.max(Math.max(from, now + Math.max(0, 2 * writeMs - lateMs)) + length, row.freeAt ?? 0);
      won = { from: Math.max(from, now), to, slots, used: 0 };
      const outranked = row.urgent !== undefined && row.urgent.rank > client.rank && row.urgent.until > now;
      const urgent = outranked ? row.urgent : { rank: client.rank, worker: worker.id, until: to };
      return { ...withLimit(row, client, now, Math.max(now, to - earlyMs)), freeAt: to, intervalMs, urgent };
    });
    writeMs = Math.min(1_000, Math.max(0, clock.now() - began));
    reservation = won ?? reservation;
  }

  /** The row is read during the last of the wait, since a request that waited for the read would miss its slot. */
  async function wait(ms: number, signal: AbortSignal): Promise<void> {
    if (ms > VIEW_MS / 2) await clock.sleep(ms - VIEW_MS / 4, signal);
    else await Promise.all([clock.sleep(ms, signal), view.freshen(ms + 2 * LATENESS_MS)]);
  }

  async function takeSlot(client: RateClient, { signal, patient }: Turn): Promise<() => void> {
    if (view.unreportedMs > reportMs) await view.change(() => undefined);
    for (;;) {
      const pace = await view.look(client);
      const now = checkedNow();
      const slot = Math.max(reservation.from, now - pace.lateMs);
      const fits = slot + pace.intervalMs <= reservation.to;
      const closedUntil = Math.max(view.heldUntil, fits || patient ? 0 : opensAt(view.row, client, pace));
      if (closedUntil > now + tuning.maxWaitMs) throw new HostBusy(host, closedUntil);
      if (closedUntil <= now && pace.intervalMs === 0) return () => {};

      const goAt = closedUntil > now ? closedUntil : Math.max(slot - pace.earlyMs, leaving.nextAt(pace));
      if (fits && goAt <= clock.now()) {
        reservation.from = slot + pace.intervalMs;
        reservation.used++;
        return leaving.expect(pace);
      }
      if (signal.aborted) throw new Postponed(now, 'the worker is stopping');
      // Time is reserved before it comes, so that the write delays nothing.
      const mustWait = view.heldUntil > now || (!patient && yieldsUntil(view.row, client) > now);
      if (!fits && !mustWait) await reserve(client, pace, patient);
      else await wait(Math.ceil(fits ? goAt - now : Math.min(VIEW_MS, closedUntil - now)), signal);
    }
  }

  return {
    acquire: (client, turn) => line.add(() => takeSlot(client, turn), { priority: client.rank }),
    async outlook(client) {
      const own = await view.look(client);
      const { freeAt = 0, intervalMs: last = 0 } = view.row;
      // A worker that has yet to read robots.txt learns of a Crawl-delay from those that have.
      const intervalMs = Math.max(own.intervalMs, freeAt > clock.now() - tuning.maxWaitMs ? last : 0);
      const dueAt = Math.max(view.heldUntil, opensAt(view.row, client, { ...own, intervalMs }));
      if (dueAt <= clock.now() + tuning.maxWaitMs) return { intervalMs, dueAt: undefined };
      await keepPlace(client, dueAt);
      return { intervalMs, dueAt };
    },
    announce: (client) =>
      view.change((row) =>
        Number.isFinite(client.rate) || row.limits?.[client.source] ? withLimit(row, client, clock.now()) : undefined,
      ),
    async report() {
      const { open, judged } = view.row.health ?? {};
      const writtenAt = Math.max(open?.until ?? 0, judged?.until ?? 0);
      if (view.unreportedMs > 0 && clock.now() - writtenAt > reportMs) await view.change(() => undefined);
    },
    observe: view.observe,
    hold: (asked) => view.hold(asked),
  };
}
