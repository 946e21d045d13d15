import type { KeysMessage } from '../../output/share-keys.js';
import type { Queue } from '../../store/ports/queue.js';

/** Asks for a lane to be worked. */
export interface LaneMessage {
  type: 'lane';
  source: string;
  lane: string;
  /** The token in the lane's row when this was sent: see `frontier/lanes.ts`. */
  token?: string | undefined;
  /** Some of the lane's tasks, which the index may not show yet. */
  tasks?: string[] | undefined;
  /** The lane was created for a run's first tasks, or for added URLs: see `worker/invocation.ts`. */
  isStart?: true | undefined;
}

/** Messages name things by digest, so that no secret in a URL can be in one. */
export type Message =
  | LaneMessage
  | KeysMessage
  /** Run the keeper for this source, or for all. `tick` is the token of a scheduled wake-up: see `runs/ticks.ts`. */
  | { type: 'keep'; source?: string | undefined; tick?: string | undefined }
  /** Load what a destination lacks: see `deliver/load/on-stack.ts`. */
  | { type: 'load'; destination: string; source?: undefined }
  /** A dead letter. Moved back to the work queue, it asks for a retry. */
  | { type: 'dead'; source: string; task: string; url: string; attempts: number; error: string };

export function parseMessage(body: string): Message | undefined {
  let message: Partial<Record<string, unknown>> | null;
  try {
    message = JSON.parse(body);
  } catch {
    // A body that is not JSON is not one of our messages. The caller decides what to do with it.
    return undefined;
  }
  const has = (field: string): boolean => typeof message?.[field] === 'string';
  const tasks = message?.tasks ?? [];
  const valid =
    (message?.type === 'lane' &&
      has('source') &&
      has('lane') &&
      Array.isArray(tasks) &&
      tasks.every((id) => typeof id === 'string')) ||
    (message?.type === 'keep' && (has('source') || message.source === undefined)) ||
    (message?.type === 'keys' && has('source')) ||
    (message?.type === 'load' && has('destination') && !has('source')) ||
    (message?.type === 'dead' && has('source') && has('task'));
  return valid ? (message as Message) : undefined;
}

export async function sendMessages(queue: Queue, messages: readonly (Message & { delayMs?: number })[]): Promise<void> {
  if (messages.length === 0) return;
  await queue.send(messages.map(({ delayMs, ...message }) => ({ body: JSON.stringify(message), delayMs })));
}
