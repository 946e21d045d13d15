// What a workload would use on AWS. The counts follow the engine's steps, and test/app/estimate/plan.test.ts holds them to it.

import { AWS_TUNING } from '../../engine/context/tuning.js';
import { bucketsFor } from '../../engine/frontier/admit.js';
import { MAX_BATCH } from '../../engine/frontier/lanes.js';
import { delivery, gbSeconds, MB_PER_VCPU, RENDERER_MEMORY_MB } from '../../store/meter/units.js';
import { scaleUsage, sumUsage, type Usage } from '../../store/meter/usage.js';

/** How long a call to each service is taken to last. Assumed, not measured. */
export const LATENCY_MS = { table: 6, blobs: 30, queue: 10 };
/**
 * Milliseconds of a whole vCPU for a page of 30 kB, and to stage and seal a row, as `npm run bench:cost` measures them.
 */
export const CPU_MS = { page: 5.5, row: 0.25 };

export interface Workload {
  /** A site's pages are fetched in batches. An API's are a chain, each naming the next. */
  kind: 'site' | 'api';
  pages: number;
  rows: number;
  /** How many of the pages go through the browser. */
  rendered?: number | undefined;
  /**
   * The links on each page that lead to pages which the crawl has found already, but which this fetcher has not seen.
   */
  links: number;
  /** Requests a second to the one host; `Infinity` for hosts that are never waited for. */
  rate: number;
  concurrency: number;
  latencyMs: number;
  memoryMb: number;
}

export const ASSUMED = { links: 8, concurrency: 8, latencyMs: 100, rowsPerApiPage: 1_000 };

/**
 * For a rendered page: its own requests that no cache answers, and the renderer's time for it while other pages keep
 * the renderer busy. Assumed, not measured on Lambda.
 */
export const RENDERED_PAGE = { requests: 2, ms: 500 };

const FETCHERS = 8;
const ROWS_PER_COMMIT = 10_000;
const SHARD_AGE_MS = 300_000;
/** Writes go 32 at a time. */
const WRITE_MS = LATENCY_MS.table / 32;

/** What one step uses, and how long it waits for that. */
type Step = Partial<Usage> & { ms: number };

const MESSAGE = sumUsage(delivery(0), { sqsRequests: 1 });
const STEPS = {
  /**
   * Created and done; in and out of the index; looked for, read for the claim, and read twice at the close.
   */
  page: { tableWrites: 2, indexWrites: 2, tableReads: 1.7, ms: 2 * WRITE_MS },
  link: { tableReads: 0.5, ms: 0 },
  row: { tableWrites: 1, tableReads: 1, ms: WRITE_MS },
  /** One write claims its tasks, and one adds to the run's progress. */
  batch: { tableWrites: 2, tableReads: 8, s3Writes: 1, s3Reads: 1, ms: LATENCY_MS.blobs + 10 * LATENCY_MS.table },
  /** A lane's lease and release, and the message's cost. */
  turn: { ...MESSAGE, tableWrites: 3, tableReads: 4, ms: LATENCY_MS.queue + 7 * LATENCY_MS.table },
  reservation: { tableWrites: 1, tableReads: 1, ms: 0 },
  lookAhead: { tableWrites: 1, tableReads: 9, ms: 5 * LATENCY_MS.table },
  lookAtHost: { tableReads: 1, ms: 0 },
  tick: { ...MESSAGE, tableWrites: 3, tableReads: 14, s3Writes: 1, ms: LATENCY_MS.blobs + 16 * LATENCY_MS.table },
  commit: { tableWrites: 4, tableReads: 6, s3Writes: 9, events: 1, ms: 10 * LATENCY_MS.blobs },
  run: { tableWrites: 25, tableReads: 100, s3Writes: 6, events: 1, ms: 1_000 },
} satisfies Record<string, Step>;

/** The keeper wakes each second at first, then after a tenth of the run's age, and from ten minutes on each minute. */
function ticksIn(ms: number): number {
  const seconds = ms / 1000;
  const young = Math.min(seconds, 10) + Math.log(Math.min(Math.max(seconds, 10), 600) / 10) / Math.log(1.1);
  return young + Math.max(0, seconds - 600) / 60;
}

/** Both functions are billed while a page's requests wait for the host's slots, which come every `slotMs` for a fetcher. */
function renderingUsage({ rendered = 0, memoryMb }: Workload, slotMs: number): Usage {
  const { requests } = RENDERED_PAGE;
  const ms = Math.max(RENDERED_PAGE.ms, (1 + requests) * slotMs);
  // The job and its result, and a request and an answer for the document and for each of the page's own requests.
  const messages = 2 + 2 * (1 + requests);
  const onePage = {
    rendererGbSeconds: gbSeconds(ms, RENDERER_MEMORY_MB),
    lambdaGbSeconds: gbSeconds(ms - slotMs, memoryMb),
    s3Writes: messages,
    // Each side polls, at most as often as S3 answers.
    s3Reads: messages + (2 * ms) / (LATENCY_MS.blobs + Math.min(500, ms / 8)),
  };
  return scaleUsage(onePage, rendered);
}

export function planUsage(workload: Workload, cpuMs = CPU_MS): Usage {
  const { kind, pages, rows, links, rate, concurrency, latencyMs, memoryMb } = workload;
  const { batchMs, maxWaitMs, reserveMs } = AWS_TUNING;
  const slowdown = Math.max(1, MB_PER_VCPU / memoryMb);
  const intervalMs = 1020 / rate;
  const waitsOnQueue = intervalMs > maxWaitMs;
  // A batch follows a chain only if its pages come quickly, so an API is priced at the most that it can cost.
  const batchSize = kind === 'api' || waitsOnQueue ? 1 : Math.min(MAX_BATCH, Math.floor(batchMs / intervalMs));

  const busyMs = latencyMs / Math.min(batchSize, concurrency) + cpuMs.page * slowdown;
  // The fetchers that share a host all wait for its slots.
  const fetchers = kind === 'api' ? 1 : Math.min(FETCHERS, bucketsFor(workload), Math.ceil(pages / MAX_BATCH) || 1);
  const fetchingMs = pages * (waitsOnQueue ? busyMs : Math.max(busyMs, fetchers * intervalMs));
  const runMs = Math.max(pages * intervalMs, fetchingMs / fetchers);
  const batches = Math.ceil(pages / batchSize);
  const times: Record<keyof typeof STEPS, number> = {
    page: pages,
    link: pages * links,
    row: rows,
    batch: batches,
    // On the slowest hosts, every other turn only finds out how long to wait.
    turn: waitsOnQueue ? 2 * pages : kind === 'api' ? Math.ceil(fetchingMs / batchMs) : batches,
    lookAhead: waitsOnQueue ? pages : 0,
    reservation: pages * Math.min(1, intervalMs / reserveMs),
    lookAtHost: Math.min(pages, fetchingMs / 400),
    tick: ticksIn(runMs),
    commit: Math.min(batches, Math.ceil(Math.max(rows / ROWS_PER_COMMIT, runMs / SHARD_AGE_MS))),
    run: 1,
  };

  const steps = (Object.keys(STEPS) as (keyof typeof STEPS)[]).map((name) =>
    scaleUsage({ ...STEPS[name], lambdaGbSeconds: gbSeconds(STEPS[name].ms, memoryMb) }, times[name]),
  );
  const rendering = renderingUsage(workload, (waitsOnQueue ? 1 : fetchers) * intervalMs);
  return sumUsage(...steps, rendering, {
    lambdaGbSeconds: gbSeconds(fetchingMs + rows * cpuMs.row * slowdown, memoryMb),
  });
}
