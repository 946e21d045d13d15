// The dead-letter queue tells whoever is on call. What failed, and why, is the table's to say.
import type { Store } from '../../store/ports/store.js';
import type { Engine } from '../worker/engine.js';
import { parseMessage, sendMessages } from './messages.js';
import type { Task } from './task.js';

/** Long enough to pass over other sources' letters once. */
const HIDE_MS = 10_000;

/** Sent before the task is marked, so that a crash repeats a letter rather than loses one. */
export async function sendDeadLetters(
  { deadLetters, config }: Engine,
  source: string,
  tasks: { id: string; task: Task }[],
): Promise<void> {
  await sendMessages(
    deadLetters,
    tasks.map(({ id, task: { url, attempts = 0, error = '' } }) => ({
      type: 'dead',
      source,
      task: id,
      url: config.redactor.text(url),
      attempts,
      error,
    })),
  );
}

/** Removes a source's letters, or those with such an error, so that the queue is empty once nothing is left to look at. */
export async function clearDeadLetters(
  { deadLetters, clock }: Store,
  source: string,
  isUnwanted = (_error: string): boolean => true,
): Promise<void> {
  const passed = new Set<string>();
  const isOurs = (body: string): boolean => {
    const message = parseMessage(body);
    return message?.type === 'dead' && message.source === source && isUnwanted(message.error);
  };
  for (const giveUpAt = clock.now() + 6 * HIDE_MS; clock.now() < giveUpAt; ) {
    const letters = await deadLetters.receive({ max: 10, hideForMs: HIDE_MS, wants: isOurs });
    if (letters.every(({ body }) => passed.has(body))) return;
    for (const { body } of letters) if (!isOurs(body)) passed.add(body);
    await deadLetters.remove(letters.filter(({ body }) => isOurs(body)).map(({ receipt }) => receipt));
  }
}
