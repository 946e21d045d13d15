// When retention is applied: as each run ends, and now and then while an unattended source is idle.

import { applyRetention } from '../../output/upkeep/retention.js';
import { readRow, swapRow } from '../../store/change-row.js';
import { expiryKey, keeperKey } from '../../store/layout.js';
import { ifNobodyElse } from '../../store/lease.js';
import type { RunPorts } from '../context/ports.js';
import { readHead } from '../state/head.js';

const IDLE_EVERY_MS = 3_600_000;

/** Infinity if everything is kept. */
function shortestRetention({ config }: Pick<RunPorts, 'config'>, source: string): number {
  const { shards = Infinity, archive = Infinity } = config.sources[source]?.retention ?? {};
  return Math.min(shards, archive);
}

/** Removes files that are past their retention. The caller must hold the keeper's lease. */
export async function expire(ports: RunPorts, source: string, signal: AbortSignal): Promise<void> {
  if (shortestRetention(ports, source) === Infinity) return;
  const files = await applyRetention(ports, source, ports.config.sources[source]?.retention ?? {}, signal);
  if (files > 0) ports.log('info', 'files expired', { source, files });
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
    if ((await readHead(ports, source)).resetting) return;
    await expire(ports, source, stop);
    if (!stop.aborted) await swapRow(ports, key, last, now);
  });
}
