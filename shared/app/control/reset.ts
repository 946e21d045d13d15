import { batchesOf, firstOf } from '../../base/collections.js';
import { listLanes } from '../../engine/frontier/lanes.js';
import { clearDeadLetters } from '../../engine/state/dead-letters.js';
import { changeHead, EMPTY_HEAD } from '../../engine/state/head.js';
import { TRUSTED_MS } from '../../output/fence.js';
import { clearOutbox } from '../../output/outbox.js';
import { readRow } from '../../store/change-row.js';
import { allPartitions, expiryKey, FOLDERS, folder, headKey, keeperKey } from '../../store/layout.js';
import { isHeld, type Leased } from '../../store/lease.js';
import type { Store, Worker } from '../../store/ports/store.js';

const POLL_MS = 200;

/** Workers stop once they see that their run is gone, and a dead one's lease runs out. */
export async function untilNobodyWorks(store: Store & { worker?: Worker }, source: string): Promise<void> {
  for (;;) {
    const rows = [await readRow<Leased>(store, keeperKey(source)), ...(await listLanes(store, source))];
    if (!rows.some((row) => isHeld(row?.value, store))) return;
    await store.clock.sleep(POLL_MS);
  }
}

/** Makes each kind of call that a reset needs, on nothing of value, so that a denied one fails before anything is lost. */
async function checkPermissions(store: Store, source: string): Promise<void> {
  await firstOf(store.blobs.list(folder(source, 'pending')), 1);
  await store.blobs.remove([`${folder(source, 'data')}probe`]);
  await store.table.remove([expiryKey(source)]);
  await clearDeadLetters(store, source);
}

/**
 * Forgets a source's state and removes its output. If interrupted, the source refuses to run until it is reset again.
 */
export async function resetSource(store: Store & { worker?: Worker }, source: string): Promise<void> {
  const { table, blobs } = store;
  await checkPermissions(store, source);
  // One walk number is skipped, so that `firstWalk` changes even if there has been no walk since the last reset.
  await changeHead(store, source, ({ walks }) => ({
    ...EMPTY_HEAD,
    walks: walks + 1,
    firstWalk: walks + 2,
    resetting: true,
  }));
  // After this wait, each write that began before `resetting` was set has landed, or will be undone by its worker.
  await store.clock.sleep(TRUSTED_MS);
  await untilNobodyWorks(store, source);

  await clearDeadLetters(store, source);
  await clearOutbox(store, source);
  const head = headKey(source);
  for (const pk of allPartitions(source)) {
    for await (const rows of table.scan(pk))
      await table.remove(rows.filter(({ sk }) => pk !== head.pk || sk !== head.sk));
  }
  await store.keys.clear(source);
  // `pending/` is removed first, so that a worker that finishes a commit late has nothing to copy into the other folders.
  for (const name of new Set(['pending', ...FOLDERS] as const)) {
    for await (const entries of batchesOf(blobs.list(folder(source, name)), 1_000))
      await blobs.remove(entries.map(({ path }) => path));
  }
  await store.scrub?.();
  await changeHead(store, source, ({ walks, firstWalk }) => ({ ...EMPTY_HEAD, walks, firstWalk }));
}
