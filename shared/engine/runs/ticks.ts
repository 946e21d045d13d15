// On AWS nothing runs between messages, so each source's keeper is woken by a chain of delayed messages, called ticks.
// A row and the ticks on their way share a token. The first tick to arrive uses it up, and the others are dropped.

import { changeRow, type RowStore, readRow } from '../../store/change-row.js';
import { tickKey } from '../../store/layout.js';
import { MAX_DELAY_MS } from '../../store/ports/queue.js';
import type { FrontierPorts } from '../context/ports.js';
import { sendMessages } from '../state/messages.js';

/**
 * A tick that is this late may be lost, and is sent again. The wait doubles each time, but stays under five minutes so
 * that the schedule always restarts a lost chain.
 */
const OVERDUE_MS = { first: 10_000, most: 240_000 };
/** Queue delays are whole seconds, so a tick that is this much later than wanted is good enough. */
const SOON_ENOUGH_MS = 1_000;

interface Tick {
  token?: string;
  at?: number;
  /** How often it has been sent again because it was overdue. */
  repeats?: number;
  /** Names the call that wrote the row, which is the one that sends the message. */
  sender?: string;
}

/**
 * Makes sure that the keeper wakes by `at`. A time beyond the queue's longest delay is left to the five-minute
 * schedule.
 */
export async function wakeKeeperBy(ports: FrontierPorts, source: string, at: number): Promise<void> {
  const now = ports.clock.now();
  if (!ports.tuning.ticks || at - now > MAX_DELAY_MS) return;
  const sender = ports.random.token();
  const tick = await changeRow<Tick>(ports, tickKey(source), (current = {}) => {
    const { token = sender, at: dueAt = Infinity, repeats = 0 } = current;
    const isOverdue = dueAt <= now - Math.min(OVERDUE_MS.most, OVERDUE_MS.first * 2 ** repeats);
    const isSoonEnough = dueAt <= Math.max(at, now) + (at > now ? SOON_ENOUGH_MS : 0);
    if (isSoonEnough && !isOverdue) return undefined;
    // An overdue tick may only be waiting. It keeps its token, or a long queue would void each tick before it arrived.
    return { token, at: Math.max(at, now), repeats: repeats + (isOverdue ? 1 : 0), sender };
  });
  if (tick?.sender === sender)
    await sendMessages(ports.queue, [{ type: 'keep', source, tick: tick.token, delayMs: Math.max(0, at - now) }]);
}

/** Whether this is the valid tick. If so, its token is used up, so that the next wake-up sends a new message. */
export async function takeTick(store: RowStore, source: string, token: string): Promise<boolean> {
  const row = await readRow<Tick>(store, tickKey(source));
  if (row?.value.token !== token) return false;
  await changeRow<Tick>(store, tickKey(source), (current) => (current?.token === token ? {} : undefined));
  return true;
}
