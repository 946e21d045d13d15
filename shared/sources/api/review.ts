// When every list has been read to its end: sweep again those that moved or fell short, and otherwise give the cursor.

import type { Doubt } from '../../base/doubts/doubt.js';
import type { TaskSpec, Verdict, Walk, WalkEvidence } from '../source.js';
import { walkFor } from './each-cursor.js';
import { combinationId, combinationsOf } from './for-each.js';
import { type Cursor, cursorOf, type EachCursor } from './incremental/incremental.js';
import { aboutList, type ListEnd, type Lists, type PageData, type PageEvidence } from './lists.js';
import { MARK_LENGTH } from './paging/marks.js';
import { judgeSweeps, MAX_SWEEPS, type SweepVerdict, type Swept } from './paging/sweeps.js';
import { totalPlace } from './paging/tally.js';
import { doubtAboutParents, parentsSkipped } from './parent-checks.js';
import type { ApiConfig } from './schema.js';

/** The cursor is kept in the source's head row, up to three times over, and DynamoDB takes rows of 400 kB. */
const MAX_CURSOR_BYTES = 100_000;

interface JudgedList extends SweepVerdict {
  end: ListEnd;
  width: number | undefined;
}

function stillMoving({ lost }: JudgedList, { paginate }: ApiConfig): Doubt | undefined {
  if (lost === 0 || !paginate || paginate.type !== 'page' || paginate.stable) return undefined;
  return { kind: 'moving-list', facts: { by: 'sweeps', sweeps: MAX_SWEEPS, lost } };
}

function shortOfTotal({ found, slack, end: { total = 0 } }: JudgedList, config: ApiConfig): Doubt | undefined {
  const place = totalPlace(config);
  if (found + slack >= total || !place) return undefined;
  return { kind: 'short-of-total', facts: { ...place, found, total } };
}

function nextSweep(lists: Lists, judged: JudgedList): TaskSpec<PageData>[] {
  const { config, paginator } = lists;
  const { end, sweeps, width, isGaining } = judged;
  const mayHelp = stillMoving(judged, config) || (isGaining && shortOfTotal(judged, config));
  if (!mayHelp || sweeps >= MAX_SWEEPS) return [];
  const { list, step, total } = end;
  return [lists.task({ list, step: step + 1, state: paginator.sweep?.(sweeps + 1), sweep: sweeps + 1, width, total })];
}

/** What the lists of one `forEach` combination, or of a source that has none, have shown for the cursor. */
type Seen = Pick<ListEnd, 'newest' | 'unread'>;

/** What the evidence has shown so far. */
interface Findings {
  /** The first pages of further sweeps. */
  tasks: TaskSpec<PageData>[];
  counts: Record<string, number>;
  doubt?: Doubt | undefined;
  /** By the id of each combination that was read. */
  seen: Map<string, Seen>;
  parent?: Cursor['parent'];
  /** `seqs` has one bit for each parent that was asked, 32 to an entry, since there may be millions. */
  parents: { asked: number; anyFound: boolean; seqs: Map<number, number> };
}

function noteEnd({ incremental }: Lists, found: Findings, end: ListEnd): void {
  const id = combinationId(end.list.each);
  const { newest, unread } = found.seen.get(id) ?? {};
  found.seen.set(id, { newest: incremental?.later(newest, end.newest), unread: unread || end.unread });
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
    if (doubt) found.doubt ??= aboutList(doubt, end.list);
  }
}

export async function review(
  lists: Lists,
  walk: Walk,
  evidence: WalkEvidence<PageEvidence>,
): Promise<Verdict<PageData>> {
  const { config } = lists;
  const found = await evidence.fold<Findings>(
    { tasks: [], counts: {}, seen: new Map(), parents: { asked: 0, anyFound: false, seqs: new Map() } },
    (state, batch) => noteLists(lists, state, batch),
    ({ id }) => id,
  );
  const { tasks, counts, parents } = found;
  if (tasks.length > 0) return { tasks };

  const skipped = parentsSkipped(config, walk, parents.asked);
  if (skipped > 0) counts.parentsSkipped = skipped;
  const doubt = found.doubt ?? doubtAboutParents(config, walk, parents);
  if (doubt) return { counts, doubt };
  return { counts, ...nextCursor(lists, walk, found) };
}

type CursorVerdict = { cursor?: Cursor | undefined; doubt?: Doubt | undefined };

/** The time, id or token that one combination, or a source without `forEach`, has reached. */
function ownCursor({ config, incremental }: Lists, walk: Walk, { newest, unread }: Seen = {}): CursorVerdict {
  const latest = incremental?.later(cursorOf(walk), newest);
  if (latest) return { cursor: incremental?.settle(latest, walk.startedAt) };
  if (!config.incremental || (!unread && config.incremental.type !== 'token')) return {};
  const { type = 'time', field } = config.incremental;
  return { doubt: { kind: 'no-cursor', facts: { type, field } } };
}

function nextCursor(lists: Lists, walk: Walk, { seen, parent }: Findings): CursorVerdict {
  const { config } = lists;
  if (!config.incremental && config.parent === undefined) return {};
  const followed = config.parent === undefined ? {} : { parent: parent ?? cursorOf(walk).parent };

  // A value that has left the config gets no entry. If it returns it is read from `start`, as its rows may be deleted.
  const entries: EachCursor[] = [];
  for (const each of combinationsOf(config)) {
    const [ownWalk, ownSeen] = [walkFor(walk, each), seen.get(combinationId(each))];
    const { cursor, doubt } = ownCursor(lists, ownWalk, ownSeen);
    if (doubt) return { doubt: aboutList(doubt, { each }) };
    if (!each) return { cursor: cursor || followed.parent ? { ...cursor, ...followed } : undefined };
    if (ownSeen || ownWalk.cursor)
      entries.push({ for: each, time: cursor?.time, id: cursor?.id, token: cursor?.token });
  }
  const cursor = { each: entries, ...followed };
  if (Buffer.byteLength(JSON.stringify(cursor)) <= MAX_CURSOR_BYTES) return { cursor };
  return { doubt: { kind: 'cursor-too-large', facts: { lists: entries.length, limit: MAX_CURSOR_BYTES } } };
}
