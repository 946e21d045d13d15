// An origin may tell one lie, for a while. Its `history` stays the truth, by which the output is judged.
import type { DoubtKind } from '../../../shared/base/doubts/doubt.js';
import type { Answer } from './answer.js';

export const SITE_LIES = [
  'lie: challenge',
  'lie: sign-in page',
  'lie: shell',
  'lie: not a page',
  'lie: blocked page',
  'lie: one text everywhere',
  'lie: start leads nowhere',
] as const;

export const API_LIES = ['lie: token dropped', 'lie: error as success', 'lie: short of total', 'lie: shrunk'] as const;

/** The key of the record that the rules would find in a wall. */
export const WALL_KEY = 'wall';

export interface Lie {
  name: (typeof SITE_LIES | typeof API_LIES)[number];
  /** What Weir may say of it. */
  doubts: DoubtKind[];
  /** Some lies show only beside an earlier, complete walk, and some only to a walk that meets them from its start. */
  begins: 'at any time' | 'after a walk' | 'between walks';
  /** `--accept` takes it for the truth. */
  isAcceptable?: boolean;
  /** The server's other faults do not strike meanwhile, since they could hide the copies by which it is known. */
  isInFront?: boolean;
  /** The origin does not change during a walk that may meet it, since a new record would make up for a withheld one. */
  standsStill?: boolean;
  onBegin?(): void;
  /** What is said in place of the honest answer, if anything. */
  answer(url: URL, served: number): Answer | undefined;
  beganAt?: number;
  endedAt?: number;
  /** A walk under `--accept` has met it, so the user has answered for what follows. */
  wasAccepted?: boolean;
}

export const isTold = (lie: Lie | undefined): lie is Lie => lie?.beganAt !== undefined && lie.endedAt === undefined;

/** Whether a walk that began at this time may rightly have taken the lie for the truth. */
export const isBelieved = (lie: Lie | undefined, since: number): boolean =>
  lie?.wasAccepted === true && (lie.endedAt ?? Infinity) >= since;
