// A request that must open a connection leaves later than its slot, and would crowd the one behind it. So a worker
// also spaces its requests by when they really left, and counts one that has not left yet as leaving now.
import type { Clock } from '../../store/ports/clock.js';
import type { Pace } from './pace.js';

/** A connection that takes longer than this holds nobody else up. */
const LONGEST_CONNECT_MS = 1_000;

export interface Departures {
  /** The earliest that another request may be let go. */
  nextAt(pace: Pace): number;
  /** Notes a request that is about to go. Call the result when the request is written to its socket, or has failed. */
  expect(pace: Pace): () => void;
}

export function departures(clock: Clock): Departures {
  const connecting = new Set<{ at: number }>();
  let clearAt = 0;
  return {
    nextAt({ leastMs, toleranceMs }) {
      const now = clock.now();
      for (const request of connecting) if (now - request.at > LONGEST_CONNECT_MS) connecting.delete(request);
      return Math.max(clearAt, now) + connecting.size * leastMs - toleranceMs;
    },
    expect({ leastMs }) {
      const request = { at: clock.now() };
      let left = false;
      connecting.add(request);
      return () => {
        if (left) return;
        left = true;
        connecting.delete(request);
        clearAt = Math.max(clearAt, clock.now()) + leastMs;
      };
    },
  };
}
