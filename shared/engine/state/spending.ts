// What a run has cost so far. Each message adds its usage to one of a few rows, chosen at random to avoid contention.

import { messageOf } from '../../base/errors.js';
import type { Log } from '../../base/log.js';
import { changeRow, type RowStore, readRow } from '../../store/change-row.js';
import { loadCostKey, spendingKey } from '../../store/layout.js';
import type { Meter } from '../../store/meter/meter.js';
import { PRICES_OF, priceOf } from '../../store/meter/prices.js';
import { type RunCost, sumUsage, UNMETERED, type Usage } from '../../store/meter/usage.js';
import { readHead } from './head.js';

const ROWS = 4;
/** The read and the write that store a message's usage. They happen too late for the meter to count them. */
const STORING: Partial<Usage> = { tableReads: 1, tableWrites: 1 };

interface SpendingRow {
  run: number;
  memoryMb: number;
  usage: Usage;
}

/** For charging work to a run. Only a deployed stack has a meter. */
export interface BillingPorts extends RowStore {
  meter?: Meter | undefined;
  log: Log;
}

/** Runs `work`, and charges what it uses to the source's open run, if there is one when it ends. */
export function chargedTo(
  ports: BillingPorts,
  source: string,
  opening: Partial<Usage>,
  work: () => Promise<void>,
): Promise<void> {
  const { meter } = ports;
  if (meter === undefined) return work();
  const settle = async (): Promise<void> => {
    const run = (await readHead(ports, source)).open?.number;
    if (run === undefined) return;
    const tab = sumUsage(meter.take(), STORING);
    await changeRow<SpendingRow>(ports, spendingKey(source, Math.floor(ports.random.fraction() * ROWS)), (row) =>
      row && row.run > run
        ? undefined
        : { run, memoryMb: meter.memoryMb, usage: sumUsage(tab, row?.run === run ? row.usage : {}) },
    );
  };
  // The work is done, so a failure to record its cost must not make the queue deliver the message again.
  const warn = (error: unknown): void =>
    ports.log('warn', "a message's cost was not added to its run", { source, error: messageOf(error) });
  return meter.onTab(opening, () => work().finally(() => settle().catch(warn)));
}

/** What finished messages have spent on an open run, plus `unstored`. Unmetered if no deployed stack worked on it. */
export async function readCost(
  { table }: RowStore,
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

/**
 * The cost for a run's summary. It takes this message's usage off the meter, so that the next run is not charged for
 * it.
 */
export async function finalCost(ports: BillingPorts, source: string, run: number): Promise<RunCost> {
  const { meter } = ports;
  return meter ? readCost(ports, source, run, { memoryMb: meter.memoryMb, usage: meter.take() }) : UNMETERED;
}

export type LoadCost = Omit<SpendingRow, 'run'>;

/** A run's last rows are loaded after its summary is stored, so the cost of loading has a row of its own. */
export async function addLoadCost(ports: BillingPorts, source: string, id: string, usage: Usage): Promise<void> {
  const { meter } = ports;
  if (meter === undefined) return;
  await changeRow<LoadCost>(ports, loadCostKey(source, id), (row) => ({
    memoryMb: meter.memoryMb,
    usage: sumUsage(usage, STORING, row?.usage ?? {}),
  }));
}

export async function readLoadCost(store: RowStore, source: string, id: string): Promise<LoadCost | undefined> {
  return (await readRow<LoadCost>(store, loadCostKey(source, id)))?.value;
}
