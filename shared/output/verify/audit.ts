// What the parts of one audit share.
import type { Database } from 'better-sqlite3';
import type { Store } from '../../store/ports/store.js';
import type { Commit } from '../shard-index.js';

export interface Fault {
  fault: 'shard' | 'stray' | 'commit' | 'seq' | 'key' | 'file';
  /** The file or the key that it is about. */
  path?: string;
  key?: string;
  message: string;
}

/** `facts` has one line for each row, and one with no `op` for each key's state. Keys are JSON, which keeps any text. */
export const AUDIT_SCHEMA = `
  CREATE TABLE facts (key TEXT NOT NULL, seq INTEGER NOT NULL, op TEXT, hash TEXT, rehashed INTEGER);
  CREATE TABLE files (path TEXT PRIMARY KEY) WITHOUT ROWID;
  CREATE TABLE downloads (path TEXT PRIMARY KEY) WITHOUT ROWID;
  CREATE TABLE strays (path TEXT NOT NULL);
  CREATE TABLE unread (firstSeq INTEGER NOT NULL, lastSeq INTEGER NOT NULL);
  CREATE TABLE faults (json TEXT NOT NULL)`;

export interface Audit {
  store: Store;
  source: string;
  /** Later commits, which a running sealer may add, are left to the next audit. */
  at: Commit | undefined;
  db: Database;
  report(fault: Fault): void;
}
