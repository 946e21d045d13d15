import pMap from 'p-map';
import { flushOutbox } from '../../output/outbox.js';
import { delivery } from '../../store/meter/units.js';
import { runKeeper } from '../runs/keeper.js';
import { requestRun } from '../runs/run-requests.js';
import { takeTick, wakeKeeperBy } from '../runs/ticks.js';
import { type Message, parseMessage } from '../state/messages.js';
import { chargedTo } from '../state/spending.js';
import type { Engine } from './engine.js';
import { parseEvent, receiveEvent } from './events/receive.js';
import { workLane } from './work-lane.js';

/** How soon a keeper that threw is tried again. Its message would come back only after the visibility time-out. */
const RECOVER_MS = 10_000;

async function runKeeperAndReschedule(engine: Engine, source: string, signal: AbortSignal): Promise<void> {
  let next: number | undefined = engine.clock.now() + RECOVER_MS;
  try {
    next = await runKeeper(engine, source, signal);
  } finally {
    if (next !== undefined) await wakeKeeperBy(engine, source, next);
  }
}

async function actOn(engine: Engine, source: string, message: Message, signal: AbortSignal): Promise<void> {
  if (message.type === 'lane') {
    await workLane(engine, message, signal);
  } else if (message.type === 'dead') {
    await requestRun(engine, source, { kind: 'retry' });
  } else if (message.tick === undefined || (await takeTick(engine, source, message.tick))) {
    await runKeeperAndReschedule(engine, source, signal);
  }
}

/** Acts on one message. Once the signal aborts, it starts no more requests, stores what it has, and returns. */
export async function handleMessage(engine: Engine, body: string, signal: AbortSignal): Promise<void> {
  const message = parseMessage(body);
  if (message === undefined) {
    const event = parseEvent(body);
    if (event) return receiveEvent(engine, event, body);
    return engine.log('warn', 'a message was dropped: it is none of ours', { bytes: body.length });
  }
  const { source } = message;
  if (source === undefined) {
    const runOneKeeper = (name: string): Promise<void> =>
      chargedTo(engine, name, {}, () => runKeeperAndReschedule(engine, name, signal));
    await pMap(Object.keys(engine.config.sources), runOneKeeper, { concurrency: 4, stopOnError: false });
    await flushOutbox(engine, signal);
  } else if (!Object.hasOwn(engine.config.sources, source)) {
    engine.log('warn', 'a message was dropped: the config has no such source', { source });
  } else {
    await chargedTo(engine, source, delivery(Buffer.byteLength(body)), () => actOn(engine, source, message, signal));
  }
}
