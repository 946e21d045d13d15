// Brings a store of format 1, whose keys are rows of the table, to format 2, in which they have a file of their own.
//
//   1. With no other connection open, one transaction stamps the new format and creates the table `upgrade`. From then
//      on an older Weir refuses the store.
//   2. Each step copies some keys, syncs them, and only then deletes their rows. The last one drops `upgrade`.
//
// Every process that opens the store takes steps until none is left, so nobody uses keys that are half moved.
import type Sqlite from 'better-sqlite3';
import { WeirError } from '../../../base/errors.js';
import { STORE_FORMAT } from '../format.js';
import type { KeyValue } from '../table-keys.js';
import { damage, isBusy } from './faults.js';
import { connectKeys, removeKeysFile } from './keys/file.js';
import { MARKS_SCHEMA, marksIn } from './keys/marks.js';
import { keyRows, type NamedUpdate } from './keys/rows.js';
import { formatOf } from './schema.js';

const STEP_ROWS = 10_000;
/** Enough for another command that is upgrading or ending. One that keeps the store open is not waited for. */
const PATIENCE_MS = 5_000;
const KEY_PARTITION = /^([^#]+)#k\d+$/;

/**
 * An older Weir checks the format only as it opens the store. If it ran on, it would find no keys and repeat every row.
 * Each open connection keeps SQLite from granting the exclusive mode, so this throws `SQLITE_BUSY` while there is one.
 */
function stampAlone(db: Sqlite.Database, root: string): void {
  db.pragma('busy_timeout = 0');
  db.pragma('locking_mode = EXCLUSIVE');
  db.transaction(() => {
    if (formatOf(db, root) === STORE_FORMAT) return;
    // One is there if a backup of format 1 was copied over an upgraded store.
    removeKeysFile(root);
    db.exec(`${MARKS_SCHEMA}; CREATE TABLE upgrade (unused); PRAGMA user_version = ${STORE_FORMAT}`);
  }).exclusive();
}

/** Gives a connection to a store that has the present format's stamp. */
export function connectStamped(root: string, connect: () => Sqlite.Database): Sqlite.Database {
  for (const deadline = performance.now() + PATIENCE_MS; ; ) {
    const db = connect();
    if (formatOf(db, root) === STORE_FORMAT) return db;
    try {
      stampAlone(db, root);
      continue;
    } catch (error) {
      if (!isBusy(error)) throw error;
    } finally {
      db.close();
    }
    if (performance.now() > deadline) {
      throw new WeirError(
        `The store in ${root} must be upgraded to format ${STORE_FORMAT}, but another program has it open. ` +
          'End any older Weir that uses it, such as `weir serve` or `weir ui`, and try again.',
      );
    }
    // Two upgrades at once keep each other out, until one of them is asleep.
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10 + Math.random() * 90);
  }
}

function toUpdate([name, , json]: [string, string, string]): NamedUpdate {
  try {
    const state: KeyValue = JSON.parse(json);
    return [name, null, state, state.key];
  } catch {
    throw damage("a key's row is garbled");
  }
}

/** Gives a function that takes one step, and says whether any is left. */
function stepper(db: Sqlite.Database, keysDb: Sqlite.Database, isUpgrading: () => boolean): () => boolean {
  const [keys, marks] = [keyRows(keysDb), marksIn(db)];
  const partitionAfter = db.prepare<[string], string | null>('SELECT min(pk) FROM rows WHERE pk > ?').pluck();
  const first = db
    .prepare<[string], [string, string, string]>(
      `SELECT sk, rev, value FROM rows WHERE pk = ? ORDER BY sk LIMIT ${STEP_ROWS}`,
    )
    .raw();
  const remove = db.prepare('DELETE FROM rows WHERE pk = ? AND sk <= ?');

  function move(pk: string, source: string): boolean {
    const rows = first.all(pk);
    if (rows.length === 0) return false;
    // A pending commit names the revisions that its keys must have, so each key keeps its own.
    const byRev = new Map<string, NamedUpdate[]>();
    for (const row of rows) {
      if (!byRev.has(row[1])) byRev.set(row[1], []);
      byRev.get(row[1])?.push(toUpdate(row));
    }
    // If the file was lost between two steps, the old mark stays and goes on saying so.
    if (keys.reaches(source, marks.get(source))) {
      const copy = keysDb.transaction(() => [...byRev].map(([rev, updates]) => keys.advance(source, rev, updates)));
      for (const mark of copy.immediate()) marks.raise(source, mark);
    }
    remove.run(pk, rows.at(-1)?.[0]);
    return true;
  }

  let pk: string | null | undefined = '';
  return db.transaction((): boolean => {
    if (!isUpgrading()) return false;
    for (; typeof pk === 'string'; pk = partitionAfter.get(pk)) {
      const source = KEY_PARTITION.exec(pk)?.[1];
      if (source !== undefined && move(pk, source)) return true;
    }
    db.exec('DROP TABLE upgrade');
    return false;
  }).immediate;
}

/** Does nothing, and writes nothing, unless an upgrade has begun. */
export function finishUpgrade(db: Sqlite.Database, root: string): void {
  const marker = db.prepare("SELECT 1 FROM sqlite_schema WHERE name = 'upgrade'");
  const isUpgrading = (): boolean => marker.get() !== undefined;
  if (!isUpgrading()) return;
  const keysDb = connectKeys(root);
  try {
    const step = stepper(db, keysDb, isUpgrading);
    const version = (): unknown => db.pragma('data_version', { simple: true });
    for (let isLeft = true; isLeft; ) {
      const before = version();
      try {
        isLeft = step();
      } catch (error) {
        // Another process may take one step after another for longer than a lock is waited for.
        if (!isBusy(error) || version() === before) throw error;
      }
    }
  } finally {
    keysDb.close();
  }
}
