// Handles a config that changes while a run is open. A run outlives its process, so the worker that continues it may
// have a different config from the one that began it.

import { lastTotals } from '../../output/shard-index.js';
import { folder } from '../../store/layout.js';
import { isAhead, MAX_SKEW_MS } from '../../store/ports/clock.js';
import type { Store } from '../../store/ports/store.js';
import type { Job } from '../context/job.js';
import type { RunPorts, WorkerAge } from '../context/ports.js';
import type { SourceRuntime } from '../context/source-runtime.js';
import { advanceRun, type Head, type Run, stopRun, type WalkState } from '../state/head.js';
import { adoptKeyConfig, keyConfigRefusal, scopeDigestOf, walkBeganUnderOtherConfig } from './plan-run.js';
import { writesUnderOtherKeyConfig } from './rekey-turn.js';
import { isFollowUp } from './run-requests.js';

/** A requester that has not begun its run after this long is taken to be dead. */
const REQUESTER_MS = 15_000;

/** A time in the future was written before the clock was set back, and so counts as before this worker's start. */
function startedAfter({ startedAt, clock }: WorkerAge, time: number): boolean {
  return startedAt >= time || isAhead(time, clock.now(), MAX_SKEW_MS);
}

/** Only a worker that started after the walk may change it. Otherwise two configs would undo each other for ever. */
function workerIsNewerThanRun(ports: WorkerAge, { run, walk }: Job): boolean {
  return startedAfter(ports, run.startedAt) && startedAfter(ports, walk.startedAt);
}

/**
 * Whether another process has walked the source under another config, since a long-lived worker last found its own to be
 * current. That lasts until the worker has taken up the new one, which for a config that it finds faulty may be never.
 */
function hasMissedConfig(ports: WorkerAge, runtime: SourceRuntime, walk: WalkState | undefined): boolean {
  const checkedAt = ports.configCheckedAt?.();
  if (checkedAt === undefined || walk === undefined) return false;
  return (
    !startedAfter({ clock: ports.clock, startedAt: checkedAt }, walk.startedAt) &&
    walkBeganUnderOtherConfig(walk, runtime)
  );
}

/**
 * Whether the run was begun under a newer config than this worker's. The worker then leaves the run alone, since its
 * old hooks or rules would overwrite the new rows. Canaries are exempt, as they share runs on purpose.
 */
export function runHasNewerConfig(
  ports: WorkerAge,
  runtime: SourceRuntime,
  run: Run,
  walk: WalkState | undefined,
): boolean {
  if (runtime.canaries || run.stop) return false;
  if (hasMissedConfig(ports, runtime, walk)) return true;
  if (isFollowUp(run.request)) return false;
  if (run.phase !== 'requested' && walk)
    return walkBeganUnderOtherConfig(walk, runtime) && !workerIsNewerThanRun(ports, { runtime, run, walk });
  const { hooks } = run.request;
  return hooks !== undefined && hooks !== (runtime.options.hooksDigest ?? '') && !startedAfter(ports, run.startedAt);
}

/**
 * Whether a long-lived worker should let the process that asked for the run begin it. That process has just read the
 * config, which may have changed since the worker last found its own to be current.
 */
export function isLeftToRequester({ clock, configCheckedAt }: WorkerAge, run: Run): boolean {
  if (!configCheckedAt || run.phase !== 'requested' || run.stop || run.request.hooks === undefined) return false;
  return configCheckedAt() < run.startedAt && Math.abs(clock.now() - run.startedAt) < REQUESTER_MS;
}

function walkMustRestart(ports: WorkerAge, job: Job): boolean {
  const { runtime, run, walk } = job;
  return !isFollowUp(run.request) && walkBeganUnderOtherConfig(walk, runtime) && workerIsNewerThanRun(ports, job);
}

/** Whether this worker's config differs from the run's. If so, it fetches nothing until a keeper has resolved that. */
export function configDiffersFromRun(ports: WorkerAge, head: Head, job: Job): boolean {
  return (
    writesUnderOtherKeyConfig(head, job.runtime) ||
    walkMustRestart(ports, job) ||
    runHasNewerConfig(ports, job.runtime, job.run, job.walk)
  );
}

async function hasRecords(store: Store, source: string): Promise<boolean> {
  // Look at staging first, since a commit moves records from staging into the totals.
  for await (const _staged of store.blobs.list(folder(source, 'staging'))) return true;
  return (await lastTotals(store, source)).rows > 0;
}

/** Refuses a changed `key` or `ignore`, and restarts a walk whose config changed. Returns whether the head changed. */
export async function applyConfigChange(
  ports: RunPorts & WorkerAge,
  head: Head,
  job: Job<'working'>,
): Promise<boolean> {
  const { runtime, run, walk } = job;
  const { name } = runtime;
  if (run.stop || !configDiffersFromRun(ports, head, job) || !workerIsNewerThanRun(ports, job)) return false;

  const keysDiffer = writesUnderOtherKeyConfig(head, runtime);
  if (keysDiffer && (await hasRecords(ports, name))) {
    await stopRun(ports, name, run.id, { why: 'refused', reason: keyConfigRefusal(head, runtime) });
  } else if (walkMustRestart(ports, job) || (keysDiffer && !isFollowUp(run.request))) {
    ports.log('warn', 'the config has changed, so the walk starts over', { source: name, run: run.id });
    const number = head.walks + 1;
    // The new walk keeps `first`, so that it deletes no key that this run has already seen.
    const startedAt = ports.clock.now();
    const again: WalkState = {
      ...walk,
      number,
      startedAt,
      openedBy: run.number,
      origins: scopeDigestOf(runtime),
      moved: true,
      request: runtime.request,
      mode: walk.mode === 'incremental' ? 'full' : walk.mode,
      cursor: undefined,
    };
    await advanceRun(
      ports,
      name,
      run,
      { phase: 'seeding' },
      { walk: again, walks: number, ...adoptKeyConfig(head, runtime, again) },
    );
  } else {
    await advanceRun(ports, name, run, { phase: 'working' }, adoptKeyConfig(head, runtime, walk));
  }
  return true;
}
