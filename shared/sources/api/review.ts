// When every list has been read to its end: sweep again those that moved, and otherwise give the cursor.
import type { Verdict, Walk } from '../source.js';
import { type Cursor, cursorOf } from './incremental/incremental.js';
import type { Lists, PageData, PageEvidence } from './lists.js';
import { judgeSweeps, MAX_SWEEPS, type Sweeps } from './paging/sweeps.js';

type End = NonNullable<PageEvidence['end']>;

export async function review(
  lists: Lists,
  walk: Walk,
  evidence: AsyncIterable<PageEvidence>,
): Promise<Verdict<PageData>> {
  const { config, incremental, paginator } = lists;
  const swept = new Map<string, { keys: Sweeps; end: End | undefined }>();
  let newest: Cursor | undefined;
  let parent: Cursor['parent'];
  let unread = false;
  for await (const page of evidence) {
    const { end } = page;
    if (page.swept) {
      const list = swept.get(page.id) ?? { keys: new Map(), end };
      list.keys.set(page.swept.sweep, (list.keys.get(page.swept.sweep) ?? '') + page.swept.keys);
      swept.set(page.id, end && end.step > (list.end?.step ?? -1) ? { ...list, end } : list);
    }
    newest = incremental?.later(newest, end?.newest);
    unread ||= end?.unread === true;
    const row = end?.list.parent;
    if (row && row.seq > (parent?.seq ?? 0)) parent = { seq: row.seq, key: row.key };
  }

  // A list with no end was split, and its parts answer for it.
  const judged = [...swept.values()].flatMap(({ keys, end }) => (end ? [{ ...judgeSweeps(keys), end }] : []));
  const moving = judged.filter(({ lost }) => lost > 0);
  const tasks = moving
    .filter(({ sweeps }) => sweeps < MAX_SWEEPS)
    .map(({ end, sweeps }) => lists.task({ list: end.list, step: end.step + 1, state: paginator.sweep?.(sweeps + 1) }));
  if (tasks.length > 0) return { tasks };

  const counts: Record<string, number> = {};
  for (const { drift, sweeps } of judged) {
    if (drift > 0) counts.drift = (counts.drift ?? 0) + drift;
    counts.sweeps = Math.max(counts.sweeps ?? 0, sweeps);
  }
  if (moving[0])
    return {
      counts,
      doubt: { kind: 'moving-list', facts: { by: 'sweeps', sweeps: MAX_SWEEPS, lost: moving[0].lost } },
    };

  const old = cursorOf(walk);
  const latest = incremental?.later(old, newest);
  if (config.incremental && !latest && (unread || config.incremental.type === 'token')) {
    const { type = 'time', field } = config.incremental;
    return { counts, doubt: { kind: 'no-cursor', facts: { type, field } } };
  }
  const cursor = {
    ...(latest && incremental?.settle(latest, walk.startedAt)),
    ...(config.parent === undefined ? {} : { parent: parent ?? old.parent }),
  };
  return { counts, cursor: latest || cursor.parent ? cursor : undefined };
}
