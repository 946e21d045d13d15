// How AWS turns sizes into billed units.
import { ATTRIBUTES } from '../backends/aws/layout.js';
import type { Listing, Row, RowKey } from '../ports/table.js';
import type { Usage } from './usage.js';

/** DynamoDB keeps a number of ten digits in six bytes. */
const EXPIRY_BYTES = 6;
/** Lambda's START, END and REPORT lines, with the 26 bytes that CloudWatch adds to each. */
const PLATFORM_LOG_BYTES = 340;
/** An invocation gets one vCPU at this many megabytes, and its share of one below. */
export const MB_PER_VCPU = 1_769;

const started = (bytes: number, unit: number): number => Math.max(1, Math.ceil(bytes / unit));
const attribute = (name: string, text: string): number => name.length + Buffer.byteLength(text);

export const writeUnits = (bytes: number): number => started(bytes, 1024);
export const readUnits = (bytes: number): number => started(bytes, 4096);
/** For SQS and EventBridge alike. */
export const payloadUnits = (bytes: number): number => started(bytes, 65_536);

/** The size of a row's entry in the index, or with no listing, of its key. */
export function entryBytes({ pk, sk }: RowKey, listing: Listing | undefined): number {
  const place = listing ? attribute(ATTRIBUTES.list, listing.list) + attribute(ATTRIBUTES.order, listing.order) : 0;
  return attribute(ATTRIBUTES.pk, pk) + attribute(ATTRIBUTES.sk, sk) + place;
}

export function itemBytes(row: Row): number {
  return (
    entryBytes(row, row.listing) +
    attribute(ATTRIBUTES.rev, row.rev) +
    attribute(ATTRIBUTES.value, JSON.stringify(row.value)) +
    (row.expiresAt === undefined ? 0 : ATTRIBUTES.expires.length + EXPIRY_BYTES)
  );
}

/** Entering the index is one write, leaving it is one, and a move is both. */
export function indexUnits(key: RowKey, from: Listing | undefined, to: Listing | undefined): number {
  if (from?.list === to?.list && from?.order === to?.order) return 0;
  return [from, to].reduce((sum, listing) => sum + (listing ? writeUnits(entryBytes(key, listing)) : 0), 0);
}

export const gbSeconds = (ms: number, memoryMb: number): number => (ms / 1000) * (memoryMb / 1024);

/** What Lambda's event source spends on one message: a receive, an invocation and a delete. */
export function delivery(bodyBytes: number): Partial<Usage> {
  return { lambdaInvocations: 1, sqsRequests: payloadUnits(bodyBytes) + 1, logBytes: PLATFORM_LOG_BYTES };
}
