import type { Log } from '../shared/base/log.js';
import type { WeirConfig } from '../shared/config/define-config.js';
import type { RunProgress, RunSummary } from '../shared/engine/state/summary.js';
import type { CommitRows } from '../shared/output/read-commits.js';

export interface OpenOptions {
  /** A config, or the path of its file or folder. By default, the `weir.config.*` of the working folder. */
  config?: WeirConfig | string | undefined;
  /** The embedded store's folder. By default, `.weir`. */
  dir?: string | undefined;
  /** Use the deployed stack, and not the embedded store. */
  aws?: boolean | undefined;
  /** Gets what the embedded worker logs, with secrets masked. By default nothing is printed. */
  log?: Log | undefined;
}

/** As the flags of `weir run`. */
export interface StartOptions {
  /** The same id never starts a second run. */
  id?: string | undefined;
  full?: boolean | undefined;
  from?: string | undefined;
  to?: string | undefined;
  rekey?: boolean | undefined;
  allowErased?: boolean | undefined;
  accept?: boolean | undefined;
  allowDeletes?: boolean | undefined;
}

export interface WaitOptions {
  /** Also wait for the tasks in a delay tier. */
  wait?: boolean | undefined;
  /** The call then rejects with the signal's reason. The run stays open, with its work kept. */
  signal?: AbortSignal | undefined;
  onProgress?: ((progress: RunProgress) => void) | undefined;
}

export interface ReadOptions {
  /** By default 1, the first. */
  fromCommit?: number | undefined;
  /** The `storeId` of the commits that were read before. If the source has been reset since, reading rejects. */
  storeId?: string | undefined;
}

export interface WeirClient {
  /** The names of the config's sources. */
  readonly sources: readonly string[];
  /** Starts a run, or joins the open one, and waits for it. A partial run resolves too: look at `status`. */
  run(source: string, options?: StartOptions & WaitOptions): Promise<RunSummary>;
  /** Only asks for the run. On the embedded store nothing moves until a `wait`, or a command, works it. */
  start(source: string, options?: StartOptions): Promise<{ id: string; joined: boolean }>;
  wait(source: string, id: string, options?: WaitOptions): Promise<RunSummary>;
  /** Each commit with its rows, up to the newest that there was when reading began. */
  read(source: string, options?: ReadOptions): AsyncIterable<CommitRows>;
}
