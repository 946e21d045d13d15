import type { CheckedMessage } from '../../../shared/store/backends/limits.js';
import type { Incoming, ReceiveOptions } from '../../../shared/store/ports/queue.js';

export interface QueueHooks {
  now(): number;
  /** The delay of each copy that arrives: a message may be lost, late or repeated. */
  arrivals?(delayMs: number): number[];
  /** Which of so many due messages comes next. */
  choose?(count: number): number;
  /** A message will be due after this long. */
  onDue?(ms: number): void;
}

export type MemoryQueue = ReturnType<typeof memoryQueue>;

export function memoryQueue({ now, arrivals, choose, onDue }: QueueHooks) {
  let messages: { body: string; dueAt: number; receipt?: string }[] = [];
  let receipts = 0;
  return {
    send({ body, delayMs }: CheckedMessage) {
      for (const ms of arrivals?.(delayMs) ?? [delayMs]) {
        messages.push({ body, dueAt: now() + ms });
        onDue?.(ms);
      }
    },
    receive({ max, hideForMs, wants }: ReceiveOptions): Incoming[] {
      const due = messages.filter(({ body, dueAt }) => dueAt <= now() && (wants?.(body) ?? true));
      return Array.from({ length: Math.min(max, due.length) }, () => {
        const [message] = due.splice(choose?.(due.length) ?? 0, 1);
        message.dueAt = now() + hideForMs;
        message.receipt = String(++receipts);
        return { body: message.body, receipt: message.receipt };
      });
    },
    /** The bodies of the messages that no receiver has, whether or not they are due. */
    waiting: (): string[] => messages.filter(({ receipt }) => receipt === undefined).map(({ body }) => body),
    remove(receipt: string) {
      messages = messages.filter((message) => message.receipt !== receipt);
    },
  };
}
