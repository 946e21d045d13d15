// Events that the bus has refused wait in the table, so that they hold up no commit and no run, and none is lost.
// While the bus works, nothing is written here.

import { allOf } from '../base/collections.js';
import { digest } from '../base/digest.js';
import { messageOf } from '../base/errors.js';
import type { Log } from '../base/log.js';
import { OUTBOX, outboxKey } from '../store/layout.js';
import type { OutgoingEvent } from '../store/ports/events.js';
import type { Store } from '../store/ports/store.js';

interface Unsent {
  event: OutgoingEvent;
  /** Why it was not sent at first. */
  error: string;
}

/** What one pass over the outbox does at most. It goes on past a few refusals, in case only those events are at fault. */
const PASS = { events: 1_000, refusals: 10 };

/** Resolves once each event is either accepted by the bus or stored in the outbox. */
export async function sendOrKeep(
  { events: bus, table, random }: Pick<Store, 'events' | 'table' | 'random'>,
  source: string,
  events: readonly OutgoingEvent[],
): Promise<void> {
  try {
    await bus?.publish(events);
  } catch (error) {
    const rev = random.token();
    // A row is named by its event, so a step that is repeated adds no second row.
    await table.write(
      events.map((event) => {
        const value: Unsent = { event, error: messageOf(error) };
        return { put: { ...outboxKey(source, digest(JSON.stringify(event))), rev, value }, over: null };
      }),
    );
  }
}

/** Sends the events that wait in the outbox. Each is removed only after the bus has accepted it. */
export async function flushOutbox(
  { events: bus, table, log }: Pick<Store, 'events' | 'table'> & { log: Log },
  signal: AbortSignal,
): Promise<void> {
  if (bus === undefined) return;
  const errors: string[] = [];
  for await (const rows of table.scan<Unsent>(OUTBOX, { limit: PASS.events })) {
    for (const row of rows) {
      if (signal.aborted || errors.length === PASS.refusals) break;
      const refusal = await bus.publish([row.value.event]).then(() => undefined, messageOf);
      if (refusal === undefined) await table.remove([row]);
      else errors.push(refusal);
    }
  }
  if (errors.length > 0) log('error', 'Events wait in the outbox, since the bus refuses them.', { error: errors[0] });
}

/** Why the bus refused one of the source's events that still wait, or nothing if none waits. */
export async function outboxRefusal({ table }: Pick<Store, 'table'>, source: string): Promise<string | undefined> {
  const [row] = await allOf(table.scan<Unsent>(OUTBOX, { prefix: outboxKey(source, '').sk, limit: 1 }));
  return row?.value.error;
}

/** Drops a source's unsent events. */
export async function clearOutbox({ table }: Pick<Store, 'table'>, source: string): Promise<void> {
  for await (const rows of table.scan(OUTBOX, { prefix: outboxKey(source, '').sk })) await table.remove(rows);
}
