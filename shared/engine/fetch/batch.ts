// Works a batch of claimed tasks, and stores the results. The order is what makes a crash at any point harmless:
//
//   fetch ─► stage the records, archive the responses ─► create the tasks found ─► mark these tasks
//
// A task is `done` only after all that it gave is durable. Until then another worker may do it again, and the sealer
// and the frontier drop the repeats. Records that would take too much memory are staged in pieces during the fetch.

import { addCounts } from '../../base/collections.js';
import type { Marks } from '../../output/fence.js';
import type { Entry } from '../../output/staging.js';
import type { Holding } from '../context/memory-budget.js';
import type { FrontierPorts } from '../context/ports.js';
import { admit, type Found, unknownFinds } from '../frontier/admit.js';
import { setAside } from '../frontier/inbox.js';
import { sendDeadLetters } from '../state/dead-letters.js';
import { addProgress, openTasks, readProgress, sizeFrom } from '../state/progress.js';
import { isClaimable, isProbe } from '../state/task.js';
import { writeTasks } from '../state/task-table.js';
import { dropErasedCopies } from './erased-copies.js';
import { type Batch, fetchBatch } from './fetch-batch.js';
import { storeFollowers } from './follow-chain.js';
import type { FetchPorts } from './ports.js';
import { type BatchWrites, storeBatch } from './store-batch.js';
import type { Outcome } from './try-task.js';

export interface BatchResult {
  /** Tasks that now wait in this lane: found, or given back. */
  waiting: string[];
  notBefore: number | undefined;
  /** When the first quick retry, tier or delayed task is due. */
  firstDue: number | undefined;
}

/** Entries that were staged together share one receipt. An entry whose key is erased has none. */
function receiptOf(entries: readonly Entry[] = []): string {
  return entries.find(({ receipt }) => receipt)?.receipt ?? '';
}

/** Past `backlog.max`, finds wait in the inbox, and the keeper lets them in as the frontier drains. */
async function discover(ports: FrontierPorts, { job, lane }: Batch, finds: Found[]): ReturnType<typeof admit> {
  const { runtime, run, walk } = job;
  const unknown = unknownFinds(job, finds);
  const open = unknown.length > 0 ? openTasks(await readProgress(ports, runtime.name, run.number)) : 0;
  const room = Math.max(0, runtime.options.backlog.max - open);
  if (unknown.length > room) await setAside(ports, runtime.name, walk.number, unknown.slice(room));
  return admit(ports, job, unknown.slice(0, room), lane);
}

export function workBatch(ports: FetchPorts, marks: () => Promise<Marks>, batch: Batch): Promise<BatchResult> {
  const holding = ports.memory.holding();
  return fetchAndKeep(ports, marks, batch, holding).finally(holding.release);
}

async function fetchAndKeep(
  ports: FetchPorts,
  marks: () => Promise<Marks>,
  batch: Batch,
  holding: Holding,
): Promise<BatchResult> {
  const { job, rows, lane } = batch;
  const { runtime, run } = job;
  const hasAdded = rows.some(({ value }) => value.addedAt !== undefined);
  async function store(entries: Entry[], save: BatchWrites['save']): Promise<void> {
    const urgent = hasAdded && entries.some(({ kind }) => kind === 'record');
    await storeBatch(ports, runtime.name, marks, { entries, urgent, save });
    if (urgent) await batch.onUrgent?.();
  }
  async function stagePiece(entries: Entry[]): Promise<string> {
    await store(entries, async () => {});
    return receiptOf(entries);
  }
  const { outcomes: own, followers, requests, fill, save } = await fetchBatch(ports, batch, stagePiece, holding);
  const outcomes = own.concat(followers.map(({ outcome }) => outcome));

  const given = outcomes.flatMap(({ entries }): Entry[] => entries ?? []);
  await store(given, save);
  await dropErasedCopies(ports, runtime, marks, outcomes);
  for (const [i, { task, entries, receipts = '' }] of outcomes.entries()) {
    // A task that is read twice in one run may answer 304 the second time, so its first receipt still counts. So
    // does that of a probe.
    const old = rows[i]?.value;
    const earlier = (old && (old.run === run.number || isProbe(old)) && old.receipts) || '';
    task.receipts = earlier + receipts + receiptOf(entries) || undefined;
  }
  const changes = rows.map((old, i) => ({ id: old.sk, old, ...(own[i] as Outcome) }));
  await sendDeadLetters(
    ports,
    ports.config.redactor,
    runtime.name,
    [...changes, ...followers.map(({ id, outcome }) => ({ id, ...outcome }))].filter(({ dead }) => dead),
  );

  const followed = await storeFollowers(ports, job, followers);
  const allFinds = outcomes.flatMap(({ finds }) => finds ?? []);
  const found = await discover(
    ports,
    batch,
    allFinds.filter(({ identity }) => !followed.has(identity)),
  );
  const size = sizeFrom(allFinds, job);
  const finder = changes.find(({ finds }) => finds?.length);
  if (finder && found.cutOff > 0) {
    const counts = { ...finder.task.counts };
    addCounts(counts, { cutOff: found.cutOff });
    finder.task.counts = counts;
  }
  const count = (test: (outcome: Outcome) => unknown): number => outcomes.filter(test).length;
  const effort = { requests, errors: count(({ erred }) => erred), done: count(({ task }) => task.state === 'done') };
  const failed = count(({ task }) => task.state === 'failed' || task.state === 'waiting');
  ports.watch.count(runtime.name, effort);
  const opened = found.opened + followers.length;
  const [settled] = await Promise.all([
    writeTasks(ports, runtime, changes),
    addProgress(ports, runtime.name, run.number, { ...effort, opened, failed, size }, fill),
    ports.watch.report(runtime.name),
  ]);

  const times = (of: (outcome: Outcome) => number | undefined): number[] =>
    outcomes.flatMap((outcome) => of(outcome) ?? []);
  const [holds, dues] = [times(({ notBefore }) => notBefore), times(({ task }) => task.due)];
  if (found.firstDue !== undefined) dues.push(found.firstDue);
  return {
    // If a task's conditional write failed, another worker has reopened it, perhaps in this lane.
    waiting: [
      ...rows.filter((_, i) => !settled[i] || isClaimable(settled[i].value, lane)),
      ...[...followed.values()].filter(({ value }) => isClaimable(value, lane)),
      ...found.rows.filter(({ value }) => value.lane === lane),
    ].map(({ sk }) => sk),
    notBefore: holds.length > 0 ? Math.max(...holds) : undefined,
    firstDue: dues.length > 0 ? Math.min(...dues) : undefined,
  };
}
