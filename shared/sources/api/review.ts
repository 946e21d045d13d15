// When every list has been read to its end: sweep again those that moved or fell short, and otherwise give the cursor.
import type { Doubt } from '../../base/doubts/doubt.js';
import type { TaskSpec, Verdict, Walk, WalkEvidence } from '../source.js';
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

/** What the evidence has shown so far. */
interface Findings {
  /** The first pages of further sweeps. */
  tasks: TaskSpec<PageData>[];
  counts: Record<string, number>;
  doubt?: Doubt | undefined;
  newest?: Cursor | undefined;
  unread: boolean;
  parent?: Cursor['parent'];
  /** `seqs` has one bit for each parent that was asked, 32 to an entry, since there may be millions. */
  parents: { asked: number; anyFound: boolean; seqs: Map<number, number> };
}

function noteEnd({ incremental }: Lists, found: Findings, end: ListEnd): void {
  found.newest = incremental?.later(found.newest, end.newest);
  found.unread ||= end.unread === true;
  const row = end.list.parent;
  if (!row) return;
  const { parents } = found;
  const [entry, bit] = [Math.floor(row.seq / 32), 1 << (row.seq % 32)];
  const bits = parents.seqs.get(entry) ?? 0;
  if ((bits & bit) === 0) parents.asked++;
  parents.seqs.set(entry, bits | bit);
  parents.anyFound ||= !end.gone;
  if (row.seq > (found.parent?.seq ?? 0)) found.parent = { seq: row.seq, key: row.key };
}

/** `evidence` must hold all the pages of its lists. */
function noteLists(lists: Lists, found: Findings, evidence: PageEvidence[]): void {
  const swept = new Map<string, { pages: Swept[]; end: ListEnd | undefined }>();
  for (const page of evidence) {
    const { end } = page;
    if (end) noteEnd(lists, found, end);
    if (!page.swept) continue;
    const list = swept.get(page.id) ?? { pages: [], end };
    list.pages.push(page.swept);
    swept.set(page.id, end && end.step > (list.end?.step ?? -1) ? { ...list, end } : list);
  }

  const { counts } = found;
  for (const { pages, end } of swept.values()) {
    // A list with no last page was split into narrower lists, which are judged in its place.
    if (!end) continue;
    const width = pages[0]?.width;
    const list: JudgedList = { ...judgeSweeps(pages, width ?? MARK_LENGTH), end, width };
    found.tasks.push(...nextSweep(lists, list));
    if (list.drift > 0) counts.drift = (counts.drift ?? 0) + list.drift;
    if (list.sweeps > 1) counts.sweeps = Math.max(counts.sweeps ?? 0, list.sweeps);
    const doubt = stillMoving(list, lists.config) ?? shortOfTotal(list, lists.config);
    if (doubt) found.doubt ??= { ...doubt, parent: end.list.parent?.key };
  }
}

export async function review(
  lists: Lists,
  walk: Walk,
  evidence: WalkEvidence<PageEvidence>,
): Promise<Verdict<PageData>> {
  const { config, incremental } = lists;
  const found = await evidence.fold<Findings>(
    { tasks: [], counts: {}, unread: false, parents: { asked: 0, anyFound: false, seqs: new Map() } },
    (state, batch) => noteLists(lists, state, batch),
    ({ id }) => id,
  );
  const { tasks, counts, newest, unread, parent, parents } = found;
  if (tasks.length > 0) return { tasks };

  const skipped = parentsSkipped(config, walk, parents.asked);
  if (skipped > 0) counts.parentsSkipped = skipped;
  const doubt = found.doubt ?? doubtAboutParents(config, walk, parents);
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
