// What the engine's functions are handed. Each takes the smallest of these that covers its needs, or just `Store` or
// `RowStore`. A worker's `Engine` satisfies them all, and only `worker/` knows that type.

import type { Log } from '../../base/log.js';
import type { Config } from '../../config/config.js';
import type { Sealer } from '../../output/sealer.js';
import type { RowStore } from '../../store/change-row.js';
import type { Clock } from '../../store/ports/clock.js';
import type { Queue } from '../../store/ports/queue.js';
import type { Store, Worker } from '../../store/ports/store.js';
import type { BillingPorts } from '../state/spending.js';
import type { Host } from './hosts.js';
import type { SourceRuntime } from './source-runtime.js';
import type { Tuning } from './tuning.js';

/** For writing tasks and lanes, and sending the messages that get them worked. */
export interface FrontierPorts extends RowStore {
  queue: Queue;
  worker: Worker;
  tuning: Tuning;
}

/** For a step of a run that also reads blobs, logs, or needs the config. */
export interface RunPorts extends Store, FrontierPorts {
  config: Config;
  log: Log;
}

/** For a step of a run that turns staged records into shards. */
export interface SealingPorts extends RunPorts {
  seal: Sealer;
}

/** For telling whether this worker, and so its config, is newer than a run. */
export interface WorkerAge {
  clock: Clock;
  startedAt: number;
  /** For a worker that follows its config's files: when it last found that they still hold its config. */
  configCheckedAt?: (() => number) | undefined;
}

/** What a worker keeps in memory from one message to the next. */
export interface WorkerCaches {
  host(name: string): Host;
  runtime(source: string): Promise<SourceRuntime>;
}

/** For the keeper's loop, which may take any step of a run. */
export interface KeeperPorts extends SealingPorts, BillingPorts, WorkerAge, WorkerCaches {}
