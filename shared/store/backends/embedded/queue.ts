import { createHash } from 'node:crypto';
import { type Clock, isAhead, type Random } from '../../ports/clock.js';
import type { Incoming, Queue, ReceiveOptions } from '../../ports/queue.js';
import { checkMessage } from '../limits.js';
import type { Database } from './database.js';

/** How soon a waiting receiver notices another process's message. */
export const POLL_MS = 100;
const RETENTION_MS = 14 * 24 * 3_600_000;
/** A message is only a hint, so it is not worth a sync. */
const UNSYNCED = { durable: false };

/**
 * A body is queued once at most, and comes at the earliest time asked for. Sending it again while it is out with a
 * receiver voids that receipt, so that the receiver's `remove` cannot take the new message with the old.
 */
export function sqliteQueue(db: Database, name: string, clock: Clock, random: Random): Queue {
  const enqueue = db.prepare(
    `INSERT INTO messages (queue, digest, due_at, expires_at, body) VALUES (?, ?, ?, ?, ?)
     ON CONFLICT DO UPDATE SET
       due_at = iif(receipt IS NULL, min(due_at, excluded.due_at), excluded.due_at),
       expires_at = excluded.expires_at,
       receipt = NULL`,
  );
  const purge = db.prepare('DELETE FROM messages WHERE expires_at < ?');
  const due = db.prepare<{ id: number; body: string }>(
    'SELECT id, body FROM messages WHERE queue = ? AND due_at <= ? ORDER BY due_at, id',
  );
  const nextDue = db.prepare<number | null>('SELECT min(due_at) FROM messages WHERE queue = ? AND due_at > ?').pluck();
  const hide = db.prepare('UPDATE messages SET due_at = ?, receipt = ? WHERE id = ?');
  const remove = db.prepare('DELETE FROM messages WHERE receipt = ?');
  const lastSentAt = db.prepare<number | null>(`SELECT max(expires_at) - ${RETENTION_MS} FROM messages`).pluck();
  // A message that was sent by a clock that has since been set back keeps its delay, counted from now.
  const pullBack = db.prepare(
    'UPDATE messages SET due_at = due_at - (expires_at - @expiresAt), expires_at = @expiresAt WHERE expires_at > @expiresAt',
  );
  const isAnySentAhead = (now: number): boolean => isAhead(lastSentAt.get() ?? undefined, now);
  const waiting = new Set<() => void>();

  function findDue({ max, wants }: ReceiveOptions, now: number): { id: number; body: string }[] {
    const found = [];
    for (const message of due.iterate(name, now)) {
      if (found.length >= max) break;
      if (wants?.(message.body) ?? true) found.push(message);
    }
    return found;
  }

  function take(options: ReceiveOptions): Incoming[] {
    const now = clock.now();
    if (isAnySentAhead(now)) pullBack.run({ expiresAt: now + RETENTION_MS });
    return findDue(options, now).map(({ id, body }) => {
      const receipt = random.token();
      hide.run(Math.ceil(now + options.hideForMs), receipt, id);
      return { body, receipt };
    });
  }

  /** Takes no write lock, so that an idle worker is in nobody's way. */
  function timeUntilDue(options: ReceiveOptions): number {
    const now = clock.now();
    if (isAnySentAhead(now)) return 0;
    return findDue({ ...options, max: 1 }, now).length > 0 ? 0 : (nextDue.get(name, now) ?? Infinity) - now;
  }

  return {
    async send(messages) {
      if (messages.length === 0) return;
      const checked = messages.map(checkMessage);
      await db.write(() => {
        const now = clock.now();
        purge.run(now);
        for (const { body, delayMs } of checked) {
          enqueue.run(name, createHash('sha256').update(body).digest(), now + delayMs, now + RETENTION_MS, body);
        }
      }, UNSYNCED);
      for (const wake of waiting) wake();
    },

    async receive(options) {
      const woken = new AbortController();
      const wake = (): void => woken.abort();
      waiting.add(wake);
      if (options.signal?.aborted) wake();
      options.signal?.addEventListener('abort', wake);
      try {
        const wait = await db.read(() => timeUntilDue(options));
        if (wait > 0) {
          await clock.sleep(Math.min(wait, POLL_MS), woken.signal);
          if (!db.isOpen || (await db.read(() => timeUntilDue(options))) > 0) return [];
        }
        return await db.write(() => take(options), UNSYNCED);
      } finally {
        waiting.delete(wake);
        options.signal?.removeEventListener('abort', wake);
      }
    },

    async remove(receipts) {
      if (receipts.length > 0) await db.write(() => receipts.map((receipt) => remove.run(receipt)), UNSYNCED);
    },
  };
}
