// A run outlives its process, so the worker that takes it up may have another config than the one that began it.

import { lastTotals } from '../../output/shard-index.js';
import { folder } from '../../store/layout.js';
import { isAhead, MAX_SKEW_MS } from '../../store/ports/clock.js';
import type { Job } from '../context/job.js';
import type { SourceRuntime } from '../context/source-runtime.js';
import { advanceRun, type Head, type Run, stopRun, type WalkState } from '../state/head.js';
import type { Engine } from '../worker/engine.js';
import { adoptIdentity, beganUnderOther, identityRefusal, originsOf } from './plan-run.js';
import { hasOtherKeys } from './rekey-turn.js';
import { isFollowUp } from './run-requests.js';

/** A time that has not come yet is from a clock that has been set back since, and so before this worker started. */
function startedAfter({ startedAt, clock }: Engine, time: number): boolean {
  return startedAt >= time || isAhead(time, clock.now(), MAX_SKEW_MS);
}

/** Only a worker that started after the walk has a say, or two with different configs would undo each other for ever. */
function isNewer(engine: Engine, { run, walk }: Job): boolean {
  return startedAfter(engine, run.startedAt) && startedAfter(engine, walk.startedAt);
}

/**
 * Whether the run belongs to another config than that of this worker, which was there before it. Such a worker leaves
 * the run alone, since its old hooks or rules would undo the new ones' rows. A canary shares its runs on purpose.
 */
export function isOutdated(engine: Engine, runtime: SourceRuntime, run: Run, walk: WalkState | undefined): boolean {
  if (runtime.canaries || run.stop || isFollowUp(run.request)) return false;
  if (run.phase !== 'requested' && walk)
    return beganUnderOther(walk, runtime) && !isNewer(engine, { runtime, run, walk });
  const { hooks } = run.request;
  return hooks !== undefined && hooks !== (runtime.options.hooksDigest ?? '') && !startedAfter(engine, run.startedAt);
}

function hasMoved(engine: Engine, job: Job): boolean {
  const { runtime, run, walk } = job;
  return !isFollowUp(run.request) && beganUnderOther(walk, runtime) && isNewer(engine, job);
}

/** Such a worker fetches nothing until a keeper has settled the difference. */
export function differsFromRun(engine: Engine, head: Head, job: Job): boolean {
  return hasOtherKeys(head, job.runtime) || hasMoved(engine, job) || isOutdated(engine, job.runtime, job.run, job.walk);
}

async function hasRecords(engine: Engine, source: string): Promise<boolean> {
  // In this order, since a commit takes records from the one to the other.
  for await (const _staged of engine.blobs.list(folder(source, 'staging'))) return true;
  return (await lastTotals(engine, source)).rows > 0;
}

/** Refuses a changed `key` or `ignore`, and begins a changed walk again. Says whether the run has moved on. */
export async function settleChange(engine: Engine, head: Head, job: Job<'working'>): Promise<boolean> {
  const { runtime, run, walk } = job;
  const { name } = runtime;
  if (run.stop || !differsFromRun(engine, head, job) || !isNewer(engine, job)) return false;

  const keysDiffer = hasOtherKeys(head, runtime);
  if (keysDiffer && (await hasRecords(engine, name))) {
    await stopRun(engine, name, run.id, { why: 'refused', reason: identityRefusal(head, runtime) });
  } else if (hasMoved(engine, job) || (keysDiffer && !isFollowUp(run.request))) {
    engine.log('warn', 'the config has changed, so the walk starts over', { source: name, run: run.id });
    const number = head.walks + 1;
    // With its `first` as it was, so that it deletes no key that this run has seen.
    const startedAt = engine.clock.now();
    const again: WalkState = {
      ...walk,
      number,
      startedAt,
      openedBy: run.number,
      origins: originsOf(runtime),
      moved: true,
      request: runtime.request,
      mode: walk.mode === 'incremental' ? 'full' : walk.mode,
      cursor: undefined,
    };
    await advanceRun(
      engine,
      name,
      run,
      { phase: 'seeding' },
      { walk: again, walks: number, ...adoptIdentity(head, runtime, again) },
    );
  } else {
    await advanceRun(engine, name, run, { phase: 'working' }, adoptIdentity(head, runtime, walk));
  }
  return true;
}
