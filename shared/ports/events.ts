export interface OutgoingEvent {
  type: string;
  /** Plain JSON. The back end adds which stack it is from. */
  detail: object;
}

export interface Events {
  /** Resolves once every event is accepted. After a throw, any of them may have gone out. */
  publish(events: readonly OutgoingEvent[]): Promise<void>;
}
