import type { Blobs } from './blobs.js';
import type { Clock, Random } from './clock.js';
import type { Events } from './events.js';
import type { Keys } from './keys.js';
import type { Queue } from './queue.js';
import type { Table } from './table.js';

/** The ports of a back end. They are all that a command needs to inspect a source or to request work. */
export interface Store {
  table: Table;
  keys: Keys;
  blobs: Blobs;
  queue: Queue;
  deadLetters: Queue;
  /** The event bus. Only a deployed stack has one. */
  events?: Events | undefined;
  /**
   * Wipes removed data from the store's own files, such as SQLite's free pages. A back end that keeps no such data
   * lacks this method.
   */
  scrub?(): Promise<void>;
  clock: Clock;
  random: Random;
}

/** The identity of a worker, by which a lease names its holder. */
export interface Worker {
  id: string;
  /**
   * True only if that worker is known to have ended. On a back end that cannot tell, a dead worker's leases run out
   * instead.
   */
  isDead(id: string): boolean;
}
