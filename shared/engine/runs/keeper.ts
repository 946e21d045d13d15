// The keeper takes a source's run through its phases. Any number may run at once, and any may die at any point.

import { fenced, ifReset } from '../../output/fence.js';
import { lastTotals, liveKeys } from '../../output/shard-index.js';
import { staleIndexFault } from '../../output/stale-index.js';
import type { Walk } from '../../sources/source.js';
import { folder } from '../../store/layout.js';
import type { Job } from '../context/job.js';
import type { SourceRuntime } from '../context/source-runtime.js';
import { trackIdleTime } from '../context/time-budget.js';
import { firstInboxItem } from '../frontier/inbox.js';
import { listLanes } from '../frontier/lanes.js';
import { advanceRun, type Head, isStillAt, type Run, type RunRequest, readHead } from '../state/head.js';
import { ifNobodyElse, keeperKey } from '../state/lease.js';
import { closeRun, emptySummary } from '../state/run-history.js';
import { finalCost } from '../state/spending.js';
import { firstListed } from '../state/task-table.js';
import type { Engine } from '../worker/engine.js';
import { isOutdated, settleChange } from './changed-config.js';
import { expireIfDue } from './expire.js';
import { finishRun } from './finish-run.js';
import { rereadIfLost } from './lost-staging.js';
import { maintainOpenRun } from './maintain-run.js';
import { adoptIdentity, identityChanged, planWalk, refusal } from './plan-run.js';
import { proveEnd } from './prove-end.js';
import { afterRekey, rekeyRefusal, settleRekey } from './rekey-turn.js';
import { openIfIdle } from './run-requests.js';
import { sealAll, sealDue } from './seal.js';
import { openingProblem, seedRun } from './seed-run.js';

/** A young run is looked at every second, an old one every minute. */
const TICK_MS = { least: 1_000, most: 60_000, shareOfAge: 0.1 };

/** `again` if the run has moved on; otherwise when to come back, if ever. */
type Next = 'again' | number | undefined;

function nextTick({ clock }: Engine, run: Run, due = Number.POSITIVE_INFINITY): number {
  const now = clock.now();
  const wait = Math.min(TICK_MS.most, Math.max(TICK_MS.least, (now - run.startedAt) * TICK_MS.shareOfAge));
  return Math.min(now + wait, Math.max(due, now + 1));
}

/** With no run open, added URLs and due tiers get one of their own. */
async function keepIdle(engine: Engine, source: string, head: Head, signal: AbortSignal): Promise<Next> {
  if (!engine.tuning.unattended || head.resetting) return undefined;
  await expireIfDue(engine, source, signal);
  if (head.paused) return undefined;
  const open = async (request: RunRequest): Promise<Next> => {
    // It would only be refused, again and again.
    if (head.rekeying) return undefined;
    if (identityChanged(head, await engine.runtime(source)) && (await lastTotals(engine, source)).rows)
      return undefined;
    await openIfIdle(engine, source, head, request);
    return 'again';
  };
  if (await firstInboxItem(engine, source, 'added')) return open({ kind: 'add' });
  // What a budget left is for the next scheduled run, or the budget would bound nothing.
  if (head.walk === undefined || head.walk.unfinished) return undefined;
  const due = (await listLanes(engine, source, 1)).length > 0 ? 0 : (await firstListed(engine, source, 'waiting'))?.due;
  if (due === undefined || due > engine.clock.now()) return due;
  return open({ kind: 'retry', dueOnly: true });
}

/** A parent's run that nobody here keeps, or that is paused, might never end. Its rows are for the child's next run. */
async function awaitsParent(engine: Engine, parent: string): Promise<boolean> {
  const { open, paused } = await readHead(engine, parent);
  return open !== undefined && !paused && engine.config.sources[parent] !== undefined;
}

async function parentState(engine: Engine, parent: string | undefined): Promise<Walk['parent']> {
  if (parent === undefined) return undefined;
  const { track, lastFull } = await readHead(engine, parent);
  const isComplete = (track?.lastSuccess ?? lastFull) !== undefined;
  return { isComplete, keys: liveKeys(await lastTotals(engine, parent)) };
}

async function begin(engine: Engine, head: Head, run: Run<'requested'>, runtime: SourceRuntime): Promise<Next> {
  const { name, source } = runtime;
  const before = await lastTotals(engine, name);
  const walk = planWalk(head, run, runtime);
  const reason =
    run.stop?.reason ??
    // A schedule asks for its run without this check, since it cannot read the bucket.
    (head.walk ? undefined : await staleIndexFault(engine, name)) ??
    (await rekeyRefusal(engine, head, runtime, run.request, 'run')) ??
    refusal(head, run, runtime, before.rows) ??
    (walk.mode === 'backfill' ? await openingProblem(engine, runtime, walk) : undefined);
  if (reason !== undefined) {
    await closeRun(engine, run, {
      ...emptySummary(name, run, engine.clock.now()),
      status: run.stop ? 'cancelled' : 'refused',
      reasons: [reason],
      stoppedBy: { why: run.stop ? 'cancelled' : 'refused', message: reason },
      cost: await finalCost(engine, name, run.number),
    });
    return 'again';
  }
  if (source.traits.parent !== undefined && (await awaitsParent(engine, source.traits.parent)))
    return nextTick(engine, run);
  // Read only now, since the parent's run may have ended a moment ago.
  const parent = walk === head.walk ? walk.parent : await parentState(engine, source.traits.parent);
  const identity = run.request.rekey ? {} : adoptIdentity(head, runtime, walk);
  await advanceRun(
    engine,
    name,
    run,
    { phase: 'seeding', before },
    { walk: { ...walk, parent }, walks: Math.max(head.walks, walk.number), ...identity },
  );
  return 'again';
}

/** Objects of links that no page's memo names any more. */
async function dropUnusedPageCaches({ blobs }: Engine, source: string, used: Set<string>): Promise<void> {
  const unused: string[] = [];
  for await (const { path } of blobs.list(folder(source, 'links'))) if (!used.has(path)) unused.push(path);
  await blobs.remove(unused);
}

async function seed(engine: Engine, head: Head, job: Job<'seeding'>, signal: AbortSignal): Promise<void> {
  const { runtime, run } = job;
  await seedRun(engine, head, job, signal);
  const rekeyed = run.request.rekey ? afterRekey(head, runtime) : {};
  if (!signal.aborted) await advanceRun(engine, runtime.name, run, { phase: 'working' }, rekeyed);
}

async function close(engine: Engine, head: Head, job: Job<'closing'>, signal: AbortSignal): Promise<void> {
  const { runtime, run } = job;
  const proof = await proveEnd(engine, job);
  if (proof === undefined) return advanceRun(engine, runtime.name, run, { phase: 'working' });
  if (proof.receipts.size > 0) {
    if (!(await sealAll(engine, job, signal)) || (await rereadIfLost(engine, head, job, proof.receipts))) return;
  }
  if (runtime.rules !== undefined) await dropUnusedPageCaches(engine, runtime.name, proof.memos);
  await advanceRun(engine, runtime.name, run, { phase: 'finishing', ending: proof.ending });
}

async function step(
  unfenced: Engine,
  source: string,
  signal: AbortSignal,
  mayClose: boolean,
): Promise<Next | 'closing'> {
  const { store: engine, head } = await fenced(unfenced, source, readHead);
  const { open: run, walk } = head;
  if (run === undefined) return keepIdle(engine, source, head, signal);
  if (head.paused && !run.stop) return undefined;
  const runtime = await engine.runtime(source);
  if (isOutdated(engine, runtime, run, walk)) {
    if (runtime.leftAlone !== run.id)
      engine.log('warn', 'the run has a newer config, so this worker leaves it alone', { source, run: run.id });
    runtime.leftAlone = run.id;
    return undefined;
  }
  if (await trackIdleTime(engine, runtime, run)) return 'again';
  const rekeying = await settleRekey(engine, head, run, runtime);
  if (rekeying) return rekeying === 'wait' ? engine.clock.now() + TICK_MS.least : 'again';
  if (run.phase === 'requested' || walk === undefined)
    return begin(engine, head, { ...run, phase: 'requested' }, runtime);

  if (run.phase !== 'working') {
    const ran = await ifNobodyElse(engine, keeperKey(source), signal, async (stop) => {
      if (!isStillAt(await readHead(engine, source), run)) return;
      if (run.phase === 'seeding') await seed(engine, head, { runtime, run, walk }, stop);
      else if (run.phase === 'closing') await close(engine, head, { runtime, run, walk }, stop);
      else await finishRun(engine, { runtime, run, walk }, stop);
    });
    return ran ? 'again' : engine.clock.now() + TICK_MS.least;
  }

  const job = { runtime, run, walk };
  if (await settleChange(engine, head, job)) return 'again';
  const { quiet, nextDue } = await maintainOpenRun(engine, job, signal);
  if (quiet && mayClose) {
    await advanceRun(engine, source, run, { phase: 'closing' });
    return 'closing';
  }
  return nextTick(
    engine,
    run,
    (await sealDue(engine, job, signal)) || quiet || run.stop ? engine.clock.now() + TICK_MS.least : nextDue,
  );
}

/** Does all that is due for a source, and says when to come back, if ever. */
export async function runKeeper(engine: Engine, source: string, signal: AbortSignal): Promise<number | undefined> {
  // One try at closing for each call: a stale index must not set off one reading of every task after another.
  let mayClose = true;
  while (!signal.aborted) {
    const next = await step(engine, source, signal, mayClose).catch(ifReset(engine.clock.now() + TICK_MS.least));
    if (next === 'closing') mayClose = false;
    else if (next !== 'again') return next;
  }
  return engine.clock.now();
}
