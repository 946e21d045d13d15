// Moves an exported table into a database that exists already. One transaction replaces the table, so the database
// keeps its other tables, its readers, and its old rows if anything fails.
import { open } from 'node:fs/promises';
import type Sqlite from 'better-sqlite3';
import { messageOf, UsageError, WeirError } from '../../base/errors.js';
import { openSqlite } from '../../store/sqlite/open.js';
import type { Merger } from './whole-file.js';

const FILE_HEADER = 'SQLite format 3\0';
/** How long to wait for another program that is writing to the database. */
const BUSY_TIMEOUT_MS = 30_000;

interface SchemaEntry {
  type: string;
  name: string;
  sql: string;
}

export const quoted = (name: string): string => `"${name.replaceAll('"', '""')}"`;

async function isDatabase(path: string): Promise<boolean> {
  const file = await open(path);
  try {
    const { buffer } = await file.read(Buffer.alloc(FILE_HEADER.length));
    return buffer.toString('latin1') === FILE_HEADER;
  } finally {
    await file.close();
  }
}

function replaceTable(db: Sqlite.Database): void {
  const { name, sql } = db.prepare('SELECT name, sql FROM draft.sqlite_master').get() as SchemaEntry;
  const oldColumns = db.prepare("SELECT name FROM pragma_table_info(?, 'main')").pluck().all(name);
  if (oldColumns.length > 0 && !oldColumns.includes('_weir_key'))
    throw new UsageError(`${db.name} has a table ${name} that is no export. Rename it, or choose another file.`);
  const dependents = db
    .prepare(`SELECT type, name, sql FROM main.sqlite_master
      WHERE tbl_name = ? COLLATE NOCASE AND type IN ('index', 'trigger') AND sql IS NOT NULL`)
    .all(name) as SchemaEntry[];
  const table = quoted(name);
  db.exec(`DROP TABLE IF EXISTS main.${table}; ${sql}; INSERT INTO main.${table} SELECT * FROM draft.${table}`);
  for (const dependent of dependents) {
    try {
      db.exec(dependent.sql);
    } catch (error) {
      throw new WeirError(
        `${db.name} is unchanged: its ${dependent.type} ${dependent.name} does not fit the new rows ` +
          `(${messageOf(error)}). Drop it, and export again.`,
        { cause: error },
      );
    }
  }
}

function merge(draft: string, target: string): void {
  const db = openSqlite(target, { timeout: BUSY_TIMEOUT_MS });
  try {
    // With foreign keys on, dropping the table would delete the rows that refer to it. Secure deletion leaves no
    // erased record in the file's free pages.
    db.exec('PRAGMA foreign_keys = OFF; PRAGMA secure_delete = ON');
    db.prepare('ATTACH ? AS draft').run(draft);
    db.transaction(replaceTable).immediate(db);
  } finally {
    db.close();
  }
}

export const sqliteMerger: Merger = { accepts: isDatabase, merge };
