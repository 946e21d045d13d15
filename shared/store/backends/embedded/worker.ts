import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type Sqlite from 'better-sqlite3';
import type { Worker } from '../../ports/store.js';
import { openSqlite } from '../../sqlite/open.js';
import { explainFault } from './faults.js';
import { WORKERS_FOLDER } from './layout.js';
import type { Modes } from './modes.js';

/**
 * A worker holds an exclusive lock on an empty SQLite file of its own. The system releases it when the process ends,
 * however that happens, so neither a reused process id nor another container's process ids can mislead.
 */
export interface LockedWorker extends Worker {
  /** A folder for half-written files, which the next worker removes if this one dies. */
  scratchFolder(): string;
  /** Removes the half-written files of workers that have died. */
  clearAfterDead(): void;
  close(): void;
}

const WORKER_ID = /^\d+-[0-9a-f]{12}$/;

function takeLock(file: string): Sqlite.Database {
  const lock = openSqlite(file);
  lock.pragma('journal_mode = MEMORY');
  lock.exec('BEGIN EXCLUSIVE');
  return lock;
}

function isReleased(file: string): boolean {
  let probe: Sqlite.Database | undefined;
  try {
    probe = openSqlite(file, { readonly: true, timeout: 0 });
    probe.pragma('user_version');
    return true;
  } catch {
    // The file is locked, or this user may not open it. Only a missing file then proves that its worker has ended.
    return !existsSync(file);
  } finally {
    probe?.close();
  }
}

export function lockedWorker(dir: string, { folder: mode }: Modes): LockedWorker {
  const folder = join(dir, WORKERS_FOLDER);
  const ownId = `${process.pid}-${randomBytes(6).toString('hex')}`;
  const lockFile = (id: string): string => join(folder, `${id}.lock`);
  const isDead = (id: string): boolean => id !== ownId && WORKER_ID.test(id) && isReleased(lockFile(id));
  let lock: Sqlite.Database | undefined;

  function clearAfter(id: string): void {
    try {
      rmSync(lockFile(id), { force: true });
      rmSync(join(folder, id), { recursive: true, force: true });
    } catch {
      // Leftovers harm nothing, and the next worker tries again.
    }
  }

  function clearAfterDead(): void {
    if (existsSync(folder)) readdirSync(folder).filter(isDead).forEach(clearAfter);
  }

  /**
   * Takes this worker's lock and makes its folder. That waits until first use, so that a command that only reads leaves
   * no trace.
   */
  function enrol(): string {
    if (lock) return ownId;
    try {
      mkdirSync(folder, { recursive: true, mode });
      lock = takeLock(lockFile(ownId));
      // The lock is taken before the folder is made. The clean-up looks only at folders, so it cannot take a new worker
      // for a dead one.
      mkdirSync(join(folder, ownId), { mode });
      clearAfterDead();
      return ownId;
    } catch (error) {
      lock?.close();
      lock = undefined;
      throw explainFault(error, dir);
    }
  }

  return {
    get id() {
      return enrol();
    },
    isDead,
    clearAfterDead,
    scratchFolder: () => join(folder, enrol()),
    close() {
      if (!lock?.open) return;
      lock.close();
      clearAfter(ownId);
    },
  };
}
