import type { Config } from '../shared/config/config.js';

/** For staging a batch's records, creating its links and marking its tasks done. */
const COMMIT_MS = 60_000;
/** However short the function's time, this much of it is for work, or nothing would ever be fetched. */
const LEAST_WORKING_SHARE = 0.2;

/** How long new requests may start, so that even the slowest ends and is stored before Lambda stops the function. */
export function workingTime({ config }: { config: Config }, remainingMs: number): number {
  const slowest = Math.max(0, ...Object.values(config.sources).map(({ timeout }) => timeout));
  return Math.max(remainingMs - slowest - COMMIT_MS, remainingMs * LEAST_WORKING_SHARE);
}
