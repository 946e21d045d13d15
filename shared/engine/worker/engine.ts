import pLimit, { type LimitFunction } from 'p-limit';
import type { Log, LogFields } from '../../base/log.js';
import type { Config } from '../../config/config.js';
import type { Renderer } from '../../net/browser/renderer.js';
import type { Transport } from '../../net/wire/transport.js';
import { type Sealer, sealOnce } from '../../output/sealer.js';
import type { Meter } from '../../store/meter/meter.js';
import type { Store, Worker } from '../../store/ports/store.js';
import { type Host, hostTable } from '../context/hosts.js';
import { budgetBytes, LOCAL_MEMORY_MB, type MemoryBudget, memoryBudget } from '../context/memory-budget.js';
import type { WorkerAge } from '../context/ports.js';
import { loadSource, type SourceRuntime } from '../context/source-runtime.js';
import type { Tuning } from '../context/tuning.js';
import { createNetwork, type Network } from '../fetch/network.js';
import { type RecentPages, recentPages } from '../fetch/page-cache-store.js';
import { fetchableWork, readHead } from '../state/head.js';
import { type Effort, type WorkerWatch, workerWatch } from '../state/vitals/worker-watch.js';

export interface EngineParts {
  store: Store;
  worker: Worker;
  config: Config;
  log: Log;
  tuning: Tuning;
  /** The wire, if it is not to be the real one. */
  transport?: Transport | undefined;
  /** Renders pages, if that is not to be done by a browser that this process drives. */
  renderer?: Renderer | undefined;
  /** Makes commits, if that is not to be done on this thread. */
  seal?: Sealer | undefined;
  /** Where work is billed. `store` and `log` count on it. */
  meter?: Meter | undefined;
  configCheckedAt?: WorkerAge['configCheckedAt'];
  /** Where the worker counts its requests, if the counts are to outlast it. */
  efforts?: Map<string, Effort> | undefined;
}

/**
 * One worker: a back end, a config, and what it caches between messages. Only the entry points in this folder take it.
 * Everything that they call takes a smaller type, such as those in `context/ports.ts`.
 */
export interface Engine extends Store, Omit<EngineParts, 'store' | 'transport' | 'renderer'> {
  startedAt: number;
  seal: Sealer;
  network: Network;
  memory: MemoryBudget;
  recentPages: RecentPages;
  watch: WorkerWatch;
  /**
   * Tasks that may be killing their workers run through this one at a time, so that a crash counts against the right
   * one.
   */
  quarantine: LimitFunction;
  host(name: string): Host;
  runtime(source: string): Promise<SourceRuntime>;
  close(): Promise<void>;
}

export function createEngine({
  store,
  worker,
  config,
  log,
  tuning,
  transport,
  renderer,
  seal,
  meter,
  configCheckedAt,
  efforts,
}: EngineParts): Engine {
  const { table, keys, blobs, queue, deadLetters, events, clock, random } = store;
  const ports: Store = { table, keys, blobs, queue, deadLetters, events, clock, random };
  const runtimes = new Map<string, Promise<SourceRuntime>>();
  const isRunning = async (source: string): Promise<boolean> =>
    fetchableWork(await readHead(ports, source)) !== undefined;
  const host = hostTable({ ...ports, worker, tuning, isRunning });
  const mask = <T>(value: T): T | string => (typeof value === 'string' ? config.redactor.text(value) : value);
  const maskedLog: Log = (level, message, fields = {}) => {
    const masked: LogFields = { worker: worker.id };
    for (const name in fields) masked[name] = mask(fields[name]);
    log(level, mask(message), masked);
  };
  const network = createNetwork({ store: ports, config, log: maskedLog, host, worker, tuning, transport, renderer });
  const budget = budgetBytes(meter?.memoryMb ?? LOCAL_MEMORY_MB);
  const memory = memoryBudget(clock, budget);

  return {
    ...ports,
    worker,
    config,
    tuning,
    meter,
    memory,
    recentPages: recentPages(budget / 3),
    seal: (job) => memory.sealing(() => (seal ? seal(job) : sealOnce(ports, job))),
    host,
    network,
    startedAt: clock.now(),
    configCheckedAt,
    watch: workerWatch(ports, worker, efforts),
    quarantine: pLimit(1),
    log: maskedLog,
    runtime(source) {
      const options = config.sources[source];
      if (options === undefined) throw new Error(`The config has no source ${source}.`);
      const runtime = runtimes.get(source) ?? loadSource(options, config.redactor, tuning);
      runtimes.set(source, runtime);
      return runtime;
    },
    close: () => network.close(),
  };
}
