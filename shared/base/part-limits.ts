// The limits on how many parts one response may have. Each part takes far more memory than its few bytes, so
// `maxBodySize` alone does not keep a worker within its memory.
import { Failure } from './failures.js';

const LIMITS = { 'JSON values': 900_000, records: 100_000, 'XML tags and attributes': 500_000 };
/** The default `maxBodySize`. Whoever allows larger bodies has the memory for them, so the limits rise in proportion. */
const BODY_BYTES = 32 * 2 ** 20;

export interface PartLimit {
  most: number;
  exceeded(): Failure;
}

export function partLimit(parts: keyof typeof LIMITS, maxBodySize = BODY_BYTES): PartLimit {
  const most = Math.floor(LIMITS[parts] * Math.max(1, maxBodySize / BODY_BYTES));
  return {
    most,
    exceeded: () =>
      new Failure(
        'fatal',
        `The response is over Weir's limit of ${most.toLocaleString('en')} ${parts}. Ask for smaller pages. ` +
          'If there is memory to spare, raise `maxBodySize`, which raises this limit too.',
      ),
  };
}
