// On AWS nothing runs between messages, so each source's keeper is woken by a chain of delayed messages, called ticks.
// A row holds the token of the one valid tick. Any other tick is a duplicate, and is dropped.

import { changeRow, type RowStore, readRow } from '../../store/change-row.js';
import { tickKey } from '../../store/layout.js';
import { MAX_DELAY_MS } from '../../store/ports/queue.js';
import type { FrontierPorts } from '../context/ports.js';
import { sendMessages } from '../state/messages.js';

/** A tick that is this late may be lost. */
const OVERDUE_MS = 10_000;
/** Queue delays are whole seconds, so a tick that is this much later than wanted is good enough. */
const SOON_ENOUGH_MS = 1_000;

interface Tick {
  token?: string;
  at?: number;
}

/**
 * Makes sure that the keeper wakes by `at`. A time beyond the queue's longest delay is left to the five-minute
 * schedule.
 */
export async function wakeKeeperBy(ports: FrontierPorts, source: string, at: number): Promise<void> {
  const now = ports.clock.now();
  if (!ports.tuning.ticks || at - now > MAX_DELAY_MS) return;
  const token = ports.random.token();
  const isComing = (tick: Tick | undefined): boolean =>
    tick?.at !== undefined && tick.at > now - OVERDUE_MS && tick.at <= at + (at > now ? SOON_ENOUGH_MS : 0);
  const tick = await changeRow<Tick>(ports, tickKey(source), (current) =>
    isComing(current) ? undefined : { token, at: Math.max(at, now) },
  );
  if (tick?.token === token)
    await sendMessages(ports.queue, [{ type: 'keep', source, tick: token, delayMs: Math.max(0, at - now) }]);
}

/** Whether this is the valid tick. If so, its token is used up, so that the next wake-up sends a new message. */
export async function takeTick(store: RowStore, source: string, token: string): Promise<boolean> {
  const row = await readRow<Tick>(store, tickKey(source));
  if (row?.value.token !== token) return false;
  await changeRow<Tick>(store, tickKey(source), (current) => (current?.token === token ? {} : undefined));
  return true;
}
