// The four ways in which an attempt at a task can end without a result.
import type { Doubt } from './doubts/doubt.js';
import type { ResponseHead } from './http.js';

/** `network`, `server`, `parse` and `empty` are retried by the `retry` key of that name; `fatal` never is. */
export type FailureKind = 'network' | 'server' | 'parse' | 'empty' | 'fatal';

type Mask = (text: string) => string;

/** The attempt failed. The message is what `weir failed` shows. */
export class Failure extends Error {
  constructor(
    readonly kind: FailureKind,
    message: string,
    /** The message without secrets. One that quotes fetched text in part can mask that text before cutting it. */
    readonly masked: (mask: Mask) => string = (mask) => mask(message),
    /** If the task fails for good, this is why the run is in doubt. */
    readonly doubt?: Doubt,
  ) {
    super(message);
  }
}

/** The host asked for quiet, for `waitMs` if it said how long. It is held back as a whole, and no try is spent. */
export class Throttled extends Error {
  constructor(
    readonly url: string,
    message: string,
    readonly waitMs?: number,
  ) {
    super(message);
  }
}

/** The request cannot go yet, through no fault of the task: it waits until `until`, and no try is spent. */
export class Postponed extends Error {
  constructor(
    readonly until: number,
    message: string,
  ) {
    super(message);
  }
}

/** The task is done with nothing to show, and is counted under `outcome` in the run's summary. */
export class Skipped extends Error {
  /** `gone` names the pages that the response showed to be gone, as a reading's `owner` does. */
  constructor(
    readonly outcome: string,
    readonly gone?: string[],
  ) {
    super(outcome);
  }
}

/** What a status other than 2xx means when the source has no rule of its own for it. */
export function statusFailure({ status }: ResponseHead): Failure {
  return new Failure(status >= 500 || status === 408 ? 'server' : 'fatal', `HTTP ${status}`);
}

export function isGone(status: number): boolean {
  return status === 404 || status === 410;
}
