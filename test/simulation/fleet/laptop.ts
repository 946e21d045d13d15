// Several `weir serve` on one machine, each started again when it ends.
import { LOCAL_TUNING } from '../../../shared/engine/tuning.js';
import { work } from '../../../shared/engine/work.js';
import type { Wire } from '../origins/wire.js';
import type { World } from '../world.js';
import { engineIn, type Fleet } from './fleet.js';
import { expectInjected, type Process, startProcess } from './process.js';

const TUNING = { ...LOCAL_TUNING, unattended: true };
/** Longer than a stalled call or a slow response. */
const SETTLING_MS = 20_000;

export function laptopFleet(world: World, wire: Wire): Fleet {
  const { chance, scheduler, config } = world;
  const processes = new Map<string, Process>();
  const isDead = (id: string) => processes.get(id)?.dead === true;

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
    isSettled: () => [...processes.values()].every(({ frozenUntil }) => frozenUntil + SETTLING_MS < scheduler.now),
  };
}
