// No transaction spans the two databases, and either can be lost, or restored without the other. So after each write of
// keys, the main database notes the source's newest revision. A keys file that lacks it is not the one that was written.
//
// The mark needs no sync of its own. It precedes, in the same log, the write that marks its commit as sealed.
import type { Statements } from '../database.js';

export const MARKS_SCHEMA = `
  CREATE TABLE key_marks (source TEXT PRIMARY KEY, id INTEGER NOT NULL, rev TEXT NOT NULL, changes INTEGER NOT NULL)`;

/** A row of the keys file's `revisions`. */
export interface Mark {
  id: number;
  rev: string;
  changes: number;
}

export interface Marks {
  get(source: string): Mark | undefined;
  /** Leaves a later mark alone. */
  raise(source: string, mark: Mark): void;
  set(source: string, mark: Mark): void;
}

export function marksIn(db: Statements): Marks {
  const get = db.prepare<Mark>('SELECT id, rev, changes FROM key_marks WHERE source = ?');
  const set = db.prepare('INSERT OR REPLACE INTO key_marks VALUES (?, @id, @rev, @changes)');
  return {
    get: (source) => get.get(source),
    raise(source, mark) {
      if (isLater(mark, get.get(source))) set.run(source, mark);
    },
    set: (source, mark) => void set.run(source, mark),
  };
}

export function isLater(mark: Mark, than: Mark | undefined): boolean {
  return than === undefined || (mark.id === than.id ? mark.changes > than.changes : mark.id > than.id);
}
