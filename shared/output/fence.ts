// Keeps work that began before a `reset` out of the state that follows it, however long its worker was frozen.
//
// No write can be made conditional on the head row: the table has no transactions, and files have no conditions. So
// a reading of the head is trusted for `TRUSTED_MS`, and `reset` and `erase` wait that long between marking the head
// and removing anything. A write that ends while the reading is trusted has therefore landed before they look. After
// a later write the head is read again, and the write is undone if the source was reset. Until it is undone, the
// sealer and `replay` know it by its walk number, and ignore it.

import { createHash } from 'node:crypto';
import { WeirError } from '../base/errors.js';
import { readRow } from '../store/change-row.js';
import { allPartitions, headKey, keeperKey } from '../store/layout.js';
import { BlobMissing } from '../store/ports/blobs.js';
import type { Store } from '../store/ports/store.js';
import type { Write } from '../store/ports/table.js';
import type { Entry } from './staging.js';
import { responseOf } from './versions.js';

export const TRUSTED_MS = 1_000;

/** The fields of a source's head row that show whether `reset`, `--rekey` or `erase` has outdated a piece of work. */
export interface Marks {
  /** Walks below this number were before the last `reset`. It rises with each reset. */
  firstWalk?: number | undefined;
  resetting?: boolean | undefined;
  /** `resetting` was set by `weir recover`, and not by `weir reset`. */
  recovering?: boolean | undefined;
  /** The first walk under the present `key` and `ignore`, and the last replay under the earlier ones. */
  rekeyed?: { walk: number; replay: number } | undefined;
  /** Counts the `erase` commands. */
  erasures?: number | undefined;
}

export class SourceReset extends WeirError {}

export async function readMarks(store: Pick<Store, 'table'>, source: string): Promise<Marks> {
  return (await readRow<Marks>(store, headKey(source)))?.value ?? {};
}

export function unfinishedReset(source: string, { recovering }: Marks): string {
  const [what, command] = recovering ? ['recovery', 'recover'] : ['reset', 'reset'];
  return `A ${what} of ${source} is unfinished. Wait for it, or run \`weir ${command} ${source}\` again.`;
}

/** Throws unless the source's state is whole, and is still the one that `before` was read from. */
export function refuseIfReset(source: string, before: Marks, now: Marks): void {
  if (now.firstWalk !== before.firstWalk)
    throw new SourceReset(`${source} was reset meanwhile, so the result is incomplete. Start again.`);
  if (before.resetting || now.resetting) throw new SourceReset(unfinishedReset(source, now.resetting ? now : before));
}

/** Whether an entry was made before the last `reset`, or under a `key` or `ignore` that `--rekey` has replaced. */
export function isOutdated(entry: Entry, { firstWalk = 0, rekeyed }: Marks): boolean {
  if (entry.kind === 'seen') return entry.walk < firstWalk;
  const walk = Number.parseInt(entry.version, 10);
  if (walk < firstWalk) return true;
  // A replay's entries carry the walks of their responses, which may be older than the change of key.
  return rekeyed !== undefined && walk < rekeyed.walk && responseOf(entry.version).replay <= rekeyed.replay;
}

export interface Fence<S extends Store, H extends Marks> {
  /** The store, whose writes to this source throw `SourceReset` once it has been reset. */
  store: S;
  /** The head as it was when the fence was put up. */
  head: H;
  /** The head's marks, at most `TRUSTED_MS` old. */
  marks(): Promise<Marks>;
}

/** Reads the head with `readHead`, and ties all later writes to the state that it belongs to. */
export async function fenced<S extends Store, H extends Marks>(
  store: S,
  source: string,
  readHead: (store: S, source: string) => Promise<H>,
): Promise<Fence<S, H>> {
  const { table, keys, blobs, deadLetters, clock } = store;
  const askedAt = clock.now();
  const head = await readHead(store, source);
  let latest: { at: number; marks: Marks } = { at: askedAt, marks: head };

  async function marks(): Promise<Marks> {
    const at = clock.now();
    if (Math.abs(at - latest.at) >= TRUSTED_MS) latest = { at, marks: await readMarks(store, source) };
    return latest.marks;
  }

  async function guarded<T>(write: () => Promise<T>, undo?: () => Promise<unknown>): Promise<T> {
    refuseIfReset(source, head, await marks());
    // Also after a write that throws, since it may have taken effect.
    return write().finally(async () => {
      const now = await marks();
      if (now.firstWalk !== head.firstWalk) await undo?.();
      refuseIfReset(source, head, now);
    });
  }

  /**
   * Removes the rows that the writes created. A write over an existing revision needs no undoing, since the reset
   * removed that revision.
   */
  const removeCreated = (writes: readonly Write[]): Promise<unknown> =>
    table.write(
      writes.flatMap((write) =>
        'put' in write && write.over === null && allPartitions(source).includes(write.put.pk)
          ? { delete: { pk: write.put.pk, sk: write.put.sk }, over: write.put.rev }
          : [],
      ),
    );

  async function removeOwn(path: string, content: Buffer): Promise<void> {
    if ((await blobs.get(path))?.equals(content)) await blobs.remove([path]);
  }

  /** Like a guarded `put`, but it knows its own object by a checksum, since it does not keep the content. */
  function putStream(path: string, chunks: AsyncIterable<Buffer>): Promise<void> {
    const written = createHash('sha256');
    async function* hashed(): AsyncIterable<Buffer> {
      for await (const chunk of chunks) {
        written.update(chunk);
        yield chunk;
      }
    }
    async function undo(): Promise<void> {
      const stored = createHash('sha256');
      try {
        for await (const chunk of blobs.getStream(path)) stored.update(chunk);
      } catch (error) {
        if (error instanceof BlobMissing) return;
        throw error;
      }
      if (stored.digest().equals(written.digest())) await blobs.remove([path]);
    }
    return guarded(() => blobs.putStream(path, hashed()), undo);
  }

  /**
   * Writes to the keeper's lease pass the fence: the row holds none of the source's data, and `reset` waits for the
   * lease's release.
   */
  const keeper = keeperKey(source);
  const isLease = (write: Write): boolean => 'put' in write && write.put.pk === keeper.pk && write.put.sk === keeper.sk;

  const ports: Pick<Store, 'table' | 'keys' | 'blobs' | 'deadLetters'> = {
    table: {
      ...table,
      write: (writes) =>
        writes.every(isLease)
          ? table.write(writes)
          : guarded(
              () => table.write(writes),
              () => removeCreated(writes),
            ),
      remove: (keys) => guarded(() => table.remove(keys)),
    },
    keys: {
      ...keys,
      advance: (of, rev, updates) =>
        guarded(
          () => keys.advance(of, rev, updates),
          () =>
            keys.retract(
              of,
              rev,
              updates.flatMap(([key, over]) => (over === null ? key : [])),
            ),
        ),
    },
    blobs: {
      ...blobs,
      put: (path, content, options) =>
        guarded(
          () => blobs.put(path, content, options),
          () => removeOwn(path, content),
        ),
      putStream,
      // Every copy is from `pending/`, which a reset empties first.
      copy: (from, to) => guarded(() => blobs.copy(from, to)),
      remove: (paths) => guarded(() => blobs.remove(paths)),
    },
    deadLetters: { ...deadLetters, send: (letters) => guarded(() => deadLetters.send(letters)) },
  };
  return { store: { ...store, ...ports }, head, marks };
}

/**
 * An error handler that turns `SourceReset` into `result`. To a worker, a reset only means that its work is no longer
 * wanted.
 */
export function ifReset<T>(result: T): (error: unknown) => T {
  return (error) => {
    if (error instanceof SourceReset) return result;
    throw error;
  };
}
