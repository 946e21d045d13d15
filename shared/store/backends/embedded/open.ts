import { truncate } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type Sqlite from 'better-sqlite3';
import { type Clock, systemClock, systemRandom } from '../../ports/clock.js';
import type { Store, Worker } from '../../ports/store.js';
import { fileBlobs } from './blobs.js';
import { connect, type Database, type LockWatcher, openDatabase } from './database.js';
import { explainFault } from './faults.js';
import { unlessMissing } from './folders.js';
import { keysFile } from './keys/file.js';
import { sqliteKeys } from './keys/keys.js';
import { DATABASE_FILE, DETACHED_LOG } from './layout.js';
import { closeOldStore, type Modes, modesOf, prepareRoot } from './modes.js';
import { sqliteQueue } from './queue.js';
import { ensureMainSchema, type OpenOptions } from './schema.js';
import { sqliteTable } from './table.js';
import { connectStamped, finishUpgrade } from './upgrade.js';
import { lockedWorker } from './worker.js';

export interface EmbeddedStore extends Store {
  worker: Worker;
  /** Reads both databases whole, and rejects if one is damaged. */
  checkIntegrity(): Promise<void>;
  /** From now on, waits for as long as another process holds the database, rather than failing after a minute. */
  waitOutLocks(watcher: LockWatcher): void;
  close(): void;
}

function assemble(root: string, modes: Modes, db: Database, clock: Clock): EmbeddedStore {
  const random = systemRandom();
  const worker = lockedWorker(root, modes);
  let watcher: LockWatcher | undefined;
  const keys = keysFile(root, (opened) => watcher && opened.waitOutLocks(watcher));
  const databases = (): Database[] => [db, keys.existing() ?? []].flat();
  return {
    table: sqliteTable(db, clock),
    keys: sqliteKeys(root, keys, db, random),
    blobs: fileBlobs(root, modes, worker.scratchFolder),
    queue: sqliteQueue(db, 'work', clock, random),
    deadLetters: sqliteQueue(db, 'dead-letters', clock, random),
    clock,
    random,
    worker,
    async scrub() {
      worker.clearAfterDead();
      await unlessMissing(truncate(join(root, DETACHED_LOG)));
      for (const each of databases()) await each.scrub();
    },
    waitOutLocks(given) {
      watcher = given;
      for (const each of databases()) each.waitOutLocks(given);
    },
    async checkIntegrity() {
      for (const each of databases()) await each.checkIntegrity();
    },
    close() {
      keys.close();
      db.close();
      worker.close();
    },
  };
}

/** Opens the store in a folder, creating or upgrading it if need be. Any number of processes on one machine may share it. */
export function openEmbedded(dir: string, clock: Clock = systemClock, options?: OpenOptions): EmbeddedStore {
  const root = resolve(dir);
  let db: Sqlite.Database | undefined;
  try {
    prepareRoot(root);
    db = connectStamped(root, () =>
      connect(join(root, DATABASE_FILE), (opened) => {
        ensureMainSchema(opened, root, options);
        closeOldStore(opened, root);
      }),
    );
    finishUpgrade(db, root);
    return assemble(root, modesOf(root), openDatabase(db, root), clock);
  } catch (error) {
    db?.close();
    throw explainFault(error, root);
  }
}
