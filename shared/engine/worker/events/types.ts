// The `detail` of each event. Fields may be added, but these keep their names and meanings.
import type { ShardSealed } from '../../../output/announce-shards.js';
import type { RunSummary } from '../../state/summary.js';

export interface RunFinished extends RunSummary {
  stack: string;
}

export interface RunRequested {
  stack: string;
  source: string;
  /** The same id never starts a second run. By default it is `event-` and the event's own id. */
  id?: string | undefined;
  full?: boolean | undefined;
  from?: string | undefined;
  to?: string | undefined;
}

export interface UrlsAdded {
  stack: string;
  source: string;
  urls: string[];
  /** The same id adds nothing again for 30 days. By default it is `event-` and the event's own id. */
  id?: string | undefined;
  priority?: 'high' | 'normal' | 'low' | undefined;
}

/** By `detail-type`. */
export interface EventDetails {
  'Shard Sealed': ShardSealed;
  'Run Finished': RunFinished;
  'Run Requested': RunRequested;
  'URLs Added': UrlsAdded;
}

/** An event as EventBridge delivers it. */
export type WeirEvent<Type extends keyof EventDetails = keyof EventDetails> = {
  [Each in Type]: { id: string; time: string; source: 'weir'; 'detail-type': Each; detail: EventDetails[Each] };
}[Type];
