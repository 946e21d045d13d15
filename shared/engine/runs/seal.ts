import { dueInputs, type SealJob } from '../../output/sealer.js';
import type { Job } from '../context/job.js';
import { listLanes } from '../frontier/lanes.js';
import { readHead } from '../state/head.js';
import { ifNobodyElse, isHeld, keeperKey } from '../state/lease.js';
import type { Engine } from '../worker/engine.js';

/** After this long a keeper goes back to its other duties, even if more is staged. */
const SEALING_TURN_MS = 20_000;

function sealJob({ runtime, run }: Job, flush: boolean): SealJob {
  return { source: runtime.name, run: run.id, options: runtime.options.shards, flush };
}

/** Seals what fills a shard or has waited for `maxAge`. Says whether more is due. */
export async function sealDue(engine: Engine, job: Job, signal: AbortSignal): Promise<boolean> {
  const sealing = sealJob(job, false);
  if ((await dueInputs(engine, sealing)) === undefined) return false;
  const stopAt = engine.clock.now() + SEALING_TURN_MS;
  let more = false;
  await ifNobodyElse(engine, keeperKey(job.runtime.name), signal, async (stop) => {
    do more = await engine.seal(sealing);
    while (more && !stop.aborted && engine.clock.now() < stopAt);
  });
  return more;
}

/** Seals everything that is staged. False if the signal cut that short. */
export async function sealAll(engine: Engine, job: Job, signal: AbortSignal): Promise<boolean> {
  while (await engine.seal(sealJob(job, true))) if (signal.aborted) return false;
  return true;
}

/** The last worker to leave an open run seals what it has, so that its rows can be read while nobody works. */
export async function sealOnLeaving(engine: Engine, source: string): Promise<void> {
  const { open: run, walk } = await readHead(engine, source);
  if (run?.phase !== 'working' || walk === undefined) return;
  if ((await listLanes(engine, source)).some(({ value }) => isHeld(value, engine))) return;
  const job = { runtime: await engine.runtime(source), run, walk };
  await ifNobodyElse(
    engine,
    keeperKey(source),
    new AbortController().signal,
    async (lost) => void (await sealAll(engine, job, lost)),
  );
}
