// A detail's task carries the half of its record that the rules of that time read on the list. If those rules have
// changed, the half is read again from the newest archived response of the list that has it.

import type { Database } from 'better-sqlite3';
import { Failure, Skipped } from '../../base/failures.js';
import { taskId } from '../../engine/state/task-table.js';
import { type Capture, readObject } from '../../output/archive/objects.js';
import { type Replay, reread } from './reread.js';

export const DETAILS_SCHEMA = 'CREATE TABLE details (task TEXT PRIMARY KEY, data TEXT NOT NULL)';

/** Gives a capture whose task is as today's rules would make it. Throws if the archive cannot tell. */
export type FreshCapture = (capture: Capture) => Promise<Capture>;

/** `paths` are the archive's files, newest first. They are read an extra time only if a detail is out of date. */
export function freshDetails(db: Database, replay: Replay, paths: readonly string[]): FreshCapture {
  const details = replay.runtime.source.pages?.details;
  const keep = db.prepare('INSERT OR IGNORE INTO details VALUES (?, ?)');
  const dataOf = db.prepare<[string], string>('SELECT data FROM details WHERE task = ?').pluck();
  let listsRead: Promise<void> | undefined;

  async function readLists(): Promise<void> {
    for (const path of paths) {
      const object = await readObject(replay.store, path);
      if (object === undefined) continue;
      for (const capture of object.captures.filter(({ facts }) => facts.details).reverse()) {
        const { tasks } = await reread(replay, object.batch, capture).catch((error: unknown) => {
          // The replay meets this list again in its own turn, and reports the failure then.
          if (error instanceof Failure || error instanceof Skipped) return { tasks: [] };
          throw error;
        });
        for (const { identity, data } of tasks)
          if (details?.isDetail(data)) keep.run(taskId(identity), JSON.stringify(data));
      }
    }
  }

  return async (capture) => {
    const { task, spec } = capture.facts;
    if (!spec || !details?.isOutdated(spec.data)) return capture;
    listsRead ??= readLists();
    await listsRead;
    const data = dataOf.get(task);
    if (data === undefined)
      throw new Failure('fatal', "By today's rules, no list in the archive links to this detail page.");
    return { ...capture, facts: { ...capture.facts, spec: { ...spec, data: JSON.parse(data) } } };
  };
}
