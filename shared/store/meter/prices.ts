// The one price list: us-east-1, on demand, arm64 (x86 for the renderer), in US dollars, with no free tier.
import type { Usage } from './usage.js';

export const PRICES_OF = '2026-12-25';
export const PRICE_REGION = 'us-east-1';

/** What a stack is billed for whether or not it runs anything. */
export interface Standing {
  schedules: number;
  metrics: number;
  alarms: number;
  dashboards: number;
}

export type Billed = Usage & Standing;

const PRICES: Record<keyof Billed, { label: string; usd: number; per: number }> = {
  tableWrites: { label: 'DynamoDB write units', usd: 0.625, per: 1e6 },
  indexWrites: { label: 'DynamoDB write units, index', usd: 0.625, per: 1e6 },
  failedWrites: { label: 'DynamoDB write units, failed', usd: 0.625, per: 1e6 },
  tableReads: { label: 'DynamoDB read units', usd: 0.125, per: 1e6 },
  lambdaGbSeconds: { label: 'Lambda GB-seconds', usd: 13.3334, per: 1e6 },
  rendererGbSeconds: { label: 'Lambda GB-seconds, renderer', usd: 16.6667, per: 1e6 },
  lambdaInvocations: { label: 'Lambda invocations', usd: 0.2, per: 1e6 },
  sqsRequests: { label: 'SQS requests', usd: 0.4, per: 1e6 },
  s3Writes: { label: 'S3 writes and lists', usd: 5, per: 1e6 },
  s3Reads: { label: 'S3 reads', usd: 0.4, per: 1e6 },
  events: { label: 'EventBridge events', usd: 1, per: 1e6 },
  logBytes: { label: 'Log bytes', usd: 0.5, per: 2 ** 30 },
  schedules: { label: 'Scheduler invocations', usd: 1, per: 1e6 },
  metrics: { label: 'CloudWatch metric-months', usd: 0.3, per: 1 },
  alarms: { label: 'CloudWatch alarm-months', usd: 0.1, per: 1 },
  dashboards: { label: 'CloudWatch dashboard-months', usd: 3, per: 1 },
};

export interface BillLine {
  item: keyof Billed;
  label: string;
  quantity: number;
  /** The price is `price` dollars for `per` of them. */
  price: number;
  per: number;
  usd: number;
}

const toNanodollars = (usd: number): number => Math.round(usd * 1e9) / 1e9;

/** A line for each thing that was used. */
export function billLines(used: Partial<Billed>): BillLine[] {
  return (Object.keys(PRICES) as (keyof Billed)[]).flatMap((item) => {
    const { label, usd: price, per } = PRICES[item];
    const quantity = used[item] ?? 0;
    return quantity > 0 ? [{ item, label, quantity, price, per, usd: toNanodollars((quantity * price) / per) }] : [];
  });
}

export function priceOf(used: Partial<Billed>): number {
  return toNanodollars(billLines(used).reduce((sum, { usd }) => sum + usd, 0));
}
