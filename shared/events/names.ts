/** The `source` of every event, in either direction. */
export const EVENT_SOURCE = 'weir';

/** Values of `detail-type`. */
export const SENT = { shardSealed: 'Shard Sealed', runFinished: 'Run Finished' } as const;
export const RECEIVED = { runRequested: 'Run Requested', urlsAdded: 'URLs Added' } as const;
