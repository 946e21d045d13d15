// The history of closed runs. Each has a summary under its number, and a row under its id so that the id is never
// reused.

import { changeRow, readRow } from '../../store/change-row.js';
import { partition, runByIdKey, runByNumberKey } from '../../store/layout.js';
import { UNMETERED } from '../../store/meter/usage.js';
import type { Store } from '../../store/ports/store.js';
import { announceRun } from './announce-run.js';
import { changeHead, type Head, isStillAt, type Run, readHead } from './head.js';
import { readSummary, type StoredSummary } from './old-summaries.js';
import { openTasks, readProgress, totalTasks } from './progress.js';
import type { RunProgress, RunSummary } from './summary.js';

export function emptySummary(source: string, { id, request, startedAt }: Run, now: number): RunSummary {
  return {
    source,
    id,
    kind: request.kind,
    status: 'complete',
    reasons: [],
    doubts: [],
    start: new Date(startedAt).toISOString(),
    end: new Date(now).toISOString(),
    requests: 0,
    errors: 0,
    successes: 0,
    failures: 0,
    waiting: 0,
    rows: 0,
    inserts: 0,
    updates: 0,
    deletes: 0,
    shards: 0,
    counts: {},
    cost: UNMETERED,
  };
}

/** Maps an id to a run's number, unless the id is taken. */
export async function nameRun(store: Store, source: string, id: string, number: number): Promise<void> {
  await changeRow<number>(store, runByIdKey(source, id), (known) => (known === undefined ? number : undefined));
}

export async function numberOfRun(store: Store, source: string, id: string): Promise<number | undefined> {
  return (await readRow<number>(store, runByIdKey(source, id)))?.value;
}

/**
 * Takes a run out of the head. The summary is stored and announced first, so that a closed run always has one. If
 * `changes` gives nothing, the run stays open.
 */
export async function closeRun(
  store: Store,
  run: Run,
  summary: StoredSummary,
  changes: (head: Head) => Partial<Head> | undefined = () => ({}),
): Promise<void> {
  const { source } = summary;
  const key = runByNumberKey(source, run.number);
  const first = await changeRow<StoredSummary>(store, key, (stored) => (stored ? undefined : summary));
  await nameRun(store, source, run.id, run.number);
  await announceRun(store, readSummary(first ?? summary));
  await changeHead(store, source, (head) => {
    const changed = isStillAt(head, run) ? changes(head) : undefined;
    const open = head.next && { ...head.next, startedAt: store.clock.now() };
    return changed && { ...head, ...changed, open, next: undefined };
  });
}

async function progressOf(store: Store, source: string, run: Run, paused = false): Promise<RunProgress> {
  const progress = await readProgress(store, source, run.number);
  const { requests, done, failed } = progress;
  const start = new Date(run.startedAt).toISOString();
  return {
    source,
    id: run.id,
    kind: run.request.kind,
    status: 'open',
    paused,
    start,
    requests,
    done,
    queued: openTasks(progress),
    failed,
    total: totalTasks(progress),
  };
}

export async function findRun(store: Store, source: string, id: string): Promise<RunProgress | RunSummary | undefined> {
  const { open, next, paused } = await readHead(store, source);
  const byId = [open, next].find((run) => run?.id === id);
  const number = byId?.number ?? (await numberOfRun(store, source, id));
  if (number === undefined) return undefined;
  const run = [open, next].find((candidate) => candidate?.number === number);
  if (run) return progressOf(store, source, run, paused);
  const row = await readRow<StoredSummary>(store, runByNumberKey(source, number));
  return row && readSummary(row.value);
}

/** Newest first. */
export async function* listRuns(
  store: Store,
  source: string,
  { limit }: { limit?: number | undefined } = {},
): AsyncIterable<RunProgress | RunSummary> {
  const { open, next, paused } = await readHead(store, source);
  const unclosed = [next, open].filter((run) => run !== undefined).slice(0, limit);
  for (const run of unclosed) yield progressOf(store, source, run, paused);
  const left = limit === undefined ? undefined : limit - unclosed.length;
  if (left === 0) return;
  const options = {
    prefix: 'number#',
    descending: true,
    limit: left,
    after: open && runByNumberKey(source, open.number).sk,
  };
  for await (const rows of store.table.scan<StoredSummary>(partition(source, 'runs'), options))
    for (const { value } of rows) yield readSummary(value);
}
