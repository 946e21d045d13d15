// Which responses a replay has met, and what they leave uncovered.

import type { Database } from 'better-sqlite3';
import { visitTasks } from '../../engine/state/task-table.js';
import { isLive, scanKeys } from '../../output/key-state.js';
import { responseOf } from '../../output/versions.js';
import { featuresOf } from '../../sources/registry.js';
import type { Replay } from './reread.js';

export const LEDGER_SCHEMA = `
  CREATE TABLE responses (name TEXT PRIMARY KEY, withheld INTEGER NOT NULL) WITHOUT ROWID;
  CREATE TABLE tasks (id TEXT PRIMARY KEY, newest TEXT NOT NULL) WITHOUT ROWID`;

const EXAMPLES = 5;

/** How many of something, and the first few. */
export interface Tally {
  count: number;
  examples: string[];
}

export const newTally = (): Tally => ({ count: 0, examples: [] });

export function tally(into: Tally, example: string): void {
  if (into.count++ < EXAMPLES) into.examples.push(example);
}

export interface Holes {
  /** Live keys whose newest response is not in the archive. */
  keys: Tally;
  /** Live keys whose newest response is withheld from the archive, because it also holds an erased record. */
  withheld: Tally;
  /** Pages that were read, and of which it has nothing. */
  pages: Tally;
  /** Live keys that their newest response no longer gives. */
  dropped: Tally;
}

export interface Ledger {
  /** Notes an answer to a task, and gives the name of its newest so far. */
  answered(task: string, name: string): string;
  holds(name: string, withheld: boolean): void;
  holes(): Promise<Holes>;
}

export function createLedger(db: Database, { store, runtime, redactor, number }: Replay): Ledger {
  const answer = db
    .prepare<[string, string], string>(
      'INSERT INTO tasks VALUES (?, ?) ON CONFLICT DO UPDATE SET newest = max(newest, excluded.newest) RETURNING newest',
    )
    .pluck();
  const hold = db.prepare('INSERT OR IGNORE INTO responses VALUES (?, ?)');
  const isWithheld = db.prepare<[string], number>('SELECT withheld FROM responses WHERE name = ?').pluck();
  const hasTask = db.prepare('SELECT 1 FROM tasks WHERE id = ?');

  return {
    answered: (task, name) => answer.get(task, name) ?? name,
    holds: (name, withheld) => void hold.run(name, Number(withheld)),
    async holes() {
      const holes: Holes = { keys: newTally(), withheld: newTally(), pages: newTally(), dropped: newTally() };
      for await (const rows of scanKeys(store, runtime.name)) {
        for (const { key, state } of rows) {
          const { response, replay } = responseOf(state.version);
          if (!isLive(state) || replay === number) continue;
          const withheld = isWithheld.get(response);
          tally(withheld === undefined ? holes.keys : withheld ? holes.withheld : holes.dropped, key);
        }
      }
      if (!featuresOf(runtime.options.type).readsPages) return holes;
      await visitTasks(store, runtime.name, (rows) => {
        for (const {
          sk,
          value: { state, run, counts = {}, url },
        } of rows) {
          const wasRead =
            state === 'done' && run !== undefined && !(counts.robots || counts.outOfScope || counts.notFound);
          if (wasRead && !hasTask.get(sk)) tally(holes.pages, redactor.text(url));
        }
      });
      return holes;
    },
  };
}
