// What a recovery learns from the files, kept in a scratch database so that memory does not grow with the source.
import type { Database } from 'better-sqlite3';
import type { Store } from '../../store/ports/store.js';

/**
 * `files` is the listing of `data/`. `shards` are the live ones, each filed under a commit, or under none while no
 * commit file lists it. `obsolete` are files that a rewrite was cut short of removing. Keys are JSON, which keeps any text.
 */
export const CATALOG_SCHEMA = `
  CREATE TABLE files (path TEXT PRIMARY KEY, rewrittenBy INTEGER NOT NULL) WITHOUT ROWID;
  CREATE TABLE commits (number INTEGER PRIMARY KEY, json TEXT NOT NULL);
  CREATE TABLE shards (path TEXT PRIMARY KEY, filedUnder INTEGER, firstSeq INTEGER NOT NULL, json TEXT NOT NULL);
  CREATE INDEX shards_in_order ON shards (filedUnder, firstSeq);
  CREATE TABLE obsolete (path TEXT PRIMARY KEY) WITHOUT ROWID;
  CREATE TABLE erased (digest TEXT PRIMARY KEY) WITHOUT ROWID;
  CREATE TABLE seqs (seq INTEGER PRIMARY KEY, file INTEGER NOT NULL, stamp INTEGER NOT NULL);
  CREATE TABLE keys (
    key TEXT PRIMARY KEY, seq INTEGER NOT NULL, live INTEGER NOT NULL, miskeyed INTEGER NOT NULL, json TEXT NOT NULL
  ) WITHOUT ROWID`;

export interface Catalog {
  store: Store;
  source: string;
  db: Database;
}

/** The one number that a query gives, or 0 if it gives none. */
export function numberOf({ db }: Catalog, query: string): number {
  return db.prepare<[], number | null>(query).pluck().get() ?? 0;
}
