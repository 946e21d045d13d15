// Carries messages in order between two Lambda functions, neither of which can accept a connection.
//
// Each side writes numbered objects, and polls for the other side's next number. All the messages that are ready go in
// one object, and an object is removed as soon as it has been read.
import { setTimeout as sleep } from 'node:timers/promises';

/** The bucket that holds the messages, and nothing else. */
export interface MailBucket {
  put(key: string, text: string): Promise<void>;
  get(key: string): Promise<string | undefined>;
  remove(key: string): Promise<void>;
}

export type Side = 'fetcher' | 'renderer';

export interface Mailbox<Message> {
  send(message: Message): void;
  /** Gives each of the other side's messages to `take` until `signal` aborts. Rejects if a read or a write fails. */
  receive(take: (message: unknown) => void, signal: AbortSignal): Promise<void>;
  /** Stops sending, and removes the objects that either side has not read. */
  clear(): Promise<void>;
}

/** A poll waits for a quarter of the silence so far, so a long wait for a host's rate takes few calls. */
const POLL_MS = { least: 10, most: 500 };
/** An object is closed at this size, though one message may be larger. */
const OBJECT_CHARS = 4 * 2 ** 20;

/** `token` cannot be guessed, and neither side may list the bucket. So no invocation can find another's messages. */
export function openMailbox<Message>(bucket: MailBucket, token: string, side: Side): Mailbox<Message> {
  const outKey = (number: number): string => `mail/${token}/${side}/${number}`;
  const inKey = (number: number): string => `mail/${token}/${side === 'fetcher' ? 'renderer' : 'fetcher'}/${number}`;
  const unsent: string[] = [];
  let [written, read] = [0, 0];
  let activeAt = performance.now();
  let writing: Promise<void> | undefined;
  let writeFailure: { error: unknown } | undefined;
  let isCleared = false;

  async function writeAll(): Promise<void> {
    // A page asks for its scripts within a few milliseconds of each other.
    await sleep(2);
    try {
      while (unsent.length > 0 && !isCleared) {
        let [count, chars] = [0, 0];
        while (count < unsent.length && chars < OBJECT_CHARS) chars += unsent[count++]?.length ?? 0;
        await bucket.put(outKey(written), `[${unsent.splice(0, count).join(',')}]`);
        written++;
        activeAt = performance.now();
      }
      writing = undefined;
    } catch (error) {
      writeFailure = { error };
    }
  }

  async function removeIfThere(key: string): Promise<boolean> {
    if ((await bucket.get(key)) === undefined) return false;
    await bucket.remove(key);
    return true;
  }

  return {
    send(message) {
      if (isCleared) return;
      unsent.push(JSON.stringify(message));
      writing ??= writeAll();
    },
    async receive(take, signal) {
      while (!signal.aborted) {
        if (writeFailure) throw writeFailure.error;
        const text = await bucket.get(inKey(read));
        if (text === undefined) {
          const waitMs = Math.min(POLL_MS.most, Math.max(POLL_MS.least, (performance.now() - activeAt) / 4));
          // The sleep rejects only when the signal aborts, which ends the loop.
          await Promise.allSettled([sleep(waitMs, undefined, { signal })]);
          continue;
        }
        activeAt = performance.now();
        for (const message of JSON.parse(text) as unknown[]) take(message);
        await bucket.remove(inKey(read));
        read++;
      }
    },
    async clear() {
      isCleared = true;
      await writing;
      // Objects are read in order, so the unread ones are the last that were written.
      while (written > 0 && (await removeIfThere(outKey(written - 1)))) written--;
      while (await removeIfThere(inKey(read))) read++;
    },
  };
}
