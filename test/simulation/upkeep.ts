// The commands that take back what is stored: `reset`, `run --rekey` and `erase`. A seed uses at most one kind. The user
// gives one at a time, beside whatever else goes on, and gives it again until it has worked.
import { resumeSource } from '../../shared/app/control/controls.js';
import { eraseKeys } from '../../shared/app/control/erase.js';
import { resetSource } from '../../shared/app/control/reset.js';
import { requestRun } from '../../shared/engine/runs/run-requests.js';
import { compact } from '../../shared/output/upkeep/compact.js';
import type { Store } from '../../shared/store/ports/store.js';
import type { Fleet } from './fleet/fleet.js';
import { NEW_KEY } from './promises/orders.js';
import type { Watched } from './promises/watch.js';
import type { World } from './world.js';

/** Runs a command in a process of its own, and says whether it got to its end. */
export type Command = (act: (store: Store) => Promise<unknown>) => Promise<boolean>;

export function upkeepCommands(world: World, fleet: Fleet, command: Command) {
  const { chance, scheduler } = world;

  async function insist(act: Parameters<Command>[0]) {
    while (!(await command(act))) await scheduler.sleep(chance.span(100, 5_000));
  }

  /** So that a worker that thaws finds new work to harm. */
  const runAgain = (name: string) => command((store) => requestRun(store, name, { kind: 'run' }));

  return {
    async reset({ origin: { name }, orders }: Watched) {
      orders.wasReset = true;
      await insist((store) => resetSource(store, name));
      await runAgain(name);
    },

    async rekey({ origin: { name, fields }, orders, runs }: Watched) {
      if (fields || orders.wasRekeyed) return;
      orders.wasRekeyed = true;
      const { config } = world;
      world.config = { ...config, sources: { ...config.sources, [name]: { ...config.sources[name], key: [NEW_KEY] } } };
      fleet.deploy();
      while (runs.head?.identity?.key?.[0] !== NEW_KEY) {
        await scheduler.sleep(chance.span(500, 20_000));
        if (runs.head?.paused) await command((store) => resumeSource(store, name));
        if (!runs.head?.open) await command((store) => requestRun(store, name, { kind: 'run', rekey: true }));
      }
    },

    async erase({ origin: { name, history }, orders, output }: Watched) {
      const key = chance.pick([...history.latest().values()].flatMap(({ items }) => Object.keys(items)));
      if (key === undefined) return;
      orders.erasing.add(key);
      if (chance.odds(0.3)) await command((store) => compact(store, name));
      await insist((store) => eraseKeys(store, name, [key]));
      output.onErased(key);
      await runAgain(name);
    },
  };
}
