// One invocation of the fetcher. Lambda hands it one message, but the lane of a slow host mostly waits, and the wait is
// billed. So while the invocation has room, it takes further messages from the queue and works them side by side.
//
// Lambda's own pollers take a message at once if a fetcher is free. What an invocation finds in the queue is therefore
// mostly work that would have had to wait.

import { setMaxListeners } from 'node:events';
import { messageOf } from '../../base/errors.js';
import { DEFAULT_MEMORY_MB } from '../../config/aws.js';
import { MB_PER_VCPU, payloadUnits } from '../../store/meter/units.js';
import type { Usage } from '../../store/meter/usage.js';
import { parseMessage } from '../state/messages.js';
import type { Engine } from './engine.js';

/** The pages a second that an invocation takes on with a whole vCPU. That is about three quarters of what it can parse. */
const PAGES_PER_VCPU = 138;
/** Even the slowest lane holds a lease and a batch, so it counts as this many pages a second. */
const LEAST_RATE = 2;
const POLL_MS = 5_000;
/** How long an invocation takes messages. Each draws its own time, so that a fleet's invocations do not end together. */
const INTAKE_MS = { least: 240_000, most: 480_000 };
/** Longer than any invocation. */
const HIDE_MS = 20 * 60_000;

export interface Delivered {
  body: string;
  /** Lambda's id for a message that it delivered. */
  messageId?: string;
  /** What the delivery cost, for a message that the invocation took itself. */
  usage?: Partial<Usage>;
}

/** The share of the invocation that a message fills. A keeper may seal, so nothing more is taken while one runs. */
function loadOf({ config }: Pick<Engine, 'config'>, body: string): number {
  const message = parseMessage(body);
  const rate = message?.type === 'lane' ? config.sources[message.source]?.rate : undefined;
  const vcpus = Math.min(1, (config.aws.memory ?? DEFAULT_MEMORY_MB) / MB_PER_VCPU);
  return Math.min(1, Math.max(LEAST_RATE, rate ?? Infinity) / (PAGES_PER_VCPU * vcpus));
}

/**
 * Handles the given messages, and others from the queue while any is in hand. `handle` says whether a message was
 * handled, and must not throw. The result has its answer for each given message.
 */
export async function runInvocation(
  engine: Pick<Engine, 'config' | 'queue' | 'clock' | 'random' | 'log' | 'meter'>,
  given: readonly Delivered[],
  signal: AbortSignal,
  handle: (message: Delivered) => Promise<boolean>,
): Promise<boolean[]> {
  const { queue, clock, random } = engine;
  setMaxListeners(0, signal);
  const loads = new Map<Promise<unknown>, number>();
  let jobEnded = new AbortController();

  function start<T>(body: string, work: Promise<T>): Promise<T> {
    const job = work.finally(() => {
      loads.delete(job);
      jobEnded.abort();
    });
    loads.set(job, loadOf(engine, body));
    return job;
  }

  const warn = (what: string) => (error: unknown) => engine.log('warn', what, { error: messageOf(error) });
  const intakeEnds = clock.now() + INTAKE_MS.least + random.fraction() * (INTAKE_MS.most - INTAKE_MS.least);
  const isTaking = (): boolean => loads.size > 0 && !signal.aborted && clock.now() < intakeEnds;
  const hasRoom = (): boolean => [...loads.values()].reduce((sum, load) => sum + load, 0) < 1;

  /** False if the queue had none. They are taken one at a time, since the next may fill the invocation. */
  async function takeMessage(): Promise<boolean> {
    const [incoming] = await queue.receive({ max: 1, hideForMs: HIDE_MS });
    if (incoming === undefined) {
      engine.meter?.share('sqsRequests', 1);
      return false;
    }
    const { body, receipt } = incoming;
    const usage = { sqsRequests: payloadUnits(Buffer.byteLength(body)) + 1 };
    const removeIfHandled = async (isHandled: boolean): Promise<void> => {
      if (isHandled)
        await queue.remove([receipt]).catch(warn('A handled message was not removed, and will come again.'));
    };
    void start(body, handle({ body, usage }).then(removeIfHandled));
    return true;
  }

  async function takeMessages(): Promise<void> {
    while (isTaking()) {
      await clock.sleep(POLL_MS, jobEnded.signal);
      jobEnded = new AbortController();
      while (isTaking() && hasRoom()) if (!(await takeMessage())) break;
    }
  }

  const results = given.map((message) => start(message.body, handle(message)));
  await takeMessages().catch(warn('The queue could not be read, so this invocation takes no more messages.'));
  await Promise.all(loads.keys());
  return Promise.all(results);
}
