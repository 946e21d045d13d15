// The keeper takes a source's run through its phases, which `state/head.ts` draws. Fetchers only work on tasks.
//
// No keeper is elected: any number may run at once, and any may die at any point. So every step can be repeated, and
// ends in a conditional write to the head, which only one keeper wins. The lease on long steps only saves effort.
//
//   requested   plan the walk, or refuse the run           plan-run.ts
//   seeding     write the first tasks                      seed-run.ts
//   working     requeue what is due, and seal              maintain-run.ts
//   closing     prove that no task is open                 prove-end.ts
//   finishing   seal, delete, and move the cursor          finish-run.ts
//
// Seeding, closing and finishing go over all tasks or keys, so they are done in turns, from a checkpoint (`turn.ts`).

import { batchesOf } from '../../base/collections.js';
import { fenced, ifReset } from '../../output/fence.js';
import { lastTotals, liveKeys } from '../../output/shard-index.js';
import { staleIndexFault } from '../../output/stale-index.js';
import type { Walk } from '../../sources/source.js';
import { takeTurn } from '../../store/checkpoint.js';
import { folder, keeperKey } from '../../store/layout.js';
import { ifNobodyElse } from '../../store/lease.js';
import type { Store } from '../../store/ports/store.js';
import type { Job } from '../context/job.js';
import type { KeeperPorts, RunPorts, SealingPorts, WorkerCaches } from '../context/ports.js';
import type { SourceRuntime } from '../context/source-runtime.js';
import { trackIdleTime } from '../context/time-budget.js';
import { stopIfSpent } from '../context/usd-budget.js';
import { firstInboxItem } from '../frontier/inbox.js';
import { listLanes } from '../frontier/lanes.js';
import { advanceRun, type Head, isStillAt, type Run, type RunRequest, readHead } from '../state/head.js';
import { closeRun, emptySummary } from '../state/run-history.js';
import { type BillingPorts, finalCost } from '../state/spending.js';
import { firstListed } from '../state/task-table.js';
import { applyConfigChange, isLeftToRequester, runHasNewerConfig } from './changed-config.js';
import { expireIfDue } from './expire.js';
import { finishRun } from './finish-run.js';
import { rereadIfLost } from './lost-staging.js';
import { maintainOpenRun } from './maintain-run.js';
import { openingProblem } from './open-walk.js';
import { adoptKeyConfig, keyConfigChanged, planWalk, reasonToRefuse } from './plan-run.js';
import { proveEnd } from './prove-end.js';
import { afterRekey, coordinateRekey, rekeyRefusal } from './rekey-turn.js';
import { openIfIdle } from './run-requests.js';
import { sealDue } from './seal.js';
import { seedRun } from './seed-run.js';
import { wakeKeeperBy } from './ticks.js';
import { longStepOf, type Turn } from './turn.js';

/** A young run is looked at every second, an old one every minute. */
const TICK_MS = { least: 1_000, most: 60_000, shareOfAge: 0.1 };

const REMOVE_BATCH = 1_000;

/** `again` if the run has moved on; otherwise when to come back, if ever. */
type Next = 'again' | number | undefined;

function nextTick({ clock }: Pick<Store, 'clock'>, run: Run, due = Number.POSITIVE_INFINITY): number {
  const now = clock.now();
  const wait = Math.min(TICK_MS.most, Math.max(TICK_MS.least, (now - run.startedAt) * TICK_MS.shareOfAge));
  return Math.min(now + wait, Math.max(due, now + 1));
}

/** When no run is open, opens one for added URLs or for tiers that are due. */
async function openRunIfDue(
  ports: RunPorts & WorkerCaches,
  source: string,
  head: Head,
  signal: AbortSignal,
): Promise<Next> {
  if (!ports.tuning.unattended || head.resetting) return undefined;
  await expireIfDue(ports, source, signal);
  if (head.paused) return undefined;
  const open = async (request: RunRequest): Promise<Next> => {
    // In these two cases the run would be refused, and then opened again without end.
    if (head.rekeying) return undefined;
    if (keyConfigChanged(head, await ports.runtime(source)) && (await lastTotals(ports, source)).rows) return undefined;
    await openIfIdle(ports, source, head, request);
    return 'again';
  };
  if (await firstInboxItem(ports, source, 'added')) return open({ kind: 'add' });
  // Tasks that a budget left open wait for the next scheduled run. Otherwise the budget would limit nothing.
  if (head.walk === undefined || head.walk.unfinished) return undefined;
  const due = (await listLanes(ports, source, 1)).length > 0 ? 0 : (await firstListed(ports, source, 'waiting'))?.due;
  if (due === undefined || due > ports.clock.now()) return due;
  return open({ kind: 'retry', dueOnly: true });
}

/**
 * Whether to wait for the parent's open run. One that is paused, or not in this config, might never end, so its rows
 * are left to the child's next run.
 */
async function awaitsParent(ports: RunPorts, parent: string): Promise<boolean> {
  const { open, paused } = await readHead(ports, parent);
  return open !== undefined && !paused && ports.config.sources[parent] !== undefined;
}

async function parentState(store: Store, parent: string | undefined): Promise<Walk['parent']> {
  if (parent === undefined) return undefined;
  const { track, lastFull } = await readHead(store, parent);
  const isComplete = (track?.lastSuccess ?? lastFull) !== undefined;
  return { isComplete, keys: liveKeys(await lastTotals(store, parent)) };
}

async function beginRun(
  ports: RunPorts & BillingPorts,
  head: Head,
  run: Run<'requested'>,
  runtime: SourceRuntime,
): Promise<Next> {
  const { name, source } = runtime;
  const before = await lastTotals(ports, name);
  const walk = planWalk(head, run, runtime);
  const reason =
    run.stop?.reason ??
    // A schedule asks for its run without this check, since it cannot read the bucket.
    (head.walk ? undefined : await staleIndexFault(ports, name)) ??
    (await rekeyRefusal(ports, head, runtime, run.request, 'run')) ??
    reasonToRefuse(head, run, runtime, before.rows) ??
    (walk.mode === 'backfill' ? await openingProblem(ports, runtime, walk) : undefined);
  if (reason !== undefined) {
    await closeRun(ports, run, {
      ...emptySummary(name, run, ports.clock.now()),
      status: run.stop ? 'cancelled' : 'refused',
      reasons: [reason],
      stoppedBy: { why: run.stop ? 'cancelled' : 'refused', message: reason },
      cost: await finalCost(ports, name, run.number),
    });
    return 'again';
  }
  if (source.traits.parent !== undefined && (await awaitsParent(ports, source.traits.parent)))
    return nextTick(ports, run);
  // Read only now, since the parent's run may have ended a moment ago.
  const parent = walk === head.walk ? walk.parent : await parentState(ports, source.traits.parent);
  const keyConfig = run.request.rekey ? {} : adoptKeyConfig(head, runtime, walk);
  await advanceRun(
    ports,
    name,
    run,
    { phase: 'seeding', before },
    { walk: { ...walk, parent }, walks: Math.max(head.walks, walk.number), ...keyConfig },
  );
  return 'again';
}

/** Removes the page-cache blobs that no task refers to any more. */
async function dropUnusedPageCaches({ blobs }: Pick<Store, 'blobs'>, turn: Turn, used: Set<string>): Promise<void> {
  const unused: string[] = [];
  for await (const { path } of blobs.list(folder(turn.runtime.name, 'links'))) if (!used.has(path)) unused.push(path);
  for await (const paths of batchesOf(unused, REMOVE_BATCH)) {
    await blobs.remove(paths);
    turn.checkpoint.pauseIfDue();
  }
}

async function seed(ports: SealingPorts & WorkerCaches, head: Head, job: Turn<'seeding'>): Promise<void> {
  const { runtime, run } = job;
  await seedRun(ports, head, job);
  const rekeyed = run.request.rekey ? afterRekey(head, runtime) : {};
  await advanceRun(ports, runtime.name, run, { phase: 'working' }, rekeyed);
}

async function close(ports: SealingPorts, head: Head, job: Turn<'closing'>): Promise<void> {
  const { runtime, run, checkpoint } = job;
  const proof = await checkpoint.once('proof', () => proveEnd(ports, job));
  if (proof === undefined) return advanceRun(ports, runtime.name, run, { phase: 'working' });
  if (proof.receipts.size > 0 && (await rereadIfLost(ports, head, job, proof.receipts))) return;
  if (runtime.pageRulesDigest !== undefined) await dropUnusedPageCaches(ports, job, proof.cachePaths);
  await advanceRun(ports, runtime.name, run, { phase: 'finishing', ending: proof.ending });
}

async function takeLongTurn(
  ports: KeeperPorts,
  head: Head,
  job: Job<'seeding' | 'closing' | 'finishing'>,
  signal: AbortSignal,
): Promise<void> {
  const { runtime, run } = job;
  if (!isStillAt(await readHead(ports, runtime.name), run)) return;
  const step = longStepOf(runtime.name, run, { signal, turnMs: ports.tuning.turnMs });
  const hasEnded = await takeTurn(ports, step, (checkpoint) => {
    const turn = { ...job, checkpoint, signal };
    if (run.phase === 'seeding') return seed(ports, head, { ...turn, run });
    return run.phase === 'closing' ? close(ports, head, { ...turn, run }) : finishRun(ports, { ...turn, run });
  });
  if (!hasEnded && !run.stop) await stopIfSpent(ports, job);
}

async function advanceOnce(
  unfenced: KeeperPorts,
  source: string,
  signal: AbortSignal,
  mayClose: boolean,
): Promise<Next | 'closing'> {
  const { store: ports, head } = await fenced(unfenced, source, readHead);
  const { open: run, walk } = head;
  if (run === undefined) return openRunIfDue(ports, source, head, signal);
  if (head.paused && !run.stop) return undefined;
  if (isLeftToRequester(ports, run)) return ports.clock.now() + TICK_MS.least;
  const runtime = await ports.runtime(source);
  if (runHasNewerConfig(ports, runtime, run, walk)) {
    if (runtime.outdatedWarningRun !== run.id)
      ports.log('warn', 'the run has a newer config, so this worker leaves it alone', { source, run: run.id });
    runtime.outdatedWarningRun = run.id;
    return undefined;
  }
  if (await trackIdleTime(ports, runtime, run)) return 'again';
  const rekeying = await coordinateRekey(ports, head, run, runtime);
  if (rekeying) return rekeying === 'wait' ? ports.clock.now() + TICK_MS.least : 'again';
  if (run.phase === 'requested' || walk === undefined)
    return beginRun(ports, head, { ...run, phase: 'requested' }, runtime);

  if (run.phase !== 'working') {
    const ran = await ifNobodyElse(ports, keeperKey(source), signal, (stop) =>
      takeLongTurn(ports, head, { runtime, run, walk }, stop),
    );
    // The index may not show the run's waiting tasks yet, and then no tick would be sent for them.
    if (ran && run.phase === 'finishing' && run.ending.waiting > 0)
      await wakeKeeperBy(ports, source, ports.clock.now() + TICK_MS.least);
    return ran ? 'again' : ports.clock.now() + TICK_MS.least;
  }

  const job = { runtime, run, walk };
  if (await applyConfigChange(ports, head, job)) return 'again';
  const { quiet, nextDue } = await maintainOpenRun(ports, job, signal);
  if (quiet && mayClose) {
    await advanceRun(ports, source, run, { phase: 'closing' });
    return 'closing';
  }
  return nextTick(
    ports,
    run,
    (await sealDue(ports, job, signal)) || quiet || run.stop ? ports.clock.now() + TICK_MS.least : nextDue,
  );
}

/** Does all that is due for a source, and says when to come back, if ever. */
export async function runKeeper(ports: KeeperPorts, source: string, signal: AbortSignal): Promise<number | undefined> {
  // Try closing only once in each call, or a stale index would cause one scan of all tasks after another.
  let mayClose = true;
  while (!signal.aborted) {
    const next = await advanceOnce(ports, source, signal, mayClose).catch(ifReset(ports.clock.now() + TICK_MS.least));
    if (next === 'closing') mayClose = false;
    else if (next !== 'again') return next;
  }
  return ports.clock.now();
}
