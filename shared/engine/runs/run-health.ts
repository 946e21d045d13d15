// What the end of a run adds to a source's health.

import { digest } from '../../base/digest.js';
import { liveKeys } from '../../output/shard-index.js';
import { featuresOf } from '../../sources/registry.js';
import type { Job } from '../context/job.js';
import type { RunPorts } from '../context/ports.js';
import type { EndingTally } from '../state/head.js';
import { readProgress } from '../state/progress.js';
import type { RunSummary } from '../state/summary.js';
import { recordFill } from '../state/vitals/fill-history.js';

/** The summary's health fields: which record fields have emptied, and the time of the cursor that the run leaves. */
export async function healthOfRun(
  ports: RunPorts,
  { runtime, run, walk }: Job,
  { counts }: EndingTally,
  cursor: unknown,
): Promise<Pick<RunSummary, 'emptiedFields' | 'cursorTime'>> {
  const { name, source, options } = runtime;
  // Pages that failed before, and records of long ago, are no fair sample.
  const isFair = run.request.kind !== 'retry' && walk.mode !== 'backfill';
  const emptied = await recordFill(ports, name, {
    run,
    tally: isFair ? (await readProgress(ports, name, run.number)).fill : undefined,
    rules: digest(`${runtime.pageRulesDigest} ${options.hooksDigest}`).slice(0, 10),
    declared: featuresOf(options.type).readsPages === true && options.hooks.parse === undefined,
    liveKeys: liveKeys(run.before),
    unchanged: counts.unchanged ?? 0,
  });
  const time = cursor === undefined ? undefined : source.cursors?.time?.(cursor);
  return {
    ...(emptied.length > 0 && { emptiedFields: emptied }),
    ...(time !== undefined && { cursorTime: new Date(time).toISOString() }),
  };
}
