// Gathers the facts that `walk-checks.ts` needs about a full walk, and turns its verdict into a `Judgement`.

import type { Doubt } from '../../base/doubts/doubt.js';
import type { DeleteOptions } from '../../base/options/source-options.js';
import { lastTotals, liveKeys } from '../../output/shard-index.js';
import type { Store } from '../../store/ports/store.js';
import type { Job } from '../context/job.js';
import type { EndingTally, WalkSize } from '../state/head.js';
import { countKeys } from './deletions.js';
import { isFollowUp } from './run-requests.js';
import type { Turn } from './turn.js';
import { deletable, doubtAboutWalk, hasShrunk, type KeyCounts, type WalkFacts } from './walk-checks.js';

export interface Judgement {
  doubt: Doubt | undefined;
  /** How many keys are to be deleted, if there is no doubt. */
  gone: number;
  /** What later walks are compared with. */
  size: WalkSize;
}

function deletesOf({ runtime }: Job, ending: EndingTally, stored: WalkSize | undefined): DeleteOptions | undefined {
  const { deletes } = runtime.options;
  if (!deletes || ending.cutOff) return undefined;
  // Release 0.1.0 let outdated keyless records pile up. With no stored size, removing them looks like a sudden loss.
  return deletes.keylessOnly && stored === undefined ? undefined : deletes;
}

/** On a source's first walk every key was found, so the totals give the count without a scan. */
async function keysOf(store: Store, job: Turn): Promise<KeyCounts> {
  const { runtime, run } = job;
  if (run.before.rows !== 0 || runtime.source.traits.keyless) return countKeys(store, job);
  return { found: liveKeys(await lastTotals(store, runtime.name)), foundKeyless: 0, gone: 0, goneKeyless: 0 };
}

/** Call this for a full walk, once all its rows are sealed. */
export async function judgeWalk(
  store: Store,
  job: Turn,
  ending: EndingTally,
  stored: WalkSize | undefined,
): Promise<Judgement> {
  const { runtime, run, walk } = job;
  const { source, options } = runtime;
  // A user who lowers a limit expects fewer keys.
  const limits = [source.traits.maxDepth, source.traits.maxPages].join();
  const usual = ending.cutOff && stored?.limits !== limits ? undefined : stored;
  // A retry deletes nothing. It may still end a walk that has shrunk, and must not move the cursor then.
  const mayDelete = !isFollowUp(run.request);
  const facts: WalkFacts = {
    keys: await keysOf(store, job),
    usual,
    liveBefore: liveKeys(run.before),
    deletes: deletesOf(job, ending, stored),
    watchesSize: options.health.shrunk && !walk.accepts,
    allowDeletes: run.request.allowDeletes === true || !mayDelete,
  };
  const doubt = doubtAboutWalk(facts);
  const { found, foundKeyless } = facts.keys;
  const size =
    usual && (doubt || hasShrunk(facts))
      ? { ...usual, shrunkTo: doubt ? undefined : found }
      : { keys: found, keyless: foundKeyless, limits };
  return { doubt, gone: mayDelete ? deletable(facts) : 0, size };
}
