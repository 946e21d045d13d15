import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type Sqlite from 'better-sqlite3';
import { openSqlite } from '../../sqlite/open.js';
import { damage, explainFault, isBusy } from './faults.js';

/**
 * Makes a long-lived process such as `weir serve` wait for as long as another process holds the database, since nobody
 * would restart it.
 */
export interface LockWatcher {
  /** Once it aborts, a long wait ends in an error after all. */
  signal: AbortSignal;
  /** Called when a wait has become long, and again when it is over. */
  onChange(isWaiting: boolean): void;
}

export interface Statements {
  prepare<Result = unknown>(sql: string): Sqlite.Statement<unknown[], Result>;
}

/**
 * One connection, which many callers share. Changes asked for in one turn of the event loop are committed
 * together, so that they share one sync. While another process holds the write lock, this one waits on timers and not
 * inside SQLite, so its open requests go on.
 */
export interface Database extends Statements {
  readonly isOpen: boolean;
  /** Runs queries on one snapshot. */
  read<T>(query: () => T): Promise<T>;
  /** Resolves once committed. Only a `durable` change is sure to outlive a power cut. */
  write<T>(change: () => T, options: { durable: boolean }): Promise<T>;
  /** Rebuilds the file and empties its log, so that neither holds anything that was deleted or overwritten. */
  scrub(): Promise<void>;
  /** Reads the whole file, and rejects if it is damaged. */
  checkIntegrity(): Promise<void>;
  waitOutLocks(watcher: LockWatcher): void;
  /** Changes that have not resolved yet are refused. */
  close(): void;
}

interface Group {
  changes: (() => unknown)[];
  durable: boolean;
}

const LOCK_PATIENCE_MS = 60_000;
const LONG_WAIT_MS = 3_000;
const LONGEST_LOCK_POLL_MS = 10;
const CACHE_KB = 8 * 1024;
const CHECKPOINT_PAGES = 8192;
const KEPT_LOG_BYTES = 64 * 1024 * 1024;

/** `setUp` checks or creates the schema. Calls on the connection wait for a lock inside SQLite. */
export function connect(file: string, setUp: (db: Sqlite.Database) => void): Sqlite.Database {
  const deadline = Date.now() + LOCK_PATIENCE_MS;
  for (;;) {
    const db = openSqlite(file, { timeout: LOCK_PATIENCE_MS });
    try {
      db.pragma('synchronous = FULL');
      // On macOS a plain sync leaves the data in the drive's cache.
      db.pragma('fullfsync = ON');
      setUp(db);
      db.pragma(`cache_size = -${CACHE_KB}`);
      db.pragma(`wal_autocheckpoint = ${CHECKPOINT_PAGES}`);
      db.pragma(`journal_size_limit = ${KEPT_LOG_BYTES}`);
      return db;
    } catch (error) {
      db.close();
      // When two processes switch a new database to WAL at once, SQLite refuses one of them without waiting.
      if (!isBusy(error) || Date.now() > deadline) throw error;
    }
  }
}

/** Takes over a connection to a database of the store in `dir`. */
export function openDatabase(db: Sqlite.Database, dir: string): Database {
  // Loads the schema while SQLite may still wait for a lock. Preparing a statement needs none after that.
  db.prepare('SELECT 1 FROM sqlite_schema').get();
  db.pragma('busy_timeout = 0');
  const transact = db.transaction((work: () => unknown) => work());
  let forming: { group: Group; results: Promise<unknown[]> } | undefined;
  let syncing = true;
  let watcher: LockWatcher | undefined;
  let longWaits = 0;

  async function whenUnlocked<T>(attempt: () => T): Promise<T> {
    let isLong = false;
    try {
      for (let waited = 0; ; ) {
        try {
          return attempt();
        } catch (error) {
          const givesUp = watcher ? isLong && watcher.signal.aborted : waited > LOCK_PATIENCE_MS;
          if (!isBusy(error) || givesUp) throw explainFault(error, dir);
        }
        if (!isLong && waited >= LONG_WAIT_MS) {
          isLong = true;
          if (longWaits++ === 0) watcher?.onChange(true);
        }
        const pause = Math.min(1 + waited / 10, LONGEST_LOCK_POLL_MS);
        waited += pause;
        await sleep(pause);
      }
    } finally {
      if (isLong && --longWaits === 0 && !watcher?.signal.aborted) watcher?.onChange(false);
    }
  }

  async function commit(group: Group): Promise<unknown[]> {
    await nextTurn();
    try {
      return await whenUnlocked(() => {
        if (syncing !== group.durable) db.pragma(`synchronous = ${group.durable ? 'FULL' : 'NORMAL'}`);
        syncing = group.durable;
        return transact.immediate(() => {
          forming = undefined;
          return group.changes.map((change) => change());
        }) as unknown[];
      });
    } finally {
      if (forming?.group === group) forming = undefined;
    }
  }

  return {
    get isOpen() {
      return db.open;
    },
    prepare: (sql) => db.prepare(sql),
    read: <T>(query: () => T) => whenUnlocked(() => transact.deferred(query) as T),
    async write<T>(change: () => T, { durable }: { durable: boolean }) {
      if (!forming) {
        const group: Group = { changes: [], durable };
        forming = { group, results: commit(group) };
      }
      forming.group.durable ||= durable;
      const position = forming.group.changes.push(change) - 1;
      return (await forming.results)[position] as T;
    },
    async scrub() {
      await whenUnlocked(() => db.exec('VACUUM'));
      await whenUnlocked(() => {
        // SQLite answers with a flag, not an error, when a reader keeps it from emptying the log.
        if (db.pragma('wal_checkpoint(TRUNCATE)', { simple: true }) === 0) return;
        throw Object.assign(new Error('its log is in use'), { code: 'SQLITE_BUSY' });
      });
    },
    checkIntegrity: () =>
      whenUnlocked(() => {
        const verdict = String(db.pragma('integrity_check(1)', { simple: true }));
        if (verdict !== 'ok') throw damage(verdict.replace(/.*\n/, ''));
      }),
    waitOutLocks(given) {
      watcher = given;
    },
    close: () => void db.close(),
  };
}
