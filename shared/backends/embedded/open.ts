import { mkdirSync } from 'node:fs';
import { resolve } from 'node:path';
import { type Clock, systemClock, systemRandom } from '../../ports/clock.js';
import type { Store, Worker } from '../../ports/store.js';
import { fileBlobs } from './blobs.js';
import { type Database, openDatabase } from './database.js';
import { damage, explainFault } from './faults.js';
import { sqliteQueue } from './queue.js';
import { sqliteTable } from './table.js';
import { lockedWorker } from './worker.js';

export interface EmbeddedStore extends Store {
  worker: Worker;
  /** Reads the whole database, and rejects if it is damaged. */
  checkIntegrity(): Promise<void>;
  close(): void;
}

function assemble(root: string, db: Database, clock: Clock): EmbeddedStore {
  const random = systemRandom();
  const worker = lockedWorker(root);
  return {
    table: sqliteTable(db, clock),
    blobs: fileBlobs(root, worker.scratchFolder),
    queue: sqliteQueue(db, 'work', clock, random),
    deadLetters: sqliteQueue(db, 'dead-letters', clock, random),
    clock,
    random,
    worker,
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
export function openEmbedded(dir: string, clock: Clock = systemClock): EmbeddedStore {
  const root = resolve(dir);
  let db: Database | undefined;
  try {
    mkdirSync(root, { recursive: true });
    db = openDatabase(root);
    return assemble(root, db, clock);
  } catch (error) {
    db?.close();
    throw explainFault(error, root);
  }
}
