import type { Tuning } from '../../../shared/engine/context/tuning.js';
import { createEngine, type Engine } from '../../../shared/engine/worker/engine.js';
import type { Wire } from '../origins/wire.js';
import type { World } from '../world.js';
import type { Process } from './process.js';

export interface Fleet {
  /** A message has come due. */
  poll(): void;
  /** The config has changed. Workers that are busy or frozen go on with the old one until they end. */
  deploy(): void;
  /** No worker is frozen, nor in the middle of something that it began long ago. */
  isSettled(): boolean;
}

/** Some workers meet a deadline every few calls of a long step, and have memory for hardly any evidence. */
function shortTurns({ chance, faults }: World): Partial<Tuning> {
  if (!chance.odds(0.3)) return {};
  faults.count('short turns');
  return { turnMs: chance.pick([0, 100, 400]), stepBatch: 1, ...(chance.odds(0.02) && { groupingChars: 200 }) };
}

export function engineIn(
  world: World,
  wire: Wire,
  process: Process,
  tuning: Tuning,
  isDead: (id: string) => boolean,
): Engine {
  return createEngine({
    store: process.store,
    worker: { id: process.id, isDead },
    config: world.config,
    log: (_level, message, fields) => world.trace?.(`${process.id} logs ${message} ${JSON.stringify(fields)}`),
    tuning: {
      ...tuning,
      ...shortTurns(world),
      // Commits here have few keys.
      keysPerPart: tuning.keysPerPart && world.chance.pick([1, 1, 2]),
      leaseMs: world.leaseMs,
      // Simulated lists have few pages.
      followShare: 1,
      watchMs: Math.min(tuning.watchMs, world.leaseMs / 6),
    },
    transport: wire(process),
  });
}
