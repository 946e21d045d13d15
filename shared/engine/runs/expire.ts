// When retention is applied: as each run ends, and now and then while an unattended source is idle.

import { applyRetention } from '../../output/upkeep/retention.js';
import { readRow, swapRow } from '../../store/change-row.js';
import { rowKey } from '../../store/layout.js';
import { readHead } from '../state/head.js';
import { ifNobodyElse, keeperKey } from '../state/lease.js';
import type { Engine } from '../worker/engine.js';

const IDLE_EVERY_MS = 3_600_000;

/** Infinity if everything is kept. */
function shortestRetention({ config }: Engine, source: string): number {
  const { shards = Infinity, archive = Infinity } = config.sources[source]?.retention ?? {};
  return Math.min(shards, archive);
}

/** For whoever holds the keeper's lease. */
export async function expire(engine: Engine, source: string, signal: AbortSignal): Promise<void> {
  if (shortestRetention(engine, source) === Infinity) return;
  const files = await applyRetention(engine, source, engine.config.sources[source]?.retention ?? {}, signal);
  if (files > 0) engine.log('info', 'files expired', { source, files });
}

export async function expireIfDue(engine: Engine, source: string, signal: AbortSignal): Promise<void> {
  const shortest = shortestRetention(engine, source);
  if (shortest === Infinity) return;
  const key = rowKey(source, 'state', 'expired');
  const last = await readRow<number>(engine, key);
  const now = engine.clock.now();
  if (last !== undefined && Math.abs(now - last.value) < Math.min(IDLE_EVERY_MS, shortest)) return;
  await ifNobodyElse(engine, keeperKey(source), signal, async (stop) => {
    // Read under the lease, so that a reset either waits for this or is seen here.
    if ((await readHead(engine, source)).resetting) return;
    await expire(engine, source, stop);
    if (!stop.aborted) await swapRow(engine, key, last, now);
  });
}
