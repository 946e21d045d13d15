// Tries a batch's tasks, within the host's concurrency and the run's budget.
// It stores nothing but the pieces that are staged early. `batch.ts` stores the rest.

import { setMaxListeners } from 'node:events';
import pLimit from 'p-limit';
import { Postponed } from '../../base/failures.js';
import { createRecorder } from '../../output/archive/recorder.js';
import { leavingHooksOn } from '../../sources/call-hook.js';
import { editsAmong } from '../../sources/repeated-text.js';
import { isAhead } from '../../store/ports/clock.js';
import { RANK } from '../context/hosts.js';
import type { Holding, Share } from '../context/memory-budget.js';
import type { RunPorts } from '../context/ports.js';
import { budgetDeadline } from '../context/time-budget.js';
import { unknownFinds } from '../frontier/admit.js';
import type { Allowance } from '../frontier/allowance.js';
import { laneParts } from '../frontier/lanes.js';
import { givenBack, isDelayed } from '../state/task.js';
import { type FillTally, fillCounter } from '../state/vitals/fill-tally.js';
import type { ClaimedRow } from './claim.js';
import { type ChainBatch, chainsOf, type Follower } from './follow-chain.js';
import type { CacheConditions } from './page-cache.js';
import { pageCacheStore } from './page-cache-store.js';
import type { FetchPorts } from './ports.js';
import type { TaskContext } from './read-task.js';
import { type Outcome, tryTask } from './try-task.js';
import { trackUnstaged } from './unstaged.js';

const REQUESTS_PER_TASK = 3;

export interface Batch extends ChainBatch {
  rows: ClaimedRow[];
  /** The run's budget of requests, and how many of them this batch has drawn. */
  budget: Allowance;
  drawn: number;
  caching: CacheConditions;
  signal: AbortSignal;
  onTask?: ((source: string) => void) | undefined;
  /** Called when records were staged that are to be sealed soon. */
  onUrgent?: (() => Promise<void>) | undefined;
}

export interface Fetched {
  outcomes: Outcome[];
  followers: Follower[];
  requests: number;
  fill: FillTally | undefined;
  save(): Promise<unknown>;
}

function logTry(
  { log, clock }: Pick<RunPorts, 'log' | 'clock'>,
  { job }: Batch,
  { task, erred }: Outcome,
  { began, status, proxy }: { began: number; status: number | undefined; proxy: string | undefined },
): void {
  const ended = task.state === 'failed' || task.state === 'waiting';
  const fields = {
    source: job.runtime.name,
    run: job.run.id,
    url: task.url,
    status,
    proxy,
    durationMs: clock.now() - began,
  };
  if (erred)
    log(ended ? 'warn' : 'debug', `task ${ended ? task.state : 'to be retried'}`, { ...fields, error: task.error });
  else log('debug', task.state === 'done' ? 'task done' : 'task given back', fields);
}

export async function fetchBatch(
  ports: FetchPorts,
  batch: Batch,
  stagePiece: TaskContext['stagePiece'],
  holding: Holding,
): Promise<Fetched> {
  const { job, rows, budget, caching, signal } = batch;
  const { runtime } = job;
  const { priority } = laneParts(batch.lane);
  let [unspent, requests] = [batch.drawn, 0];
  let startBy: number | undefined;
  let latest = 0;
  setMaxListeners(0, signal);

  const deadline = budgetDeadline(job);
  async function beforeRequest(): Promise<void> {
    if (unspent > 0) unspent--;
    else if ((await budget.take(1)) === 0) throw new Postponed(ports.clock.now(), 'the budget is spent');
  }
  const pageCaches = pageCacheStore(ports, runtime.name, ports.recentPages);
  const fill = fillCounter();
  const recorder = runtime.options.archive
    ? createRecorder(ports, {
        options: runtime.options,
        redactor: ports.config.redactor,
        run: job.run.id,
        walk: job.walk,
      })
    : undefined;
  const unstaged = trackUnstaged(ports.clock, holding, stagePiece, () => recorder?.heldBytes() ?? 0);

  const withHooks = (attempt: () => Promise<Outcome>): Promise<Outcome> =>
    runtime.options.hooksDigest ? leavingHooksOn(signal, attempt) : attempt();

  function mayStart(): boolean {
    const now = ports.clock.now();
    startBy ??= Math.min(deadline, now + 2 * ports.tuning.batchMs);
    return !signal.aborted && now < startBy && !unstaged.isFull();
  }

  const tryWithin = async (room: Share, row: ClaimedRow): Promise<Outcome> => {
    const began = ports.clock.now();
    ports.watch.trying(runtime.name);
    let proxy: string | undefined;
    let status: number | undefined;
    const send = ports.network.sender({
      runtime,
      walk: job.walk.startedAt,
      runStartedAt: job.run.startedAt,
      priority,
      signal,
      isRetry: row.value.attempts !== undefined,
      room,
      beforeRequest,
      onRequest(through) {
        if (ports.clock.now() >= deadline) throw new Postponed(deadline, 'the budget is spent');
        requests++;
        proxy = through;
      },
      onStatus(answered) {
        status = answered;
      },
    });
    const attempt = (): Promise<Outcome> =>
      tryTask({ ports, job, send, pageCaches, fill, recorder, caching, signal, stagePiece }, row);
    const outcome = await withHooks(attempt);
    latest = Math.max(latest, ports.clock.now());
    if (outcome.notBefore !== undefined) startBy = 0;
    outcome.finds &&= unknownFinds(job, outcome.finds);
    logTry(ports, batch, outcome, { began, status: 'status' in outcome ? outcome.status : status, proxy });
    ports.watch.tried(runtime.name, { succeeded: outcome.task.state === 'done', error: outcome.task.error });
    if (outcome.task.state === 'done') batch.onTask?.(runtime.name);
    await unstaged.add(outcome);
    return outcome;
  };

  // A task waits for room before it waits for its host, so that a wait for memory never bunches requests.
  const tryRow = async (row: ClaimedRow): Promise<Outcome> => {
    if (!mayStart()) return { task: givenBack(row.value) };
    const room = ports.memory.share(signal);
    try {
      // The wait ends early only if the signal aborts, which `mayStart` sees.
      const wait = room.reserve(1);
      if (wait) await Promise.allSettled([wait]);
      return mayStart() ? await tryWithin(room, row) : { task: givenBack(row.value) };
    } finally {
      room.release();
    }
  };

  // Near the end of the budget, tasks run one at a time. Otherwise each might spend its share on a redirect, and none
  // would finish.
  const inTurn = pLimit(1);
  const begin = (row: ClaimedRow): Promise<Outcome> =>
    unspent + budget.left() < REQUESTS_PER_TASK * runtime.options.concurrency ? inTurn(() => tryRow(row)) : tryRow(row);

  const { slots } = ports.host(batch.host);
  const alone = slots.size + slots.pending === 0;
  slots.concurrency = alone ? runtime.options.concurrency : Math.min(slots.concurrency, runtime.options.concurrency);
  const inSlot = (row: ClaimedRow): Promise<Outcome> => slots.add(() => begin(row), { priority: RANK[priority] });
  const { follow, followers } = chainsOf(ports, batch, mayStart, (row) =>
    unstaged.stageMeanwhile().then(() => inSlot(row)),
  );
  async function tryAndFollow(row: ClaimedRow): Promise<Outcome> {
    const outcome = await inSlot(row);
    await follow(row, outcome);
    return outcome;
  }
  const outcomes = await Promise.all(rows.map(tryAndFollow)).finally(async () => {
    await budget.giveBack(unspent);
    await unstaged.end();
  });
  const edits = editsAmong(outcomes.flatMap(({ held }) => held?.replacement ?? []));
  for (const [at, { held }] of outcomes.entries()) {
    if (held && edits.has(held.replacement)) outcomes[at] = await withHooks(held.release);
  }
  // The clock was set back during the batch, so the times at which its tasks were to go on lie too far ahead.
  if (isAhead(latest, ports.clock.now())) {
    for (const outcome of [...outcomes, ...followers.map(({ outcome }) => outcome)]) {
      outcome.notBefore = undefined;
      if (isDelayed(outcome.task)) outcome.task = { ...outcome.task, due: ports.clock.now() };
    }
  }
  return {
    outcomes,
    followers,
    requests,
    fill: fill.tally(),
    save: () => Promise.all([pageCaches.save(), recorder?.save()]),
  };
}
