// On AWS nothing runs between messages, so each source has a chain of them that wakes its keeper. The row names the
// one tick that counts: any other is a double, and ends there.

import { changeRow, readRow } from '../../store/change-row.js';
import { rowKey } from '../../store/layout.js';
import { MAX_DELAY_MS } from '../../store/ports/queue.js';
import type { RowKey } from '../../store/ports/table.js';
import { sendMessages } from '../state/messages.js';
import type { Engine } from '../worker/engine.js';

/** A tick that is this late may be lost. */
const OVERDUE_MS = 10_000;
/** Delays are whole seconds, so a tick this little later than wanted will do. */
const SOON_ENOUGH_MS = 1_000;

interface Tick {
  token?: string;
  at?: number;
}

function tickKey(source: string): RowKey {
  return rowKey(source, 'state', 'tick');
}

/** Sees to it that the keeper wakes by `at`. What is further off than a message can wait is left to the schedule. */
export async function askKeeper(engine: Engine, source: string, at: number): Promise<void> {
  const now = engine.clock.now();
  if (!engine.tuning.ticks || at - now > MAX_DELAY_MS) return;
  const token = engine.random.token();
  const isComing = (tick: Tick | undefined): boolean =>
    tick?.at !== undefined && tick.at > now - OVERDUE_MS && tick.at <= at + (at > now ? SOON_ENOUGH_MS : 0);
  const tick = await changeRow<Tick>(engine, tickKey(source), (current) =>
    isComing(current) ? undefined : { token, at: Math.max(at, now) },
  );
  if (tick?.token === token)
    await sendMessages(engine.queue, [{ type: 'keep', source, tick: token, delayMs: Math.max(0, at - now) }]);
}

/** Whether this is the tick that counts. It is spent by asking, so that the next wish for one sends another. */
export async function takeTick(engine: Engine, source: string, token: string): Promise<boolean> {
  const row = await readRow<Tick>(engine, tickKey(source));
  if (row?.value.token !== token) return false;
  await changeRow<Tick>(engine, tickKey(source), (current) => (current?.token === token ? {} : undefined));
  return true;
}
