import { LEASE_MS } from '../../store/lease.js';
import { MAX_SKEW_MS } from '../../store/ports/clock.js';

/** The engine's settings that differ between back ends. They affect speed and cost, never which records are written. */
export interface Tuning {
  /** Whether a due tier or an added URL opens a run by itself. */
  unattended: boolean;
  /** Whether keepers wake on messages. Otherwise each worker calls them in a loop. */
  ticks: boolean;
  /**
   * Whether two versions of a config may share a walk. If so, a difference in how they read pages does not restart it.
   */
  canaries: boolean;
  /** How far the index may lag behind the table, as a rule. */
  indexLagMs: number;
  leaseMs: number;
  /** How long a long step works before it saves a checkpoint, and looks for a cancellation or a spent budget. */
  turnMs: number;
  /** How many tasks are seeded between two chances to pause. Five times as many rows are rekeyed. */
  stepBatch: number;
  /** How much JSON, of parents or of evidence, a step holds in memory before it writes that to files. */
  groupingChars: number;
  /** If set, a large commit's keys are shared among workers, in parts of this many. */
  keysPerPart?: number | undefined;
  /** How far workers' clocks may differ. A host's times that were noted further ahead than this are pulled back. */
  skewMs: number;
  /** How often a busy worker looks for a pause or a cancellation. */
  watchMs: number;
  /** How long a batch should take at its host's rate. */
  batchMs: number;
  /** How far a batch follows a chain, as a share of the pages that the chain has had. A kill has those read again. */
  followShare: number;
  /** The longest that a worker sleeps. A longer wait is cheaper as a delayed message. */
  maxWaitMs: number;
  /** How much of a host's time a worker reserves at once. */
  reserveMs: number;
  /**
   * How long to wait for a lane's message before sending it again. The wait doubles from the first value to the second.
   */
  forgottenMs: readonly [number, number];
}

const LONG_STEPS = { turnMs: 60_000, stepBatch: 1_000, groupingChars: 8_000_000 };

export const LOCAL_TUNING: Tuning = {
  ...LONG_STEPS,
  unattended: false,
  ticks: false,
  canaries: false,
  indexLagMs: 0,
  leaseMs: LEASE_MS,
  skewMs: 5_000,
  watchMs: 200,
  batchMs: 5_000,
  followShare: 0.1,
  maxWaitMs: 3_000,
  reserveMs: 500,
  forgottenMs: [2_000, 2_000],
};

export const AWS_TUNING: Tuning = {
  ...LONG_STEPS,
  unattended: true,
  ticks: true,
  canaries: true,
  indexLagMs: 1_000,
  leaseMs: LEASE_MS,
  keysPerPart: 200,
  skewMs: MAX_SKEW_MS,
  watchMs: 5_000,
  batchMs: 50_000,
  followShare: 0.1,
  maxWaitMs: 3_000,
  reserveMs: 4_000,
  forgottenMs: [30_000, 900_000],
};
