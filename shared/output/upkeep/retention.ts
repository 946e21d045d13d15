// Drops what has outlived `retention`. Keys keep their state, so a record that has not changed is not written again.

import type { Retention } from '../../base/options/source-options.js';
import type { Store } from '../../store/ports/store.js';
import { listArchive } from '../archive/objects.js';
import { seqRangesOf } from '../seq-ranges.js';
import { shardsAt } from '../shard-index.js';
import { type Draft, rewrite } from './rewrite.js';

const FILES_A_COMMIT = 5_000;

const isFull = ({ manifest }: Draft): boolean => manifest.inputs.length >= FILES_A_COMMIT;

/** Shards are dropped oldest first, so that a key's newer row never goes while an older one stays. */
async function expireShards(store: Store, source: string, draft: Draft, sealedBy: number): Promise<void> {
  for await (const { shards, lastSeq } of seqRangesOf(shardsAt(store, source, draft.base))) {
    if (isFull(draft) || shards.some(({ sealedAt }) => Date.parse(sealedAt) > sealedBy)) return;
    await draft.replaceShards(shards, []);
    draft.totals.expired = { seq: lastSeq, commit: shards[0].commit };
  }
}

async function expireArchive(store: Store, source: string, draft: Draft, writtenBy: number): Promise<void> {
  for await (const { path, at } of listArchive(store, source)) {
    if (isFull(draft) || at > writtenBy) return;
    await draft.replaceFile(path);
  }
}

/** Gives the number of files that it dropped. */
export async function applyRetention(
  store: Store,
  source: string,
  { shards, archive }: Retention,
  signal?: AbortSignal,
): Promise<number> {
  const now = store.clock.now();
  for (let dropped = 0; ; ) {
    const { planned } = await rewrite(store, source, 'retention', async (draft) => {
      if (shards !== undefined) await expireShards(store, source, draft, now - shards);
      if (archive !== undefined) await expireArchive(store, source, draft, now - archive);
      return draft.manifest.inputs.length;
    });
    dropped += planned;
    if (planned < FILES_A_COMMIT || signal?.aborted) return dropped;
  }
}
