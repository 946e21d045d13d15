import type { Blobs } from './blobs.js';
import type { Clock, Random } from './clock.js';
import type { Events } from './events.js';
import type { Queue } from './queue.js';
import type { Table } from './table.js';

/** A back end, as much of it as a command needs to look at a source or to ask for work. */
export interface Store {
  table: Table;
  blobs: Blobs;
  queue: Queue;
  deadLetters: Queue;
  /** Only a deployed stack has anyone to tell. */
  events?: Events | undefined;
  /** Clears the store's own files of what has been removed. Only a back end that keeps such remains has this. */
  scrub?(): Promise<void>;
  clock: Clock;
  random: Random;
}

/** Who is working, so that leases can name their holder. */
export interface Worker {
  id: string;
  /** True only if that worker is known to be gone. Where nobody can know, its leases run out instead. */
  isDead(id: string): boolean;
}
