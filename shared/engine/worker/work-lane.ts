// A fetcher's turn at a lane: lease the lane, work a batch of its tasks, and release it.

import { Postponed } from '../../base/failures.js';
import { NoProxyWorks } from '../../net/hosts/proxy-supply.js';
import { type Fence, fenced, ifReset } from '../../output/fence.js';
import { URGENT_AGE_MS } from '../../output/sealer.js';
import { laneKey } from '../../store/layout.js';
import { newLease, whileLeased } from '../../store/lease.js';
import type { Job } from '../context/job.js';
import { rateClientFor } from '../context/source-runtime.js';
import { budgetDeadline } from '../context/time-budget.js';
import { stopIfSpent } from '../context/usd-budget.js';
import { type BatchResult, workBatch } from '../fetch/batch.js';
import { claimTasks, findCandidates } from '../fetch/claim.js';
import { cacheConditions } from '../fetch/page-cache.js';
import type { FetchPorts } from '../fetch/ports.js';
import { allowance } from '../frontier/allowance.js';
import { type LaneClaims, laneClaims } from '../frontier/lane-claims.js';
import { laneParts, leaseLane, listLanes, MAX_BATCH, type Release, releaseLane } from '../frontier/lanes.js';
import { configDiffersFromRun } from '../runs/changed-config.js';
import { wakeKeeperBy } from '../runs/ticks.js';
import { fetchableWork, type Head, readHead, stopRun } from '../state/head.js';
import { budgetReason } from '../state/reasons.js';
import { LOST_TO_RUN_ALONE, lostClaims } from '../state/task.js';
import type { Engine } from './engine.js';

export interface LaneCall {
  source: string;
  lane: string;
  token?: string | undefined;
  tasks?: string[] | undefined;
  onTask?: ((source: string) => void) | undefined;
}

interface BatchEnd {
  release: Release;
  /**
   * Queueing the lane again would be a large part of the work: the batch was small, as in a chain of pages, or the lane
   * has more tasks for a host with no rate limit.
   */
  goOn?: boolean;
}

/** Acquires the source's proxies before any task is claimed. If that fails, it says how to release the lane. */
async function acquireProxies(
  ports: FetchPorts,
  { runtime, run }: Job,
  call: LaneCall,
  host: string,
): Promise<Release | undefined> {
  try {
    await ports.network.proxies(runtime)?.prepare(host, run.startedAt);
    return undefined;
  } catch (error) {
    if (!(error instanceof Postponed)) throw error;
    if (!(error instanceof NoProxyWorks)) return { next: 'more', dueAt: error.until, tasks: call.tasks };
    await stopRun(ports, runtime.name, run.id, { why: 'proxies', reason: ports.config.redactor.text(error.message) });
    return { next: 'parked' };
  }
}

async function workNextBatch(
  fence: Fence<Engine, Head>,
  call: LaneCall,
  host: string,
  claims: LaneClaims,
  signal: AbortSignal,
): Promise<BatchEnd> {
  const { store: engine, head } = fence;
  const { clock, tuning } = engine;
  const { source, lane } = call;
  const work = fetchableWork(head);
  if (work === undefined) return { release: { next: 'parked' } };
  const runtime = await engine.runtime(source);
  const { options } = runtime;
  const job = { runtime, ...work };
  if (configDiffersFromRun(engine, head, job)) return { release: { next: 'parked' } };

  if (clock.now() >= budgetDeadline(job)) return { release: { next: 'parked' } };

  const { pacer, note } = engine.host(host);
  const { intervalMs, dueAt } = await pacer.outlook(rateClientFor(runtime, host, laneParts(lane).priority));
  // Nothing is staged until its batch ends, so a longer one would outlast `maxAge`.
  const batchMs = Math.min(tuning.batchMs, options.shards.maxAge);
  const goesAlone = intervalMs > tuning.maxWaitMs || runtime.source.traits.hasSideEffects;
  const fitting = goesAlone ? 1 : Math.floor(batchMs / intervalMs);
  const size = Math.max(
    1,
    Math.min(MAX_BATCH, fitting, runtime.source.traits.order === 'depth' ? options.concurrency : MAX_BATCH),
  );
  const { rows: candidates, more } = await findCandidates(engine, job, lane, claims, call.tasks ?? [], size);
  if (candidates.length === 0) {
    return { release: more ? { next: 'more', dueAt: clock.now() + tuning.indexLagMs } : { next: 'nothing' } };
  }
  if (dueAt !== undefined) return { release: { next: 'more', dueAt, tasks: call.tasks } };
  const release = await acquireProxies(engine, job, call, host);
  if (release) return { release };

  const budget = allowance(engine, source, 'requests', work.run.number, options.budget?.requests);
  const drawn = await budget.take(candidates.length);
  if (drawn === 0) {
    const reason = budgetReason(`${options.budget?.requests} requests`);
    await stopRun(engine, source, work.run.id, { why: 'requests', reason });
    return { release: { next: 'parked' } };
  }

  const taken = candidates.slice(0, drawn);
  const suspect = candidates.some(({ value }) => lostClaims(value) >= LOST_TO_RUN_ALONE);
  let hasClaimed = false;
  const claimAndWork = async (): Promise<BatchResult> => {
    const caching = cacheConditions(job, head.lastFull?.walk ?? 0, clock.now());
    const rows = await claimTasks(engine, job, claims, taken, caching);
    hasClaimed = rows.length > 0;
    return workBatch(engine, fence.marks, {
      job,
      lane,
      host,
      rows,
      spare: size - candidates.length,
      budget,
      drawn,
      caching,
      signal,
      onTask: call.onTask,
      onUrgent: () => wakeKeeperBy(engine, source, clock.now() + URGENT_AGE_MS),
    });
  };
  const { waiting, notBefore, firstDue } = await (suspect ? engine.quarantine(claimAndWork) : claimAndWork());
  claims.settle(taken);
  if (firstDue !== undefined) await wakeKeeperBy(engine, source, firstDue);
  await pacer.report();
  await note(source, work.run.id, rateClientFor(runtime, host, options.priority).rate);
  // Checked after the batch, so that a run makes some progress however small its budget is.
  if (await stopIfSpent(engine, job)) return { release: { next: 'parked' } };

  if (!more && drawn === candidates.length && waiting.length === 0) return { release: { next: 'nothing' } };
  const soon = (notBefore ?? 0) <= clock.now();
  const small = suspect || (intervalMs <= tuning.maxWaitMs && candidates.length <= options.concurrency);
  return {
    release: { next: 'more', dueAt: notBefore, tasks: waiting },
    goOn: hasClaimed && soon && (small || (more && intervalMs === 0)),
  };
}

export async function workLane(ports: Engine, call: LaneCall, stop: AbortSignal): Promise<void> {
  const { source, lane } = call;
  const lease = newLease(ports);
  const leased = await leaseLane(ports, call, lease);
  if (leased === undefined) return;
  const { host } = leased;
  const claims = laneClaims(ports, laneKey(source, lane), lease, leased.claims);

  // When the budget of requests is spent the run stops, but a batch may still send the requests that it has reserved.
  const isWanted = async (): Promise<boolean> => {
    // Reported here because this timer is the only code that still runs while a batch hangs.
    await ports.watch.report(source);
    const { open, paused } = await readHead(ports, source);
    return open !== undefined && !paused && (!open.stop || open.stop.why === 'requests');
  };
  let release: Release = { next: 'parked' };
  try {
    release = await whileLeased(
      ports,
      { key: laneKey(source, lane), lease, signal: stop, isWanted },
      async (signal) => {
        const turnEnds = ports.clock.now() + ports.tuning.batchMs;
        let last: BatchEnd = { release: { next: 'more', tasks: call.tasks }, goOn: true };
        while (last.goOn && last.release.next === 'more' && !signal.aborted && ports.clock.now() < turnEnds) {
          // The head is read after the lease is won. So if a keeper stops the run, either it sees this lease, or this
          // read sees the stop.
          const fence = await fenced(ports, source, readHead);
          last = await workNextBatch(fence, { ...call, tasks: last.release.tasks }, host, claims, signal).catch(
            ifReset<BatchEnd>({ release: { next: 'parked' } }),
          );
        }
        return last.release;
      },
    );
    // Release the proxies before the lane's next message is sent, so that its receiver finds them free.
    await ports.network.proxies(await ports.runtime(source))?.release(host);
  } finally {
    await releaseLane(ports, source, lane, lease, release, claims.unsettled());
  }
  const mayBeLast =
    release.next === 'parked' ||
    (release.next === 'nothing' && ports.tuning.ticks && (await listLanes(ports, source, 1)).length === 0);
  if (mayBeLast) await wakeKeeperBy(ports, source, ports.clock.now());
}
