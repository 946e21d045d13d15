// One invocation of the fetcher. Lambda hands it one message, but the lane of a slow host mostly waits, and the wait is
// billed. So while the invocation has room, it takes further messages from the queue and works them side by side.
//
// Lambda's own pollers take a message at once if a fetcher is free. What an invocation finds in the queue is therefore
// mostly work that would have had to wait.
//
// When every fetcher is full, a new run's messages would wait behind all the queued lanes. So a full invocation still
// looks through the queue. It takes a keeper and the lanes that start a run, and sends the other messages back.

import { setMaxListeners } from 'node:events';
import { messageOf } from '../../base/errors.js';
import { DEFAULT_MEMORY_MB } from '../../config/aws.js';
import { MB_PER_VCPU, payloadUnits } from '../../store/meter/units.js';
import type { Usage } from '../../store/meter/usage.js';
import type { Incoming } from '../../store/ports/queue.js';
import { type Message, parseMessage } from '../state/messages.js';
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
/** How many messages a full invocation looks through in one poll, and how many one call to SQS can carry. */
const SEARCH = { messages: 50, perCall: 10 };
/** How many lanes that start a run an invocation takes on when it is full. */
const EXTRA_LANES = 4;

export interface Delivered {
  body: string;
  /** Lambda's id for a message that it delivered. */
  messageId?: string;
  /** What the delivery cost, for a message that the invocation took itself. */
  usage?: Partial<Usage>;
}

/** The share of the invocation that a message fills. A keeper may seal, so it fills all of it. */
function loadOf({ config }: Pick<Engine, 'config'>, message: Message | undefined): number {
  const rate = message?.type === 'lane' ? config.sources[message.source]?.rate : undefined;
  const vcpus = Math.min(1, (config.aws.memory ?? DEFAULT_MEMORY_MB) / MB_PER_VCPU);
  return Math.min(1, Math.max(LEAST_RATE, rate ?? Infinity) / (PAGES_PER_VCPU * vcpus));
}

interface InHand {
  message: Message | undefined;
  load: number;
  /** It was taken while the invocation was full. */
  isExtra: boolean;
}

/**
 * Whether a full invocation takes this message all the same. It runs one keeper, or helps with one commit's keys, at a
 * time, so that it never seals for two sources. A lane that starts a run must be of a source that it is not working on already.
 */
function isUrgent(message: Message | undefined, inHand: InHand[]): boolean {
  const lanes = inHand.filter((job) => job.message?.type === 'lane');
  if (message?.type !== 'lane') return lanes.length === inHand.length;
  const isNewHere = lanes.every((job) => job.message?.source !== message.source);
  return message.isStart === true && isNewHere && lanes.filter(({ isExtra }) => isExtra).length < EXTRA_LANES;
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
  const jobs = new Map<Promise<unknown>, InHand>();
  let jobEnded = new AbortController();

  function start<T>(body: string, work: Promise<T>, isExtra = false): Promise<T> {
    const job = work.finally(() => {
      jobs.delete(job);
      jobEnded.abort();
    });
    const message = parseMessage(body);
    jobs.set(job, { message, load: loadOf(engine, message), isExtra });
    return job;
  }

  const warn = (what: string) => (error: unknown) => engine.log('warn', what, { error: messageOf(error) });
  const intakeEnds = clock.now() + INTAKE_MS.least + random.fraction() * (INTAKE_MS.most - INTAKE_MS.least);
  const isTaking = (): boolean => jobs.size > 0 && !signal.aborted && clock.now() < intakeEnds;
  const hasRoom = (): boolean => [...jobs.values()].reduce((sum, { load }) => sum + load, 0) < 1;

  function take({ body, receipt }: Incoming, isExtra: boolean): void {
    const usage = { sqsRequests: payloadUnits(Buffer.byteLength(body)) + 1 };
    const removeIfHandled = async (isHandled: boolean): Promise<void> => {
      if (isHandled)
        await queue.remove([receipt]).catch(warn('A handled message was not removed, and will come again.'));
    };
    void start(body, handle({ body, usage }).then(removeIfHandled), isExtra);
  }

  /** False if the queue had none. They are taken one at a time, since the next may fill the invocation. */
  async function takeMessage(): Promise<boolean> {
    const [incoming] = await queue.receive({ max: 1, hideForMs: HIDE_MS });
    if (incoming) take(incoming, false);
    else engine.meter?.share('sqsRequests', 1);
    return incoming !== undefined;
  }

  /** The others are sent anew, since SQS makes a dead letter of a message that is received five times. */
  async function takeUrgentMessages(): Promise<void> {
    const others: Incoming[] = [];
    try {
      while (isTaking() && others.length < SEARCH.messages) {
        const found = await queue.receive({ max: SEARCH.perCall, hideForMs: HIDE_MS });
        engine.meter?.share('sqsRequests', 1);
        if (found.length === 0) break;
        for (const incoming of found) {
          if (isUrgent(parseMessage(incoming.body), [...jobs.values()])) take(incoming, true);
          else others.push(incoming);
        }
      }
    } finally {
      if (others.length > 0) {
        await queue.send(others.map(({ body }) => ({ body })));
        await queue.remove(others.map(({ receipt }) => receipt));
        engine.meter?.share('sqsRequests', 2 * Math.ceil(others.length / SEARCH.perCall));
      }
    }
  }

  async function takeMessages(): Promise<void> {
    let searchAt = clock.now() + POLL_MS;
    while (isTaking()) {
      await clock.sleep(POLL_MS, jobEnded.signal);
      jobEnded = new AbortController();
      while (isTaking() && hasRoom()) if (!(await takeMessage())) break;
      if (hasRoom() || clock.now() < searchAt) continue;
      searchAt = clock.now() + POLL_MS;
      await takeUrgentMessages();
    }
  }

  const results = given.map((message) => start(message.body, handle(message)));
  await takeMessages().catch(warn('The queue could not be read, so this invocation takes no more messages.'));
  await Promise.all(jobs.keys());
  return Promise.all(results);
}
