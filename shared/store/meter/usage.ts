/**
 * What AWS bills for, in its own units. These names are stored, and printed by `--json`.
 *
 * @example
 * ```ts
 * import type { Usage } from '@weir-data/weir';
 *
 * const tableUnits = (usage: Usage) => usage.tableReads + usage.tableWrites + usage.indexWrites;
 * ```
 */
export interface Usage {
  /** DynamoDB units: one for each started 1 kB written, or 4 kB read. */
  tableWrites: number;
  /** DynamoDB write units for the table's indexes. */
  indexWrites: number;
  /** Writes whose condition failed, which are billed all the same. */
  failedWrites: number;
  /** DynamoDB read units. */
  tableReads: number;
  /** The fetcher's running time, times its memory in gigabytes. */
  lambdaGbSeconds: number;
  /** The same for the renderer function, which is x86 and so has another price. Absent from the runs of 0.1.0. */
  rendererGbSeconds: number;
  /** Invocations of the fetcher and the renderer. */
  lambdaInvocations: number;
  /** One for each started 64 kB of a call. */
  sqsRequests: number;
  /** PUT, COPY, POST and LIST. */
  s3Writes: number;
  /** S3 requests at the price of a GET. */
  s3Reads: number;
  /** Events put on the EventBridge bus. */
  events: number;
  /** Bytes sent to CloudWatch Logs. */
  logBytes: number;
}

export const NO_USAGE: Readonly<Usage> = {
  tableWrites: 0,
  indexWrites: 0,
  failedWrites: 0,
  tableReads: 0,
  lambdaGbSeconds: 0,
  rendererGbSeconds: 0,
  lambdaInvocations: 0,
  sqsRequests: 0,
  s3Writes: 0,
  s3Reads: 0,
  events: 0,
  logBytes: 0,
};

export const USAGE_ITEMS = Object.keys(NO_USAGE) as (keyof Usage)[];

function usageOf(quantity: (item: keyof Usage) => number): Usage {
  const usage = { ...NO_USAGE };
  for (const item of USAGE_ITEMS) usage[item] = Math.round(quantity(item) * 1e6) / 1e6;
  return usage;
}

export function sumUsage(...parts: Partial<Usage>[]): Usage {
  return usageOf((item) => parts.reduce((sum, part) => sum + (part[item] ?? 0), 0));
}

export function scaleUsage(usage: Partial<Usage>, factor: number): Usage {
  return usageOf((item) => (usage[item] ?? 0) * factor);
}

/**
 * What a run cost on AWS.
 *
 * @example
 * ```ts
 * import type { RunCost } from '@weir-data/weir';
 *
 * const price = ({ metered, usd }: RunCost) => (metered ? `${usd.toFixed(4)} USD` : 'not metered');
 * ```
 */
export interface RunCost {
  /** False for a run that no stack worked: nothing was billed, and nothing was counted. */
  metered: boolean;
  /** The cost in US dollars. */
  usd: number;
  /** These three only if it was metered: the date of the price list, the fetcher's megabytes, and the counts. */
  pricesOf?: string | undefined;
  /** The fetcher's memory, in megabytes. */
  memoryMb?: number | undefined;
  /** The billed units from which `usd` is worked out. */
  usage?: Usage | undefined;
}

export const UNMETERED: RunCost = { metered: false, usd: 0 };
