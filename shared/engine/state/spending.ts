// What a run has cost so far. Each message adds its tab to one of a few rows, in one write.

import { formatUsd } from '../../base/display.js';
import { messageOf } from '../../base/errors.js';
import { listStaged } from '../../output/staging.js';
import { changeRow } from '../../store/change-row.js';
import { rowKey } from '../../store/layout.js';
import { PRICES_OF, priceOf } from '../../store/meter/prices.js';
import { type RunCost, sumUsage, UNMETERED, type Usage } from '../../store/meter/usage.js';
import type { Store } from '../../store/ports/store.js';
import type { RowKey } from '../../store/ports/table.js';
import type { Job } from '../context/job.js';
import type { Engine } from '../worker/engine.js';
import { readHead, stopRun } from './head.js';
import { budgetReason } from './reasons.js';

const ROWS = 4;
/** The read and the write that store a tab, which come too late to be on it. */
const STORING: Partial<Usage> = { tableReads: 1, tableWrites: 1 };

interface SpendingRow {
  run: number;
  memoryMb: number;
  usage: Usage;
}

const spendingKey = (source: string, row: number): RowKey => rowKey(source, 'state', `spending#${row}`);

/** Runs `work`, and charges what it uses to the source's open run, if there is one when it ends. */
export function chargedTo(
  engine: Engine,
  source: string,
  opening: Partial<Usage>,
  work: () => Promise<void>,
): Promise<void> {
  const { meter } = engine;
  if (meter === undefined) return work();
  const settle = async (): Promise<void> => {
    const run = (await readHead(engine, source)).open?.number;
    if (run === undefined) return;
    const tab = sumUsage(meter.take(), STORING);
    await changeRow<SpendingRow>(engine, spendingKey(source, Math.floor(engine.random.fraction() * ROWS)), (row) =>
      row && row.run > run
        ? undefined
        : { run, memoryMb: meter.memoryMb, usage: sumUsage(tab, row?.run === run ? row.usage : {}) },
    );
  };
  // The work is done, and a failure here must not have it delivered again.
  const warn = (error: unknown): void =>
    engine.log('warn', "a message's cost was not added to its run", { source, error: messageOf(error) });
  return meter.onTab(opening, () => work().finally(() => settle().catch(warn)));
}

/** What the messages that have ended spent on an open run, plus `unstored`. Nothing, if no stack has worked on it. */
export async function readCost(
  { table }: Store,
  source: string,
  run: number,
  unstored?: Pick<SpendingRow, 'memoryMb' | 'usage'>,
): Promise<RunCost> {
  const rows = await table.read<SpendingRow>(Array.from({ length: ROWS }, (_, row) => spendingKey(source, row)));
  const parts = [...(unstored ? [unstored] : []), ...rows.flatMap((row) => (row?.value.run === run ? row.value : []))];
  if (parts[0] === undefined) return UNMETERED;
  const usage = sumUsage(...parts.map((part) => part.usage));
  return { metered: true, usd: priceOf(usage), pricesOf: PRICES_OF, memoryMb: parts[0].memoryMb, usage };
}

/** For the summary. It empties this worker's tab, so that a run which opens next is not charged for it too. */
export async function finalCost(engine: Engine, source: string, run: number): Promise<RunCost> {
  const { meter } = engine;
  return meter ? readCost(engine, source, run, { memoryMb: meter.memoryMb, usage: meter.take() }) : UNMETERED;
}

/** Stops the run if `budget.usd` is spent. What is staged counts already, since sealing is most of an API's cost. */
export async function stopIfSpent(engine: Engine, { runtime: { name, options }, run }: Job): Promise<boolean> {
  const { meter } = engine;
  const limit = options.budget?.usd;
  if (meter === undefined || limit === undefined) return false;
  let staged = 0;
  for await (const { entries } of listStaged(engine, name)) staged += entries;
  const usage = sumUsage(meter.peek(), { tableReads: staged, tableWrites: staged });
  if ((await readCost(engine, name, run.number, { memoryMb: meter.memoryMb, usage })).usd < limit) return false;
  await stopRun(engine, name, run.id, { why: 'usd', reason: budgetReason(formatUsd(limit)) });
  return true;
}
