import { nextFires } from '../../config/schedule.js';
import { type Clock, isAhead } from '../../store/ports/clock.js';
import type { Scheduled } from '../status/schedule-note.js';

/** A timer stands still while a laptop sleeps, so the clock is read again this often. */
const LONGEST_SLEEP_MS = 10_000;

export function nextFire({ schedule, timeZone }: Scheduled, after: number): number {
  return (schedule && nextFires(schedule, timeZone, after, 1)[0]) ?? Number.POSITIVE_INFINITY;
}

/**
 * Calls `fire` at each scheduled time after `since`, in the order of `sources`. Times that pass during a sleep fire once.
 * Gives the time up to which it has looked, for a later call to go on from.
 */
export async function keepSchedules(
  sources: readonly Scheduled[],
  clock: Clock,
  signal: AbortSignal,
  fire: (source: string, scheduledAt: number) => Promise<void>,
  since = clock.now(),
): Promise<number> {
  const due = new Map(sources.map((source) => [source, nextFire(source, since)]));
  let last = since;
  while (!signal.aborted) {
    const now = clock.now();
    if (isAhead(last, now)) for (const source of sources) due.set(source, nextFire(source, now));
    last = now;
    for (const [source, at] of due) {
      if (at > now) continue;
      await fire(source.name, at);
      due.set(source, nextFire(source, now));
    }
    await clock.sleep(Math.min(LONGEST_SLEEP_MS, Math.min(...due.values()) - clock.now()), signal);
  }
  return last;
}
