// Enforces `budget.usd`.

import { formatUsd } from '../../base/display.js';
import { listStaged } from '../../output/staging.js';
import { sumUsage } from '../../store/meter/usage.js';
import type { Store } from '../../store/ports/store.js';
import { stopRun } from '../state/head.js';
import { budgetReason } from '../state/reasons.js';
import { type BillingPorts, readCost } from '../state/spending.js';
import type { Job } from './job.js';

/** Stops the run if `budget.usd` is spent. What is staged counts already, since sealing is most of an API's cost. */
export async function stopIfSpent(
  ports: Store & BillingPorts,
  { runtime: { name, options }, run }: Job,
): Promise<boolean> {
  const { meter } = ports;
  const limit = options.budget?.usd;
  if (meter === undefined || limit === undefined) return false;
  let staged = 0;
  for await (const { entries } of listStaged(ports, name)) staged += entries;
  const usage = sumUsage(meter.peek(), { tableReads: staged, tableWrites: staged });
  if ((await readCost(ports, name, run.number, { memoryMb: meter.memoryMb, usage })).usd < limit) return false;
  await stopRun(ports, name, run.id, { why: 'usd', reason: budgetReason(formatUsd(limit)) });
  return true;
}
