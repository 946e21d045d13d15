// The dead-letter queue exists to alert whoever is on call. The table remains the record of what failed, and why.

import type { Redactor } from '../../base/options/source-options.js';
import type { Store } from '../../store/ports/store.js';
import { parseMessage, sendMessages } from './messages.js';
import type { Task } from './task.js';

/** Letters are hidden for this long once received, which is enough to get past those of other sources. */
const HIDE_MS = 10_000;

/** Call this before marking the tasks as failed, so that a crash repeats a letter rather than loses one. */
export async function sendDeadLetters(
  { deadLetters }: Pick<Store, 'deadLetters'>,
  redactor: Redactor,
  source: string,
  tasks: { id: string; task: Task }[],
): Promise<void> {
  await sendMessages(
    deadLetters,
    tasks.map(({ id, task: { url, attempts = 0, error = '' } }) => ({
      type: 'dead',
      source,
      task: id,
      url: redactor.text(url),
      attempts,
      error,
    })),
  );
}

/** Removes the source's letters that `isUnwanted` picks, so that the queue empties once nothing needs attention. */
export async function clearDeadLetters(
  { deadLetters, clock }: Store,
  source: string,
  isUnwanted = (_error: string, _task: string): boolean => true,
): Promise<void> {
  const passed = new Set<string>();
  const isOurs = (body: string): boolean => {
    const message = parseMessage(body);
    return message?.type === 'dead' && message.source === source && isUnwanted(message.error, message.task);
  };
  for (const giveUpAt = clock.now() + 6 * HIDE_MS; clock.now() < giveUpAt; ) {
    const letters = await deadLetters.receive({ max: 10, hideForMs: HIDE_MS, wants: isOurs });
    if (letters.every(({ body }) => passed.has(body))) return;
    for (const { body } of letters) if (!isOurs(body)) passed.add(body);
    await deadLetters.remove(letters.filter(({ body }) => isOurs(body)).map(({ receipt }) => receipt));
  }
}
