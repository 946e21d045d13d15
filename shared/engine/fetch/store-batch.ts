// Stages a batch's records and archives its responses. Erased keys are left out, even if the erase came during the writes.
import { allFinished } from '../../base/all-finished.js';
import { erasedAmong } from '../../output/erased-keys.js';
import type { Marks } from '../../output/fence.js';
import { decodeEntries, type Entry, encodeEntries, listStaged, stage } from '../../output/staging.js';
import type { Store } from '../../store/ports/store.js';

async function withoutErased(store: Store, source: string, entries: Entry[]): Promise<Entry[]> {
  const erased = await erasedAmong(
    store,
    source,
    entries.map(({ key }) => key),
  );
  return entries.filter(({ key }) => !erased.has(key));
}

/**
 * Rewrites the staged objects that hold erased keys. If a sealer has just taken such an object, this writes it again,
 * which is harmless: the sealer drops its entries as repeats.
 */
async function cleanStaged(store: Store, source: string): Promise<void> {
  for await (const { path, remainder } of listStaged(store, source)) {
    const content = remainder ? undefined : await store.blobs.get(path);
    const entries = content ? decodeEntries(content) : [];
    const kept = await withoutErased(store, source, entries);
    if (kept.length < entries.length) await store.blobs.put(path, encodeEntries(kept));
  }
}

export interface BatchWrites {
  entries: Entry[];
  /** Some of the entries are an added task's. */
  urgent?: boolean | undefined;
  /** Writes the archive's file, without the responses that hold an erased key. A second call replaces the file. */
  save(): Promise<unknown>;
}

export async function storeBatch(
  store: Store,
  source: string,
  marks: () => Promise<Marks>,
  { entries, urgent, save }: BatchWrites,
): Promise<void> {
  let { erasures } = await marks();
  const kept = erasures ? await withoutErased(store, source, entries) : entries;
  await allFinished([stage(store, source, kept, urgent), save()]);
  for (let now = await marks(); now.erasures !== erasures; now = await marks()) {
    erasures = now.erasures;
    await allFinished([cleanStaged(store, source), save()]);
  }
}
