import type Sqlite from 'better-sqlite3';
import { openSqlite } from './open.js';

const CACHE_KB = 32 * 1024;

/**
 * For a command whose working set may outgrow memory. SQLite spills it to a temporary file that has no name, so
 * nothing is left even after a kill.
 */
export async function withScratch<T>(schema: string, work: (db: Sqlite.Database) => Promise<T>): Promise<T> {
  const db = openSqlite('');
  try {
    db.pragma('journal_mode = OFF');
    db.pragma(`cache_size = -${CACHE_KB}`);
    db.exec(`${schema}; BEGIN`);
    return await work(db);
  } finally {
    db.close();
  }
}
