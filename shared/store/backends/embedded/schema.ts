import type { Database } from 'better-sqlite3';
import { WeirError } from '../../../base/errors.js';
import { checkFormat, STORE_FORMAT } from '../format.js';
import { MARKS_SCHEMA } from './keys/marks.js';
import { DATABASE_FILE, hasOutput } from './layout.js';
import { APPLICATION_ID } from './modes.js';

// `rows` has rowids, so that tasks which are found together, and later written together, share pages. In order of their
// keys, which are digests, each would have a page to itself. Stores of 0.1.0 keep that order, under the same queries.
const SCHEMA = `
  CREATE TABLE rows (
    pk TEXT NOT NULL,
    sk TEXT NOT NULL,
    rev TEXT NOT NULL,
    list TEXT,
    list_order TEXT,
    expires_at INTEGER,
    value TEXT NOT NULL,
    PRIMARY KEY (pk, sk)
  );
  CREATE INDEX rows_listed ON rows (list, list_order, pk, sk) WHERE list IS NOT NULL;
  CREATE INDEX rows_expiring ON rows (expires_at) WHERE expires_at IS NOT NULL;

  CREATE TABLE messages (
    id INTEGER PRIMARY KEY,
    queue TEXT NOT NULL,
    digest BLOB NOT NULL,
    due_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL,
    receipt TEXT,
    body TEXT NOT NULL,
    UNIQUE (queue, digest)
  );
  CREATE INDEX messages_due ON messages (queue, due_at);
  CREATE INDEX messages_expiring ON messages (expires_at);
  CREATE INDEX messages_received ON messages (receipt) WHERE receipt IS NOT NULL;

  ${MARKS_SCHEMA};

  PRAGMA application_id = ${APPLICATION_ID};
  PRAGMA user_version = ${STORE_FORMAT};
`;

/** The database's store format, or 0 if it is new. Throws if this version cannot read it. */
export function formatOf(db: Database, dir: string): number {
  const format = Number(db.pragma('user_version', { simple: true }));
  checkFormat(format, `The store in ${dir}`);
  return format;
}

/** A blank database beside earlier output would write every row again, under numbers that are already taken. */
function refuseOrphanedOutput(dir: string): void {
  if (!hasOutput(dir)) return;
  throw new WeirError(
    `The store in ${dir} has output, but its database ${DATABASE_FILE} is lost. Rebuild it from the shards with \`weir recover\`.`,
  );
}

export interface OpenOptions {
  /** Lets a new database be made beside earlier output, for `weir recover` to fill. */
  recovering?: boolean | undefined;
}

/** Checks the format of an existing database without writing to it, or has `create` set up a new one. */
export function ensureSchema(db: Database, dir: string, create: () => void): void {
  const format = formatOf(db, dir);
  // An existing database needs this too, since a copy made with VACUUM INTO has lost its journal mode.
  db.pragma('journal_mode = WAL');
  if (format === 0) db.transaction(() => formatOf(db, dir) === 0 && create()).immediate();
}

/** The same for the main database. */
export function ensureMainSchema(db: Database, dir: string, { recovering }: OpenOptions = {}): void {
  ensureSchema(db, dir, () => {
    if (!recovering) refuseOrphanedOutput(dir);
    db.exec(SCHEMA);
  });
}
