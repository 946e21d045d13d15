import type { Log } from '../shared/base/log.js';
import type { WeirConfig } from '../shared/config/define-config.js';
import type { ProfileOptions } from '../shared/config/environment.js';
import type { LoadResult } from '../shared/deliver/load/load.js';
import type { RunProgress, RunSummary } from '../shared/engine/state/summary.js';
import type { CommitRows } from '../shared/output/read-commits.js';

/**
 * Which config and which store a client works on.
 *
 * @example
 * ```ts
 * import { type OpenOptions, openWeir } from '@weir-data/weir';
 *
 * const options: OpenOptions = { config: 'weir.config.yaml', dir: '/var/lib/weir' };
 * await openWeir(options);
 * ```
 */
export interface OpenOptions extends ProfileOptions {
  /** A config, or the path of its file or folder. By default, the `weir.config.*` of the working folder. */
  config?: WeirConfig | string | undefined;
  /** The embedded store's folder. By default, `.weir`. */
  dir?: string | undefined;
  /** Use the deployed stack, and not the embedded store. */
  aws?: boolean | undefined;
  /** Gets what the embedded worker logs, with secrets masked. By default nothing is printed. */
  log?: Log | undefined;
}

/**
 * As the flags of `weir run`.
 *
 * @example
 * ```ts
 * import { openWeir, type StartOptions } from '@weir-data/weir';
 *
 * const weir = await openWeir();
 * const options: StartOptions = { id: 'backfill-2024', from: '2024-01-01', to: '2025-01-01' };
 * await weir.start('orders', options);
 * ```
 */
export interface StartOptions {
  /** The same id again fetches nothing, unless that run ended partial: it then asks for what the run lacks. */
  id?: string | undefined;
  /** Read everything again, with no cursor or validator. */
  full?: boolean | undefined;
  /** Backfill from this time or id, and leave the cursor alone. */
  from?: string | undefined;
  /** Backfill up to this time or id. */
  to?: string | undefined;
  /** Accept a changed `key` or `ignore`. */
  rekey?: boolean | undefined;
  /** With `rekey`, accept that erased records may return under new keys. */
  allowErased?: boolean | undefined;
  /** Take this run's size, start pages, sitemaps and repeated texts as normal. */
  accept?: boolean | undefined;
  /** As `accept`, and delete more keys than `deletes.max` allows. */
  allowDeletes?: boolean | undefined;
}

/**
 * How a call waits for a run.
 *
 * @example
 * ```ts
 * import { openWeir, type WaitOptions } from '@weir-data/weir';
 *
 * const weir = await openWeir();
 * const options: WaitOptions = { wait: true, signal: AbortSignal.timeout(600_000) };
 * await weir.run('pages', options);
 * ```
 */
export interface WaitOptions {
  /** Also wait for the tasks in a delay tier. */
  wait?: boolean | undefined;
  /** The call then rejects with the signal's reason. The run stays open, with its work kept. */
  signal?: AbortSignal | undefined;
  /** Called each time the open run is polled. */
  onProgress?: ((progress: RunProgress) => void) | undefined;
}

/**
 * Where reading starts.
 *
 * @example
 * ```ts
 * import { openWeir, type ReadOptions } from '@weir-data/weir';
 *
 * const weir = await openWeir();
 * const options: ReadOptions = { fromCommit: 42 };
 * for await (const { commit } of weir.read('pages', options)) console.log(commit);
 * ```
 */
export interface ReadOptions {
  /** By default 1, the first. */
  fromCommit?: number | undefined;
  /** The `storeId` of the commits that were read before. If the source has been reset since, reading rejects. */
  storeId?: string | undefined;
}

/**
 * What a call loads.
 *
 * @example
 * ```ts
 * import { type LoadOptions, openWeir } from '@weir-data/weir';
 *
 * const weir = await openWeir();
 * const options: LoadOptions = { destinations: ['warehouse'], signal: AbortSignal.timeout(600_000) };
 * for (const { source, status } of await weir.load(options)) console.log(source, status);
 * ```
 */
export interface LoadOptions {
  /** By default, all. */
  destinations?: readonly string[] | undefined;
  /** By default, all that each destination takes. */
  sources?: readonly string[] | undefined;
  /** Replace the tables' rows, from the first commit on. */
  reload?: boolean | undefined;
  /** Stops the load between two transactions. What is left has the status `stopped`. */
  signal?: AbortSignal | undefined;
}

/**
 * How a run ended, and what was loaded with it.
 *
 * @example
 * ```ts
 * import { openWeir, type RunResult } from '@weir-data/weir';
 *
 * const { status, loads = [] }: RunResult = await (await openWeir()).run('pages');
 * const isWhole = status === 'complete' && loads.every((load) => load.status === 'loaded');
 * ```
 */
export interface RunResult extends RunSummary {
  /** One for each destination of the source. It is absent if there is none, and with `aws`. */
  loads?: LoadResult[];
}

/**
 * Runs the sources of one config, and reads their rows.
 *
 * @example
 * ```ts
 * import { openWeir, type WeirClient } from '@weir-data/weir';
 *
 * const client: WeirClient = await openWeir();
 * const { id } = await client.start('pages');
 * const summary = await client.wait('pages', id);
 * ```
 */
export interface WeirClient {
  /** The names of the config's sources. */
  readonly sources: readonly string[];
  /** Starts a run, or joins the open one, and waits for it. A partial run resolves too: look at `status`. */
  run(source: string, options?: StartOptions & WaitOptions): Promise<RunResult>;
  /** Only asks for the run. On the embedded store nothing moves until a `wait`, or a command, works it. */
  start(source: string, options?: StartOptions): Promise<{ id: string; joined: boolean }>;
  /** Waits for a run that was started earlier. On the embedded store, it also does the work. */
  wait(source: string, id: string, options?: WaitOptions): Promise<RunResult>;
  /**
   * Forgets the source's failed and waiting tasks: all, or those with one of `urls` and an error like `cause`. `unmatched`
   * has the URLs that no such task had.
   */
  dismiss(
    source: string,
    options?: { urls?: readonly string[] | undefined; cause?: string | undefined },
  ): Promise<{ dismissed: number; unmatched: string[] }>;
  /** Catches up the destinations. One that fails does not reject the call: look at each `status`. */
  load(options?: LoadOptions): Promise<LoadResult[]>;
  /** Each commit with its rows, up to the newest that there was when reading began. */
  read(source: string, options?: ReadOptions): AsyncIterable<CommitRows>;
}
