// Pricing a past run, a planned workload or an idle month.

import { counted, formatRate } from '../../base/display.js';
import { UsageError } from '../../base/errors.js';
import { duration, rate as rateSchema } from '../../base/options/values.js';
import { DEFAULT_MEMORY_MB } from '../../config/aws.js';
import { readHead } from '../../engine/state/head.js';
import { findRun, listRuns } from '../../engine/state/run-history.js';
import { readCost, readLoadCost } from '../../engine/state/spending.js';
import type { RunProgress, RunSummary } from '../../engine/state/summary.js';
import { featuresOf } from '../../sources/registry.js';
import { type Billed, type BillLine, billLines, PRICE_REGION, PRICES_OF, priceOf } from '../../store/meter/prices.js';
import type { Store } from '../../store/ports/store.js';
import { chooseStoredSources } from '../workspace/choose-sources.js';
import type { Workspace } from '../workspace/workspace.js';
import { type IdleStack, idleMonth, MONTH_DAYS, monitoringMonth } from './idle.js';
import { ASSUMED, CPU_MS, planUsage, RENDERED_PAGE, type Workload } from './plan.js';

interface Bill {
  /** `run`, `loading`, `plan`, `idle` or `monitoring`, with whatever names it. */
  subject: { of: string; source?: string; run?: string };
  title: string;
  basis: 'metered' | 'estimated';
  used: Partial<Billed>;
  assumptions: Record<string, number | string>;
  /** The assumptions in words. */
  notes: string[];
}

export interface PricedBill extends Bill {
  lines: BillLine[];
  usd: number;
  /** The date and the region of the price list. */
  pricesOf: string;
  region: string;
}

/** With `pages`, `rows` or `idle`, a plan is priced. Otherwise each source's past run is. */
export interface CostOptions {
  sources: string[];
  run?: string;
  pages?: number;
  rows?: number;
  rendered?: number;
  rate?: string;
  latency?: string;
  links?: number;
  concurrency?: number;
  memory?: number;
  idle?: number | true;
}

const PLAN_FLAGS = ['rendered', 'rate', 'latency', 'links', 'concurrency', 'memory'] as const;

function parsed(flag: string, schema: typeof duration, text: string): number {
  const { data, error } = schema.safeParse(text);
  if (data === undefined) throw new UsageError(`--${flag}: ${error?.issues[0]?.message}, not "${text}".`);
  return data;
}

function memoryOf({ memory = DEFAULT_MEMORY_MB }: CostOptions): number {
  if (memory > 10_240) throw new UsageError('--memory: Lambda gives at most 10240 megabytes.');
  return memory;
}

function workloadOf(options: CostOptions): Workload {
  const { pages, rows = pages ?? 0, rendered, rate = 'unlimited', latency } = options;
  if (rendered !== undefined && rendered > (pages ?? 0))
    throw new UsageError('--rendered counts some of the --pages, so it cannot be more than those.');
  return {
    kind: pages === undefined ? 'api' : 'site',
    pages: pages ?? Math.ceil(rows / ASSUMED.rowsPerApiPage),
    rows,
    rendered,
    links: options.links ?? (pages === undefined ? 0 : ASSUMED.links),
    rate: parsed('rate', rateSchema, rate),
    concurrency: options.concurrency ?? ASSUMED.concurrency,
    latencyMs: latency === undefined ? ASSUMED.latencyMs : parsed('latency', duration, latency),
    memoryMb: memoryOf(options),
  };
}

function planBill(workload: Workload): Bill {
  const { kind, pages, rows, rendered, links, rate, concurrency, latencyMs, memoryMb } = workload;
  const pace = rate === Infinity ? 'no rate limit' : `one host at ${formatRate(rate)}`;
  const shape =
    kind === 'api'
      ? 'one page after another'
      : `${concurrency} requests at once, ${counted(links, 'known link')} a page`;
  const { requests, ms } = RENDERED_PAGE;
  const rendering = `Each of ${counted(rendered ?? 0, 'rendered page')} sends ${requests} requests, and takes at least ${ms} ms of the renderer.`;
  return {
    subject: { of: 'plan' },
    title: `${counted(pages, kind === 'api' ? 'API page' : 'page')} and ${counted(rows, 'row')} on AWS`,
    basis: 'estimated',
    used: planUsage(workload),
    assumptions: {
      ...workload,
      rate: rate === Infinity ? 'unlimited' : rate,
      cpuMsPerPage: CPU_MS.page,
      cpuMsPerRow: CPU_MS.row,
    },
    notes: [
      `Assumes a fetcher of ${memoryMb} MB, an origin that answers in ${latencyMs} ms, ${pace}, ${shape},`,
      `no retries, and ${CPU_MS.page} ms of a vCPU for a page and ${CPU_MS.row} ms for a row.`,
      ...(rendered ? [rendering] : []),
    ],
  };
}

function idleBills(stack: IdleStack): Bill[] {
  const both = { basis: 'estimated' as const, assumptions: { ...stack, days: MONTH_DAYS } };
  const assumes = `Assumes ${MONTH_DAYS} days, ${counted(stack.sources, 'source')} and a fetcher of ${stack.memoryMb} MB.`;
  const optional = '`aws.monitoring: false` leaves all of this out.';
  return [
    { ...both, subject: { of: 'idle' }, title: 'An idle month', used: idleMonth(stack), notes: [assumes] },
    {
      ...both,
      subject: { of: 'monitoring' },
      title: 'Its monitoring',
      used: monitoringMonth(stack),
      notes: [optional],
    },
  ];
}

/** A run that no stack worked has no counts, so it is priced as a plan of its size and pace. */
async function unmeteredBill(workspace: Workspace, run: RunSummary | RunProgress): Promise<Bill> {
  const { sources, aws } = (await workspace.project()).outline;
  const isSite = !sources[run.source] || featuresOf(sources[run.source]?.type).readsPages;
  const [end, rows] = run.status === 'open' ? [Date.now(), 0] : [Date.parse(run.end), run.rows];
  const bill = planBill({
    kind: isSite ? 'site' : 'api',
    pages: run.requests,
    // A page that did not change still has its key written.
    rows: isSite ? Math.max(rows, run.requests) : rows,
    rendered: run.status === 'open' ? undefined : run.counts.rendered,
    links: isSite ? ASSUMED.links : 0,
    rate: run.requests === 0 ? Infinity : (1000 * run.requests) / Math.max(1, end - Date.parse(run.start)),
    concurrency: ASSUMED.concurrency,
    latencyMs: ASSUMED.latencyMs,
    memoryMb: aws.memory ?? DEFAULT_MEMORY_MB,
  });
  return {
    ...bill,
    notes: ['It was not metered: this is what a run of its size and pace would cost on AWS.', ...bill.notes],
  };
}

async function runBill(workspace: Workspace, store: Store, run: RunSummary | RunProgress): Promise<Bill> {
  const { source, id } = run;
  const { open } = await readHead(store, source);
  const cost =
    run.status !== 'open' ? run.cost : open?.id === id ? await readCost(store, source, open.number) : undefined;
  const named = {
    subject: { of: 'run', source, run: id },
    title: `${source}, run ${id}${run.status === 'open' ? ', so far' : ''}`,
  };
  if (cost?.usage === undefined) return { ...(await unmeteredBill(workspace, run)), ...named };
  const { usage: used, memoryMb = DEFAULT_MEMORY_MB } = cost;
  const notes = [`Counted by the fetcher, which had ${memoryMb} MB.`];
  return { ...named, basis: 'metered', used, assumptions: { memoryMb }, notes };
}

async function loadingBills(store: Store, { source, id }: RunSummary | RunProgress): Promise<Bill[]> {
  const cost = await readLoadCost(store, source, id);
  if (cost === undefined) return [];
  const { usage: used, memoryMb } = cost;
  const notes = ["Counted by the fetcher. The database's own price, and a NAT gateway's, are not included."];
  const subject = { of: 'loading', source, run: id };
  return [{ subject, title: 'Loading its rows', basis: 'metered', used, assumptions: { memoryMb }, notes }];
}

async function chosenRun(store: Store, source: string, id?: string): Promise<RunSummary | RunProgress | undefined> {
  if (id !== undefined) return findRun(store, source, id);
  for await (const run of listRuns(store, source, { limit: 1 })) return run;
  return undefined;
}

async function pastBills(workspace: Workspace, { sources: names, run: id }: CostOptions): Promise<Bill[]> {
  const sources = await chooseStoredSources(workspace, names);
  const store = await workspace.existingStore();
  const bills: Bill[] = [];
  for (const source of sources) {
    const run = store && (await chosenRun(store, source, id));
    if (store && run) bills.push(await runBill(workspace, store, run), ...(await loadingBills(store, run)));
  }
  if (bills.length === 0 && id !== undefined)
    throw new UsageError(`There is no run "${id}"; \`weir runs\` lists them.`);
  return bills;
}

async function billsFor(workspace: Workspace, options: CostOptions): Promise<Bill[]> {
  const { sources, pages, rows, idle } = options;
  if (pages === undefined && rows === undefined && idle === undefined) {
    const stray = PLAN_FLAGS.find((flag) => options[flag] !== undefined);
    if (stray) throw new UsageError(`--${stray} describes a planned workload, so it needs --pages or --rows.`);
    return pastBills(workspace, options);
  }
  if (sources.length > 0) throw new UsageError('A plan is priced from its flags alone, so name no source.');
  if (idle === undefined) return [planBill(workloadOf(options))];
  return idleBills({ sources: idle === true ? 1 : idle, memoryMb: memoryOf(options) });
}

/** Gives no bill if a past run is asked for and there has been none. */
export async function estimate(workspace: Workspace, options: CostOptions): Promise<PricedBill[]> {
  return (await billsFor(workspace, options)).map((bill) => ({
    ...bill,
    lines: billLines(bill.used),
    usd: priceOf(bill.used),
    pricesOf: PRICES_OF,
    region: PRICE_REGION,
  }));
}
