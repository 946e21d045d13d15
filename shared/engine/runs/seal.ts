import { DEFAULT_MAX_CONCURRENCY } from '../../config/aws.js';
import { dueInputs, type SealJob } from '../../output/sealer.js';
import { keeperKey } from '../../store/layout.js';
import { ifNobodyElse, isHeld } from '../../store/lease.js';
import type { Job } from '../context/job.js';
import type { SealingPorts, WorkerCaches } from '../context/ports.js';
import { listLanes } from '../frontier/lanes.js';
import { readHead } from '../state/head.js';
import type { Turn } from './turn.js';

/** After this long a keeper goes back to its other duties, even if more is staged. */
const SEALING_TURN_MS = 20_000;

function sealJob({ tuning, config }: SealingPorts, { runtime, run }: Job, flush: boolean): SealJob {
  const { keysPerPart } = tuning;
  const helpers = (config.aws.maxConcurrency ?? DEFAULT_MAX_CONCURRENCY) - 1;
  return {
    source: runtime.name,
    run: run.id,
    options: runtime.options.shards,
    flush,
    streams: runtime.source.traits.streams,
    sharing: keysPerPart === undefined ? undefined : { keysPerPart, helpers },
  };
}

/** Seals what fills a shard or has waited for `maxAge`. Says whether more is due, now or very soon. */
export async function sealDue(ports: SealingPorts, job: Job, signal: AbortSignal): Promise<boolean> {
  const sealing = sealJob(ports, job, false);
  const due = await dueInputs(ports, sealing, Number.NEGATIVE_INFINITY);
  if (due === undefined) return false;
  const stopAt = ports.clock.now() + SEALING_TURN_MS;
  let more = false;
  await ifNobodyElse(ports, keeperKey(job.runtime.name), signal, async (stop) => {
    do more = await ports.seal(sealing);
    while (more && !stop.aborted && ports.clock.now() < stopAt);
  });
  return more || due.objects.some(({ urgent }) => urgent);
}

/** Seals everything that is staged, in as many turns as that takes. */
export async function sealAll(ports: SealingPorts, turn: Turn): Promise<void> {
  while (await ports.seal(sealJob(ports, turn, true))) turn.checkpoint.pauseIfDue();
}

/** The last worker to leave an open run seals what it has, so that its rows can be read while nobody works. */
export async function sealOnLeaving(ports: SealingPorts & WorkerCaches, source: string): Promise<void> {
  const { open: run, walk } = await readHead(ports, source);
  if (run?.phase !== 'working' || walk === undefined) return;
  if ((await listLanes(ports, source)).some(({ value }) => isHeld(value, ports))) return;
  const job = { runtime: await ports.runtime(source), run, walk };
  await ifNobodyElse(ports, keeperKey(source), new AbortController().signal, async (lost) => {
    while ((await ports.seal(sealJob(ports, job, true))) && !lost.aborted);
  });
}
