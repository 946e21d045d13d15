import { type EventBridgeClient, PutEventsCommand, type PutEventsRequestEntry } from '@aws-sdk/client-eventbridge';
import type { Events } from '../../ports/events.js';
import { EVENT_SOURCE } from '../../ports/events.js';
import { callsTo, inChunks, inParallel, sendUntilDone } from './calls.js';

const MAX_BATCH = 10;

/** Any other code says that the entry itself is at fault, or that we may not send it. */
const PASSING = /^(Internal|Throttling|ServiceUnavailable)/;

export function eventBridgeEvents(client: EventBridgeClient, bus: string, stack: string): Events {
  const call = callsTo(`the event bus ${bus}`);

  async function put(Entries: PutEventsRequestEntry[]): Promise<PutEventsRequestEntry[]> {
    const { Entries: results = [] } = await client.send(new PutEventsCommand({ Entries }));
    const refused = results.find(({ ErrorCode }) => ErrorCode && !PASSING.test(ErrorCode));
    if (refused) throw Object.assign(new Error(refused.ErrorMessage), { name: refused.ErrorCode });
    return Entries.filter((_, at) => !results[at]?.EventId);
  }

  return {
    async publish(events) {
      const entries = events.map(({ type, detail }) => ({
        EventBusName: bus,
        Source: EVENT_SOURCE,
        DetailType: type,
        Detail: JSON.stringify({ stack, ...detail }),
      }));
      await inParallel(inChunks(entries, MAX_BATCH), (batch) => call(() => sendUntilDone(batch, put)));
    },
  };
}
