// What SQS and Lambda do: each message goes to a warm container or a new one, and comes again unless that returns.

import { AWS_TUNING } from '../../../shared/engine/context/tuning.js';
import type { Engine } from '../../../shared/engine/worker/engine.js';
import { handleMessage } from '../../../shared/engine/worker/handle-message.js';
import { runInvocation } from '../../../shared/engine/worker/invocation.js';
import type { Incoming } from '../../../shared/store/ports/queue.js';
import type { Wire } from '../origins/wire.js';
import type { World } from '../world.js';
import { engineIn, type Fleet } from './fleet.js';
import { expectInjected, type Process, startProcess } from './process.js';

const SCHEDULE_MS = 300_000;

/** Without `scheduled`, nothing restarts a chain of ticks that breaks. */
export function lambdaFleet(world: World, wire: Wire, scheduled: boolean): Fleet {
  const { chance, scheduler, memory } = world;
  const maxConcurrency = chance.between(2, 6);
  const hideForMs = chance.pick([30_000, 300_000, 5_400_000]);
  const warm: { process: Process; engine: Engine }[] = [];
  let [started, busy] = [0, 0];

  function coldStart() {
    const process = startProcess(world, `w${++started}`);
    return { process, engine: engineIn(world, wire, process, AWS_TUNING, () => false) };
  }

  function invoke({ body, receipt }: Incoming) {
    const [container = coldStart()] = chance.odds(0.03) ? [] : warm.splice(chance.between(0, warm.length - 1), 1);
    const deadline = new AbortController();
    let running = true;
    const end = (handled: boolean) => {
      if (!running) return;
      running = false;
      busy--;
      if (handled) memory.queue.remove(receipt);
      else scheduler.after(hideForMs, poll);
      if (!container.process.dead && container.engine.config === world.config) warm.push(container);
      scheduler.after(1, poll);
    };
    busy++;
    // A call that outlives a failed invocation can kill a container that is idle.
    container.process.onDeath = () => {
      if (warm.includes(container)) warm.splice(warm.indexOf(container), 1);
      end(false);
    };
    container.process.onStop = () => deadline.abort();
    runInvocation(container.engine, [{ body }], deadline.signal, (message) => {
      world.trace?.(`${container.process.id} takes ${message.body}`);
      return handleMessage(container.engine, message.body, deadline.signal, message.usage).then(
        () => true,
        (error) => {
          expectInjected(world, error);
          return false;
        },
      );
    }).then(([handled]) => end(handled), scheduler.fail);
  }

  function poll() {
    for (const message of memory.queue.receive({ max: maxConcurrency - busy, hideForMs })) invoke(message);
  }

  function fire() {
    memory.queue.send({ body: '{"type":"keep"}', delayMs: 0 });
    scheduler.after(SCHEDULE_MS, fire);
  }
  if (scheduled) scheduler.after(chance.between(0, SCHEDULE_MS), fire);

  return { poll, deploy: () => warm.splice(0), isSettled: () => busy === 0 };
}
