// When retention is applied: as each run ends, and now and then while an unattended source is idle.

import { clearDownloads, sweepFiles } from '../../output/files/sweep.js';
import { applyRetention } from '../../output/upkeep/retention.js';
import { readRow, swapRow } from '../../store/change-row.js';
import { expiryKey, keeperKey } from '../../store/layout.js';
import { ifNobodyElse } from '../../store/lease.js';
import type { RunPorts } from '../context/ports.js';
import type { SourceRuntime } from '../context/source-runtime.js';
import { readHead } from '../state/head.js';

const IDLE_EVERY_MS = 3_600_000;

/** Infinity if everything is kept. */
function shortestRetention({ config }: Pick<RunPorts, 'config'>, source: string): number {
  const { shards = Infinity, archive = Infinity } = config.sources[source]?.retention ?? {};
  return Math.min(shards, archive);
}

/**
 * Removes files that are past their retention, and the downloads that no row names any more. The caller must hold the
 * keeper's lease. `openRun` is a run whose fetchers may still be at work.
 */
async function expire(
  ports: RunPorts,
  source: string,
  signal: AbortSignal,
  { openRun, storesFiles }: { openRun?: string | undefined; storesFiles?: boolean },
): Promise<void> {
  const { retention = {} } = ports.config.sources[source] ?? {};
  let files =
    shortestRetention(ports, source) === Infinity ? 0 : await applyRetention(ports, source, retention, signal);
  if (files > 0 || storesFiles) files += await sweepFiles(ports, source, { openRun, signal });
  if (files > 0) ports.log('info', 'files expired', { source, files });
}

/** For a run whose records are all sealed. */
export async function expireAfterRun(ports: RunPorts, runtime: SourceRuntime, signal: AbortSignal): Promise<void> {
  const storesFiles = runtime.source.traits.maxFileBytes !== undefined;
  if (storesFiles) await clearDownloads(ports, runtime.name);
  await expire(ports, runtime.name, signal, { storesFiles });
}

export async function expireIfDue(ports: RunPorts, source: string, signal: AbortSignal): Promise<void> {
  const shortest = shortestRetention(ports, source);
  if (shortest === Infinity) return;
  const key = expiryKey(source);
  const last = await readRow<number>(ports, key);
  const now = ports.clock.now();
  if (last !== undefined && Math.abs(now - last.value) < Math.min(IDLE_EVERY_MS, shortest)) return;
  await ifNobodyElse(ports, keeperKey(source), signal, async (stop) => {
    // Read under the lease, so that a reset either waits for this or is seen here.
    const { resetting, open } = await readHead(ports, source);
    if (resetting) return;
    await expire(ports, source, stop, { openRun: open?.id });
    if (!stop.aborted) await swapRow(ports, key, last, now);
  });
}
