// A run that ended partial can be made whole later: by a retry of its failed tasks, or by a run that reads the same
// again. Each of those is a run with a summary of its own. This finds the one that now speaks for an id, and asks for
// a further one.
import { changeRow, readRow } from '../../store/change-row.js';
import { partition, runByIdKey, runByNumberKey } from '../../store/layout.js';
import type { Store } from '../../store/ports/store.js';
import type { RowKey } from '../../store/ports/table.js';
import { clearDeadLetters } from '../state/dead-letters.js';
import { type RunRequest, readHead } from '../state/head.js';
import type { StoredSummary } from '../state/old-summaries.js';
import { numberOfRun } from '../state/run-history.js';
import { listedTasks } from '../state/task-table.js';
import { isRegular } from '../state/vitals/track.js';
import { isFollowUp, requestRun } from './run-requests.js';

interface Attempt {
  /** The id of the run that speaks for the one asked about, which may be that run itself. */
  id: string;
  /** Absent while it is open. */
  summary?: StoredSummary | undefined;
}

/** The row that holds the number of the last run that `run --id` asked for in this id's name. No id has a space. */
const attemptKey = (source: string, id: string): RowKey => runByIdKey(source, `${id} again`);

const ranItsCourse = ({ status }: StoredSummary): boolean => status === 'complete' || status === 'partial';

async function summaryOf(store: Store, source: string, number: number): Promise<StoredSummary | undefined> {
  return (await readRow<StoredSummary>(store, runByNumberKey(source, number)))?.value;
}

/** Whether the later run read all that the first one asked for. */
function readsAgain(first: StoredSummary, later: StoredSummary): boolean {
  if (first.kind !== 'backfill') return isRegular(first) && (later.kind === 'full' || later.kind === first.kind);
  return (
    later.kind === 'backfill' && !!first.walk && JSON.stringify(later.walk?.range) === JSON.stringify(first.walk.range)
  );
}

/** A retry is complete even if tasks were dismissed, so it must also have proven the walk that the first run began. */
function speaksFor(first: StoredSummary, latest: StoredSummary, later: StoredSummary): boolean {
  if (!ranItsCourse(later)) return false;
  if (later.kind !== 'retry') return readsAgain(first, later);
  if (later.walk === undefined || later.walk.first !== latest.walk?.first) return false;
  return later.status === 'partial' || later.walk.proven || isFollowUp(first);
}

/** The run that is now the last word on this id. Nothing if the source has never had such a run. */
export async function latestAttempt(store: Store, source: string, id: string): Promise<Attempt | undefined> {
  // The head is read first, since a run's id and summary are stored before it leaves the head.
  const { open, next, runs } = await readHead(store, source);
  const unclosed = [open, next].filter((run) => run !== undefined);
  const own = unclosed.find((run) => run.id === id)?.number ?? (await numberOfRun(store, source, id));
  if (own === undefined) return undefined;
  const number = (await readRow<number>(store, attemptKey(source, id)))?.value ?? own;
  const asked = unclosed.find((run) => run.number === number);
  if (asked) return { id: asked.id };
  // Another process may have asked for that run after the head was read.
  if (number > runs && (await readHead(store, source)).runs > runs) return latestAttempt(store, source, id);
  const [first, last] = await Promise.all([summaryOf(store, source, own), summaryOf(store, source, number)]);
  if (!first || !last) return { id };

  // An attempt that was cancelled or refused leaves the run as it was.
  let latest = ranItsCourse(last) ? last : first;
  if (latest.status !== 'partial') return { id: latest.id, summary: latest };
  const after = runByNumberKey(source, number).sk;
  for await (const rows of store.table.scan<StoredSummary>(partition(source, 'runs'), { prefix: 'number#', after })) {
    for (const { value: later } of rows) {
      if (speaksFor(first, latest, later)) latest = later;
      if (latest.status === 'complete') return { id: latest.id, summary: latest };
    }
  }
  return { id: latest.id, summary: latest };
}

/** The ids of the failed and waiting tasks of the summary's walk. None if a retry could no longer make that walk whole. */
async function tasksToRetry(store: Store, summary: StoredSummary): Promise<Set<string>> {
  const { walk, open, next } = await readHead(store, summary.source);
  const ids = new Set<string>();
  if (!walk || walk.first !== summary.walk?.first || next || (open && !isFollowUp(open.request))) return ids;
  if (walk.settled && !isFollowUp(summary)) return ids;
  for (const list of ['failed', 'waiting'] as const) {
    for await (const rows of listedTasks(store, summary.source, list))
      for (const { sk, value } of rows) if (value.walk === walk.number) ids.add(sk);
  }
  return ids;
}

/**
 * As `requestRun`, but if the id is that of a run which ended partial, this asks for its failed and waiting tasks again.
 * Where that cannot make it whole, as after a doubt, a spent budget or a later walk, it repeats the request.
 *
 * `parentRunsAgain` repeats the request of a complete run too, since the parent may now give further records.
 */
export async function requestRunOrRetry(
  store: Store,
  source: string,
  request: RunRequest,
  parentRunsAgain = false,
): Promise<{ id: string; joined: boolean; isAgain?: boolean }> {
  const { id } = request;
  const attempt = id === undefined ? undefined : await latestAttempt(store, source, id);
  if (id === undefined || attempt === undefined) return requestRun(store, source, request);
  const { summary } = attempt;
  const isOutdated = parentRunsAgain && summary?.status === 'complete';
  if (summary === undefined || (summary.status !== 'partial' && !isOutdated)) {
    // A repeated id starts nothing, and wakes the keeper.
    await requestRun(store, source, request);
    return { id: attempt.id, joined: true, isAgain: summary === undefined && attempt.id !== id };
  }

  const unfinished = parentRunsAgain ? new Set<string>() : await tasksToRetry(store, summary);
  const isRetry = unfinished.size > 0;
  if (isRetry) await clearDeadLetters(store, source, (_error, task) => unfinished.has(task));
  const run = await requestRun(
    store,
    source,
    isRetry ? { kind: 'retry', ownWalk: true } : { ...request, id: undefined },
  );
  const { open, next } = await readHead(store, source);
  const number = [open, next].find((each) => each?.id === run.id)?.number ?? (await numberOfRun(store, source, run.id));
  await changeRow<number>(store, attemptKey(source, id), (known = 0) =>
    number && number > known ? number : undefined,
  );
  return { ...run, isAgain: true };
}
