import { truncate } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { type Clock, systemClock, systemRandom } from '../../ports/clock.js';
import type { Store, Worker } from '../../ports/store.js';
import { tableKeys } from '../table-keys.js';
import { fileBlobs } from './blobs.js';
import { type Database, type LockWatcher, openDatabase } from './database.js';
import { damage, explainFault } from './faults.js';
import { unlessMissing } from './folders.js';
import { DETACHED_LOG } from './layout.js';
import { type Modes, modesOf, prepareRoot } from './modes.js';
import { sqliteQueue } from './queue.js';
import type { OpenOptions } from './schema.js';
import { sqliteTable } from './table.js';
import { lockedWorker } from './worker.js';

export interface EmbeddedStore extends Store {
  worker: Worker;
  /** Reads the whole database, and rejects if it is damaged. */
  checkIntegrity(): Promise<void>;
  /** From now on, waits for as long as another process holds the database, rather than failing after a minute. */
  waitOutLocks(watcher: LockWatcher): void;
  close(): void;
}

function assemble(root: string, modes: Modes, db: Database, clock: Clock): EmbeddedStore {
  const random = systemRandom();
  const worker = lockedWorker(root, modes);
  const table = sqliteTable(db, clock);
  return {
    table,
    keys: tableKeys(table),
    blobs: fileBlobs(root, modes, worker.scratchFolder),
    queue: sqliteQueue(db, 'work', clock, random),
    deadLetters: sqliteQueue(db, 'dead-letters', clock, random),
    clock,
    random,
    worker,
    async scrub() {
      worker.clearAfterDead();
      await unlessMissing(truncate(join(root, DETACHED_LOG)));
      await db.scrub();
    },
    waitOutLocks: db.waitOutLocks,
    checkIntegrity: () =>
      db.read(() => {
        const verdict = db.prepare<string>('PRAGMA integrity_check(1)').pluck().get() ?? '';
        if (verdict !== 'ok') throw damage(verdict.replace(/.*\n/, ''));
      }),
    close() {
      db.close();
      worker.close();
    },
  };
}

/** Opens the store in a folder, creating it if need be. Any number of processes on one machine may share it. */
export function openEmbedded(dir: string, clock: Clock = systemClock, options?: OpenOptions): EmbeddedStore {
  const root = resolve(dir);
  let db: Database | undefined;
  try {
    prepareRoot(root);
    db = openDatabase(root, options);
    return assemble(root, modesOf(root), db, clock);
  } catch (error) {
    db?.close();
    throw explainFault(error, root);
  }
}
