// The local worker. It does what Lambda and its event source do on AWS: it receives messages, and runs lanes and
// keepers.
import { setMaxListeners } from 'node:events';
import { laneParts } from '../frontier/lanes.js';
import { runKeeper } from '../runs/keeper.js';
import { sealOnLeaving } from '../runs/seal.js';
import { announceRate } from '../runs/seed-run.js';
import { parseMessage } from '../state/messages.js';
import type { Engine } from './engine.js';
import { workLane } from './work-lane.js';

/** Two, so that one batch's requests go on while the other's results are written. More are left to other processes. */
const LANES_PER_HOST = 2;
/** A lane mostly waits for its host, so hundreds of slow hosts must fit beside a quick one. */
const MAX_LANES = 512;
const KEEPER_SLEEP_MS = { least: 40, idle: 250, perMsSpent: 5, most: 1_000 };
/** A worker's sources share one poll: unless something is due, it looks at one of them every so often. */
const SHARED_POLL_MS = 40;

export interface WorkOptions {
  sources: readonly string[];
  signal: AbortSignal;
  onTask?: ((source: string) => void) | undefined;
}

/** Lets something else end a wait early. If it rings while nobody waits, it ends the next wait. */
interface Alarm {
  during<T>(wait: (rung: AbortSignal) => Promise<T>): Promise<T>;
  sleep(ms: number): Promise<void>;
  ring(): void;
}

function alarm({ clock }: Engine): Alarm {
  let bell = new AbortController();
  const during: Alarm['during'] = async (wait) => {
    const result = await wait(bell.signal);
    if (bell.signal.aborted) bell = new AbortController();
    return result;
  };
  return { during, sleep: (ms) => during((rung) => clock.sleep(ms, rung)), ring: () => bell.abort() };
}

/** Works these sources until the signal aborts. It then finishes the open requests and stores their results. */
export async function work(engine: Engine, { sources, signal: outer, onTask }: WorkOptions): Promise<void> {
  const { clock, queue } = engine;
  const failure = new AbortController();
  const signal = AbortSignal.any([outer, failure.signal]);
  setMaxListeners(0, signal);
  const jobs = new Set<Promise<void>>();
  const start = (job: Promise<void>): void => {
    const watched = job.catch((error: unknown) => failure.abort(error)).finally(() => jobs.delete(watched));
    jobs.add(watched);
  };

  const keepers = new Map(sources.map((source) => [source, alarm(engine)]));
  const room = alarm(engine);
  const busy = new Map<string, number>();
  const wakeAll = (): void => {
    for (const { ring } of [room, ...keepers.values()]) ring();
  };
  // Node keeps a signal from `AbortSignal.any` alive for as long as it has a listener, and with it this whole worker.
  signal.addEventListener('abort', wakeAll, { once: true });

  const isBusy = (source: string): boolean => [...busy.keys()].some((group) => group.startsWith(`${source} `));

  const keeperLoop = async (source: string): Promise<void> => {
    while (!signal.aborted) {
      const began = clock.now();
      const next = await runKeeper(engine, source, signal);
      // The last lane to end wakes the keeper, so while lanes are busy it need wake only when something is due.
      const wait = next === undefined ? KEEPER_SLEEP_MS.idle : isBusy(source) ? next - clock.now() : 0;
      const least = Math.min(KEEPER_SLEEP_MS.idle, Math.max(KEEPER_SLEEP_MS.least, wait));
      const own = Math.min(KEEPER_SLEEP_MS.most, Math.max(least, (clock.now() - began) * KEEPER_SLEEP_MS.perMsSpent));
      const shared = Math.min(SHARED_POLL_MS * sources.length, (next ?? Infinity) - clock.now());
      if (!signal.aborted) await keepers.get(source)?.sleep(Math.max(own, shared));
    }
  };

  const groupOf = (source: string, lane: string): string => {
    const { hostDigest, priority } = laneParts(lane);
    return `${source} ${hostDigest} ${priority}`;
  };
  const wants = (body: string): boolean => {
    const message = parseMessage(body);
    if (message?.source === undefined) return true;
    return (
      keepers.has(message.source) &&
      (message.type !== 'lane' || (busy.get(groupOf(message.source, message.lane)) ?? 0) < LANES_PER_HOST)
    );
  };

  const pump = async (): Promise<void> => {
    while (!signal.aborted) {
      if (jobs.size > MAX_LANES + sources.length) {
        await room.sleep(KEEPER_SLEEP_MS.most);
        continue;
      }
      // A lane that ends makes room for a message that was not wanted before, so it ends this wait too.
      const [incoming] = await room.during((rung) =>
        queue.receive({ max: 1, hideForMs: engine.tuning.forgottenMs[0], wants, signal: rung }),
      );
      if (incoming === undefined || signal.aborted) continue;
      // Removed at once: if this process dies, the keeper finds the lane sooner than the message would come back.
      await queue.remove([incoming.receipt]);
      const message = parseMessage(incoming.body);
      if (message?.type !== 'lane') {
        keepers.get(message?.source ?? '')?.ring();
        continue;
      }
      const group = groupOf(message.source, message.lane);
      busy.set(group, (busy.get(group) ?? 0) + 1);
      start(
        workLane(engine, { ...message, onTask }, signal).finally(() => {
          const left = (busy.get(group) ?? 1) - 1;
          if (left > 0) busy.set(group, left);
          else busy.delete(group);
          if (!isBusy(message.source)) keepers.get(message.source)?.ring();
          room.ring();
        }),
      );
    }
  };

  for (const source of sources) await announceRate(engine, await engine.runtime(source));
  for (const source of sources) start(keeperLoop(source));
  start(pump());
  while (jobs.size > 0) await Promise.all(jobs);
  if (failure.signal.aborted) throw failure.signal.reason;
  for (const source of sources) await sealOnLeaving(engine, source);
}
