// What the parts of one simulation share.
import type { Config } from '../../shared/config/config.js';
import type { Chance } from './chance.js';
import type { Faults } from './faults.js';
import type { Memory } from './memory/ports.js';
import type { Origin } from './origins/origin.js';
import type { Scheduler } from './scheduler.js';

export interface World {
  chance: Chance;
  scheduler: Scheduler;
  faults: Faults;
  /** What a worker that starts now runs with. */
  config: Config;
  upkeep: 'reset' | 'rekey' | 'erase' | undefined;
  origins: Origin[];
  memory: Memory;
  /** The most by which two workers' clocks differ. */
  skewMs: number;
  /** The product's own, or a shorter one, which more faults outlast. */
  leaseMs: number;
  /** Each frozen process's way to wake, which it may take whenever a task or a run moves. */
  frozen: Set<() => void>;
  /** The process whose call is taking effect. */
  actor: string;
  /** Set when the steps are to be shown. */
  trace: ((line: string) => void) | undefined;
}

export class Broken extends Error {
  constructor(
    readonly promise:
      | 'nothing lost'
      | 'nothing repeated'
      | 'nothing kept'
      | 'never green in doubt'
      | 'no false alarm'
      | 'polite'
      | 'every run ends',
    detail: string,
  ) {
    super(`${promise}: ${detail}`);
  }
}
