// When every list has been read to its end: sweep again those that moved or fell short, and otherwise give the cursor.
import type { Doubt } from '../../base/doubts/doubt.js';
import type { TaskSpec, Verdict, Walk } from '../source.js';
import { type Cursor, cursorOf } from './incremental/incremental.js';
import type { ListEnd, Lists, PageData, PageEvidence } from './lists.js';
import { MARK_LENGTH } from './paging/marks.js';
import { judgeSweeps, MAX_SWEEPS, type SweepVerdict, type Swept } from './paging/sweeps.js';
import { doubtAboutParents, parentsSkipped } from './parent-checks.js';
import type { ApiConfig } from './schema.js';

interface JudgedList extends SweepVerdict {
  end: ListEnd;
  width: number | undefined;
}

function stillMoving({ lost }: JudgedList, { paginate }: ApiConfig): Doubt | undefined {
  if (lost === 0 || !paginate || paginate.type !== 'page' || paginate.stable) return undefined;
  return { kind: 'moving-list', facts: { by: 'sweeps', sweeps: MAX_SWEEPS, lost } };
}

function shortOfTotal({ found, slack, end: { total = 0 } }: JudgedList, { paginate }: ApiConfig): Doubt | undefined {
  if (found + slack >= total || !paginate || paginate.totalPath === undefined) return undefined;
  return { kind: 'short-of-total', facts: { path: paginate.totalPath, found, total } };
}

function nextSweep(lists: Lists, judged: JudgedList): TaskSpec<PageData>[] {
  const { config, paginator } = lists;
  const { end, sweeps, width, isGaining } = judged;
  const mayHelp = stillMoving(judged, config) || (isGaining && shortOfTotal(judged, config));
  if (!mayHelp || sweeps >= MAX_SWEEPS) return [];
  const { list, step, total } = end;
  return [lists.task({ list, step: step + 1, state: paginator.sweep?.(sweeps + 1), sweep: sweeps + 1, width, total })];
}

export async function review(
  lists: Lists,
  walk: Walk,
  evidence: AsyncIterable<PageEvidence>,
): Promise<Verdict<PageData>> {
  const { config, incremental } = lists;
  const swept = new Map<string, { pages: Swept[]; end: ListEnd | undefined }>();
  const parents = { asked: new Set<number>(), anyFound: false };
  let newest: Cursor | undefined;
  let parent: Cursor['parent'];
  let unread = false;
  for await (const page of evidence) {
    const { end } = page;
    if (page.swept) {
      const list = swept.get(page.id) ?? { pages: [], end };
      list.pages.push(page.swept);
      swept.set(page.id, end && end.step > (list.end?.step ?? -1) ? { ...list, end } : list);
    }
    newest = incremental?.later(newest, end?.newest);
    unread ||= end?.unread === true;
    const row = end?.list.parent;
    if (!row) continue;
    parents.asked.add(row.seq);
    parents.anyFound ||= !end.gone;
    if (row.seq > (parent?.seq ?? 0)) parent = { seq: row.seq, key: row.key };
  }

  // A list with no last page was split into narrower lists, which are judged in its place.
  const judged = [...swept.values()].flatMap(({ pages, end }): JudgedList[] => {
    const width = pages[0]?.width;
    return end ? [{ ...judgeSweeps(pages, width ?? MARK_LENGTH), end, width }] : [];
  });
  const tasks = judged.flatMap((list) => nextSweep(lists, list));
  if (tasks.length > 0) return { tasks };

  const counts: Record<string, number> = {};
  for (const { drift, sweeps } of judged) {
    if (drift > 0) counts.drift = (counts.drift ?? 0) + drift;
    if (sweeps > 1) counts.sweeps = Math.max(counts.sweeps ?? 0, sweeps);
  }
  const skipped = parentsSkipped(config, walk, parents.asked.size);
  if (skipped > 0) counts.parentsSkipped = skipped;
  for (const list of judged) {
    const doubt = stillMoving(list, config) ?? shortOfTotal(list, config);
    if (doubt) return { counts, doubt: { ...doubt, parent: list.end.list.parent?.key } };
  }
  const doubt = doubtAboutParents(config, walk, { asked: parents.asked.size, anyFound: parents.anyFound });
  if (doubt) return { counts, doubt };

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
