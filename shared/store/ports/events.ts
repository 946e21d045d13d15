/** The `source` of every event, in either direction. */
export const EVENT_SOURCE = 'weir';

/** Values of `detail-type`. */
export const SENT = { shardSealed: 'Shard Sealed', runFinished: 'Run Finished' } as const;
export const RECEIVED = { runRequested: 'Run Requested', urlsAdded: 'URLs Added' } as const;

export interface OutgoingEvent {
  type: string;
  /** Plain JSON. The back end adds which stack it is from. */
  detail: object;
}

export interface Events {
  /** Resolves once every event is accepted. After a throw, any of them may have gone out. */
  publish(events: readonly OutgoingEvent[]): Promise<void>;
}
