// The `detail` of each event. Fields may be added, but these keep their names and meanings.
import type { ShardSealed } from '../../../output/announce-shards.js';
import type { RunSummary } from '../../state/summary.js';

/**
 * The `detail` of a `Run Finished` event.
 *
 * @example
 * ```ts
 * import type { RunFinished } from '@weir-data/weir';
 *
 * const needsAttention = (detail: RunFinished) => detail.status !== 'complete';
 * ```
 */
export interface RunFinished extends RunSummary {
  /** `weir-<name>-<stage>`. */
  stack: string;
}

/**
 * The `detail` of a `Run Requested` event, which you send to start a run.
 *
 * @example
 * ```ts
 * import type { RunRequested } from '@weir-data/weir';
 *
 * const detail: RunRequested = { stack: 'weir-shop-prod', source: 'pages', full: true };
 * ```
 */
export interface RunRequested {
  /** `weir-<name>-<stage>`. */
  stack: string;
  /** The source's name. */
  source: string;
  /** The same id never starts a second run. By default it is `event-` and the event's own id. */
  id?: string | undefined;
  /** Read everything again, with no cursor or validator. */
  full?: boolean | undefined;
  /** Backfill from this time or id. */
  from?: string | undefined;
  /** Backfill up to this time or id. */
  to?: string | undefined;
}

/**
 * The `detail` of a `URLs Added` event, which you send to add URLs to a site.
 *
 * @example
 * ```ts
 * import type { UrlsAdded } from '@weir-data/weir';
 *
 * const detail: UrlsAdded = { stack: 'weir-shop-prod', source: 'pages', urls: ['https://example.com/new'] };
 * ```
 */
export interface UrlsAdded {
  /** `weir-<name>-<stage>`. */
  stack: string;
  /** The source's name. */
  source: string;
  /** Absolute `http` or `https` URLs. */
  urls: string[];
  /** The same id adds nothing again for 30 days. By default it is `event-` and the event's own id. */
  id?: string | undefined;
  /** By default, the source's. */
  priority?: 'high' | 'normal' | 'low' | undefined;
}

/**
 * By `detail-type`.
 *
 * @example
 * ```ts
 * import type { EventDetails } from '@weir-data/weir';
 *
 * const rowsIn = (detail: EventDetails['Shard Sealed']) => detail.rows;
 * ```
 */
export interface EventDetails {
  /** Sent by Weir for each new shard. */
  'Shard Sealed': ShardSealed;
  /** Sent by Weir when a run closes. */
  'Run Finished': RunFinished;
  /** Sent to Weir to start a run. */
  'Run Requested': RunRequested;
  /** Sent to Weir to add URLs to a site. */
  'URLs Added': UrlsAdded;
}

/**
 * An event as EventBridge delivers it.
 *
 * @example
 * ```ts
 * import type { WeirEvent } from '@weir-data/weir';
 *
 * export const handler = async (event: WeirEvent<'Shard Sealed'>) => console.log(event.detail.location);
 * ```
 */
export type WeirEvent<Type extends keyof EventDetails = keyof EventDetails> = {
  [Each in Type]: { id: string; time: string; source: 'weir'; 'detail-type': Each; detail: EventDetails[Each] };
}[Type];
