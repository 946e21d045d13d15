import pMap from 'p-map';
import { helpFinish } from '../../output/finish-commit.js';
import { flushOutbox } from '../../output/outbox.js';
import { delivery } from '../../store/meter/units.js';
import type { Usage } from '../../store/meter/usage.js';
import { runKeeper } from '../runs/keeper.js';
import { requestRun } from '../runs/run-requests.js';
import { takeTick, wakeKeeperBy } from '../runs/ticks.js';
import { readHead } from '../state/head.js';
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

async function actOn(
  engine: Engine,
  source: string,
  message: Exclude<Message, { type: 'load' }>,
  signal: AbortSignal,
): Promise<void> {
  if (message.type === 'lane') {
    await workLane(engine, message, signal);
  } else if (message.type === 'keys') {
    await engine.memory.sealing(() => helpFinish(engine, source, signal));
  } else if (message.type === 'dead') {
    await requestRun(engine, source, { kind: 'retry' });
  } else if (message.tick === undefined || (await takeTick(engine, source, message.tick))) {
    await runKeeperAndReschedule(engine, source, signal);
  }
}

/** Each source that has work gets a tick of its own, so that no invocation seals for several. */
async function wakeKeepers(engine: Engine, signal: AbortSignal): Promise<void> {
  const wakeIfDue = async (source: string): Promise<void> => {
    const { open, paused } = await readHead(engine, source);
    if (!open) await chargedTo(engine, source, {}, () => runKeeperAndReschedule(engine, source, signal));
    else if (!paused || open.stop) await wakeKeeperBy(engine, source, engine.clock.now());
  };
  await pMap(Object.keys(engine.config.sources), wakeIfDue, { concurrency: 4, stopOnError: false });
}

/**
 * Acts on one message. Once the signal aborts, it starts no more requests, stores what it has, and returns. `usage` is
 * what the message's delivery cost.
 */
export async function handleMessage(
  engine: Engine,
  body: string,
  signal: AbortSignal,
  usage: Partial<Usage> = delivery(Buffer.byteLength(body)),
): Promise<void> {
  const message = parseMessage(body);
  if (message === undefined) {
    const event = parseEvent(body);
    if (event) return receiveEvent(engine, event, body);
    return engine.log('warn', 'a message was dropped: it is none of ours', { bytes: body.length });
  }
  if (message.type === 'load')
    return engine.log('warn', 'a message was dropped: no such destination', { destination: message.destination });
  const { source } = message;
  if (source === undefined) {
    await wakeKeepers(engine, signal);
    await flushOutbox(engine, signal);
  } else if (!Object.hasOwn(engine.config.sources, source)) {
    engine.log('warn', 'a message was dropped: the config has no such source', { source });
  } else {
    await chargedTo(engine, source, usage, () => actOn(engine, source, message, signal));
  }
}
