// The commands that a user gives while the faults last. Each is a process like any other, and may crash or freeze.
import { cancelRun, pauseSource, resumeSource } from '../../shared/app/control/controls.js';
import { requestRetry } from '../../shared/app/control/failed-tasks.js';
import { UsageError, WeirError } from '../../shared/base/errors.js';
import { addUrls } from '../../shared/engine/frontier/inbox.js';
import { fireSchedule, requestRun } from '../../shared/engine/runs/run-requests.js';
import type { Store } from '../../shared/store/ports/store.js';
import type { Fleet } from './fleet/fleet.js';
import { expectInjected, startProcess } from './fleet/process.js';
import type { Watched } from './promises/watch.js';
import { type Command, upkeepCommands } from './upkeep.js';
import type { World } from './world.js';

export type User = ReturnType<typeof createUser>;

export function createUser(world: World, fleet: Fleet, longestGapMs: number) {
  const { chance, scheduler, faults } = world;
  const accepted = new Map<string, Watched>();
  const cancelled = new Set<Watched>();
  let [commands, running] = [0, 0];

  let isInUpkeep = false;

  const isRefusal = (error: unknown) =>
    error instanceof UsageError ||
    (world.upkeep === 'reset' && error instanceof WeirError && /reset/.test(error.message));

  const command: Command = (act) => {
    const process = startProcess(world, `c${++commands}`);
    running++;
    return new Promise<boolean>((resolve) => {
      process.onDeath = () => resolve(false);
      act(process.store).then(
        () => resolve(true),
        (error) => {
          if (!isRefusal(error)) expectInjected(world, error);
          resolve(false);
        },
      );
    }).finally(() => running--);
  };
  const upkeep = upkeepCommands(world, fleet, command);

  async function addTo(store: Store, source: Watched) {
    const url = source.origin.addable?.() as string;
    const priority = chance.pick([undefined, 'high', 'low'] as const);
    await addUrls(store, source.origin.name, [url], { named: true, priority });
    accepted.set(url, source);
  }

  function act(source: Watched) {
    if (world.upkeep && !isInUpkeep && chance.odds(0.7)) {
      isInUpkeep = true;
      return upkeep[world.upkeep](source).then(() => {
        isInUpkeep = false;
      }, scheduler.fail);
    }
    const { name, lie } = source.origin;
    const run = (store: Store) =>
      requestRun(store, name, {
        kind: chance.pick(['run', 'run', 'full']),
        accept: chance.odds(lie ? 0.2 : 0.05) || undefined,
      });
    const scheduledAt = scheduler.now;
    const schedule = (store: Store) => fireSchedule(store, name, scheduledAt);
    const add = source.origin.addable ? (store: Store) => addTo(store, source) : run;
    const pause = async (store: Store) => {
      await pauseSource(store, name);
      await store.clock.sleep(chance.span(100, longestGapMs));
      await resumeSource(store, name);
    };
    const cancel = (store: Store) => {
      cancelled.add(source);
      return cancelRun(store, name);
    };
    if (lie && chance.odds(0.5)) return command(run);
    const chosen = chance.pick([
      run,
      run,
      run,
      schedule,
      add,
      add,
      pause,
      cancel,
      (store) => requestRetry(store, name),
    ]);
    command(chosen);
    if (chosen === schedule) scheduler.after(chance.span(1, longestGapMs), () => faults.over || command(schedule));
  }

  return {
    command,
    act,
    add: (source: Watched) => command((store) => addTo(store, source)),
    longestGapMs,
    isWaiting: () => running > 0 || isInUpkeep,
    /** The URLs that `add` accepted, and that no cancellation or reset can have dropped. */
    owed: (source: Watched) =>
      cancelled.has(source) || source.orders.wasReset
        ? []
        : [...accepted].flatMap(([url, to]) => (to === source ? url : [])),
  };
}
