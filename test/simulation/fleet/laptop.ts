// Several `weir serve` on one machine, each started again when it ends.
import { LOCAL_TUNING } from '../../../shared/engine/context/tuning.js';
import { work } from '../../../shared/engine/worker/work.js';
import type { Wire } from '../origins/wire.js';
import type { World } from '../world.js';
import { engineIn, type Fleet } from './fleet.js';
import { expectInjected, type Process, startProcess } from './process.js';

const TUNING = { ...LOCAL_TUNING, unattended: true };
/** For a worker that has thawed to see out what it was doing. */
const SETTLING_MS = 20_000;

export function laptopFleet(world: World, wire: Wire): Fleet {
  const { chance, scheduler, config } = world;
  const processes = new Map<string, Process>();
  const isDead = (id: string) => processes.get(id)?.dead === true;

  let frozenAt = 0;

  function serve() {
    const process = startProcess(world, `w${processes.size + 1}`);
    processes.set(process.id, process);
    const stop = new AbortController();
    process.onStop = () => stop.abort();
    process.onDeath = () => scheduler.after(chance.span(100, 5_000), serve);
    const engine = engineIn(world, wire, process, TUNING, isDead);
    work(engine, { sources: Object.keys(config.sources), signal: stop.signal })
      .catch((error) => expectInjected(world, error))
      .then(() => {
        process.dead = true;
        process.onDeath?.();
      });
  }
  for (let count = chance.pick([1, 2, 2, 3]); count > 0; count--) serve();

  return {
    poll() {},
    deploy() {
      for (const process of processes.values()) process.onStop?.();
    },
    isSettled() {
      if (world.frozen.size > 0) frozenAt = scheduler.now;
      return scheduler.now > frozenAt + SETTLING_MS;
    },
  };
}
