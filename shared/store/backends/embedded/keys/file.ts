// The keys have a database of their own, so that a commit's keys never wait for the fetchers' write lock, nor they for it.
import { chmodSync, chownSync, existsSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type Sqlite from 'better-sqlite3';
import { codeOf } from '../../../../base/errors.js';
import { STORE_FORMAT } from '../../format.js';
import { connect, type Database, openDatabase } from '../database.js';
import { explainFault } from '../faults.js';
import { DATABASE_FILE, filesOf, KEYS_FILE } from '../layout.js';
import { APPLICATION_ID, modesOf } from '../modes.js';
import { ensureSchema } from '../schema.js';

/**
 * Rows lie in the order in which their keys first came, which is mostly the order of every later walk. So a commit
 * rewrites few pages even if the keys are random, and only a new key touches the index.
 *
 * `name` is that of `keyName`, and `long_key` the key as JSON if its name is a digest. `changes` counts the writes
 * of keys under a revision.
 */
const SCHEMA = `
  CREATE TABLE sources (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
  CREATE TABLE revisions (
    id INTEGER PRIMARY KEY,
    source INTEGER NOT NULL,
    rev TEXT NOT NULL,
    changes INTEGER NOT NULL DEFAULT 0,
    UNIQUE (source, rev)
  );
  CREATE INDEX revisions_in_order ON revisions (source, id);
  CREATE TABLE keys (
    source INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    name TEXT NOT NULL,
    hash BLOB,
    version TEXT NOT NULL,
    seq INTEGER NOT NULL,
    seen INTEGER NOT NULL,
    owner TEXT,
    owner_seen INTEGER,
    rehashed INTEGER,
    erased INTEGER,
    long_key TEXT,
    UNIQUE (source, name)
  );

  PRAGMA application_id = ${APPLICATION_ID};
  PRAGMA user_version = ${STORE_FORMAT};
`;

/** Gives the file the owner and the permissions of the main database, as SQLite does for its log. */
function createFile(root: string): void {
  const [file, mode] = [join(root, KEYS_FILE), modesOf(root).file];
  try {
    writeFileSync(file, '', { flag: 'wx', mode });
  } catch (error) {
    if (codeOf(error) === 'EEXIST') return;
    throw error;
  }
  try {
    chmodSync(file, mode);
    const { uid, gid } = statSync(join(root, DATABASE_FILE));
    chownSync(file, process.getuid?.() === 0 ? uid : -1, gid);
  } catch (error) {
    // This user may not give files away, or the file system has no owners.
    if (!/^(EPERM|EINVAL|ENOTSUP|ENOSYS)$/.test(codeOf(error))) throw error;
  }
}

/** Creates the file if need be. */
export function connectKeys(root: string): Sqlite.Database {
  const file = join(root, KEYS_FILE);
  // A process may hold a deleted file open. A new file that shared its log's index would write a log that cannot be replayed.
  if (existsSync(`${file}-shm`) && !existsSync(file)) removeKeysFile(root);
  createFile(root);
  return connect(file, (db) => ensureSchema(db, root, () => db.exec(SCHEMA)));
}

export function removeKeysFile(root: string): void {
  for (const name of filesOf(KEYS_FILE)) rmSync(join(root, name), { force: true });
}

export interface KeysFile {
  /** The database that is in the folder now, if there is one. So a command that only reads creates none. */
  existing(): Database | undefined;
  created(): Database;
  close(): void;
}

/** Opens the file at its first use, and again if it was replaced, as by a `weir recover` beside `weir serve`. */
export function keysFile(root: string, onOpen: (db: Database) => void): KeysFile {
  // No other file can have the number of one that is still open.
  const fileNow = (): bigint | undefined =>
    statSync(join(root, KEYS_FILE), { bigint: true, throwIfNoEntry: false })?.ino;
  let open: { db: Database; file: bigint | undefined } | undefined;
  let isClosed = false;

  function created(): Database {
    if (isClosed) throw new Error('The store is not open.');
    try {
      if (open !== undefined && open.file === fileNow()) return open.db;
      open?.db.close();
      open = undefined;
      open = { db: openDatabase(connectKeys(root), root), file: fileNow() };
      onOpen(open.db);
      return open.db;
    } catch (error) {
      throw explainFault(error, root);
    }
  }

  return {
    existing: () => (fileNow() === undefined ? undefined : created()),
    created,
    close() {
      isClosed = true;
      open?.db.close();
    },
  };
}
