// How a response body takes its place in the worker's memory budget.
import type { HttpRequest } from '../../base/http.js';

export interface BodyRoom {
  /**
   * Takes this many more bytes. It gives a promise only if they must be waited for, and that rejects with `Postponed`
   * if the worker stops first. Asking for none waits until the budget is no longer overdrawn.
   */
  reserve(bytes: number): Promise<void> | undefined;
  /** Counts bytes that are in memory already. */
  add(bytes: number): void;
  /** How long it has waited for room so far, which is no measure of a host. */
  waitedMs(): number;
}

/** A request as the wire gets it. One with no `room` is not counted. */
export type WireRequest = HttpRequest & { room?: BodyRoom | undefined };
