export interface Outgoing {
  /** Any text of 1 byte to 256 kB, valid JSON in practice. */
  body: string;
  /** The message arrives no sooner than this, or than `MAX_DELAY_MS` if that is less. SQS rounds up to seconds. */
  delayMs?: number | undefined;
}

export const MAX_DELAY_MS = 900_000;

export interface Incoming {
  body: string;
  receipt: string;
}

export interface ReceiveOptions {
  max: number;
  /** A message that is not removed within this time comes again. */
  hideForMs: number;
  /** Lets a worker leave some messages to other workers. It is only a hint, since SQS cannot filter messages. */
  wants?: (body: string) => boolean;
  /** May end the wait for a message early. */
  signal?: AbortSignal;
}

/** Messages may be repeated, late, reordered or lost, and the engine treats each as no more than a hint. */
export interface Queue {
  /** Sends any number of messages, or throws. */
  send(messages: readonly Outgoing[]): Promise<void>;
  /** Gives up to `max` due messages, waiting a second at most. */
  receive(options: ReceiveOptions): Promise<Incoming[]>;
  remove(receipts: readonly string[]): Promise<void>;
}
