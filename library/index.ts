// The package's entry. Whatever is heavy is imported only when a call needs it.
import type { OpenOptions, WeirClient } from './types.js';

export type { DoubtKind } from '../shared/base/doubts/doubt.js';
export { UsageError, WeirError } from '../shared/base/errors.js';
export type { HttpRequest, HttpResponse } from '../shared/base/http.js';
export type { Log, LogFields, LogLevel } from '../shared/base/log.js';
export type { EnqueuedRequest, HookContext, Hooks, ParseContext } from '../shared/base/options/source-options.js';
/**
 * A number that a JavaScript number would change, such as a long id. Its `value` holds the digits as text.
 *
 * @example
 * ```ts
 * import { ExactNumber } from '@weir-data/weir';
 *
 * new ExactNumber('9007199254740993').value; // '9007199254740993'
 * ```
 */
export { ExactNumber, type JsonObject, type JsonValue, stringifyJson } from '../shared/base/records/json.js';
export { defineConfig, type WeirConfig } from '../shared/config/define-config.js';
export type { ProfileOptions } from '../shared/config/environment.js';
export type { SourceInput } from '../shared/config/source-config.js';
export type { LoadResult } from '../shared/deliver/load/load.js';
export type {
  DoubtReport,
  FailedTask,
  RunKind,
  RunProgress,
  RunSummary,
  StopKind,
} from '../shared/engine/state/summary.js';
export type {
  EventDetails,
  RunFinished,
  RunRequested,
  UrlsAdded,
  WeirEvent,
} from '../shared/engine/worker/events/types.js';
export type { ShardSealed } from '../shared/output/announce-shards.js';
export type { CommitRows, Row } from '../shared/output/read-commits.js';
export type { RowFacts } from '../shared/output/shard-file.js';
export type { RunCost, Usage } from '../shared/store/meter/usage.js';
export type {
  LoadOptions,
  OpenOptions,
  ReadOptions,
  RunResult,
  StartOptions,
  WaitOptions,
  WeirClient,
} from './types.js';

/**
 * Loads and checks a config. The client holds nothing open between calls, so there is nothing to close.
 *
 * @example
 * ```ts
 * import { openWeir } from '@weir-data/weir';
 *
 * const weir = await openWeir({ config: 'weir.config.yaml' });
 * const { status, rows } = await weir.run('pages');
 * ```
 */
export async function openWeir(options: OpenOptions = {}): Promise<WeirClient> {
  return (await import('./client.js')).createClient(options);
}
