// How AWS turns sizes into billed units.
import type { Usage } from './usage.js';

/** Lambda's START, END and REPORT lines, with the 26 bytes that CloudWatch adds to each. */
const PLATFORM_LOG_BYTES = 340;
/** An invocation gets one vCPU at this many megabytes, and its share of one below. */
export const MB_PER_VCPU = 1_769;
/** The renderer function's size, and the pages that it shows at once. One page may take half of that memory. */
export const RENDERER_MEMORY_MB = 2_048;
export const RENDERER_TABS = 4;

const started = (bytes: number, unit: number): number => Math.max(1, Math.ceil(bytes / unit));

export const writeUnits = (bytes: number): number => started(bytes, 1024);
export const readUnits = (bytes: number): number => started(bytes, 4096);
/** For SQS and EventBridge alike. */
export const payloadUnits = (bytes: number): number => started(bytes, 65_536);

export const gbSeconds = (ms: number, memoryMb: number): number => (ms / 1000) * (memoryMb / 1024);

/** What Lambda's event source spends on one message: a receive, an invocation and a delete. */
export function delivery(bodyBytes: number): Partial<Usage> {
  return { lambdaInvocations: 1, sqsRequests: payloadUnits(bodyBytes) + 1, logBytes: PLATFORM_LOG_BYTES };
}
