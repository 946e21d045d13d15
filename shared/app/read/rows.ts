// Reading a source's sealed output.
import { readMarks } from '../../output/fence.js';
import { type CommitRows, readCommits, seqBefore } from '../../output/read-commits.js';
import { listShards } from '../../output/shard-index.js';
import { withSnapshot } from '../../output/snapshot.js';
import type { Workspace } from '../workspace/workspace.js';

type ItemOf<List> = List extends AsyncIterable<infer Item> ? Item : never;

export async function* shards(
  workspace: Workspace,
  source: string,
): AsyncIterable<ItemOf<ReturnType<typeof listShards>>> {
  const store = await workspace.existingStore();
  if (store) yield* listShards(store, source);
}

/** A reader that goes on from earlier commits is refused if the store is gone, and is not told that nothing is new. */
export async function* commits(
  workspace: Workspace,
  source: string,
  { fromCommit = 1, storeId }: { fromCommit?: number | undefined; storeId?: string | undefined },
): AsyncIterable<CommitRows> {
  const isFirstRead = fromCommit === 1 && storeId === undefined;
  const store = await (isFirstRead ? workspace.existingStore() : workspace.store());
  if (store) yield* readCommits(store, source, fromCommit, storeId);
}

/** Hands `write` the rows as JSON lines, oldest first and a batch at a time, until it resolves to false. */
export async function readLines(
  workspace: Workspace,
  source: string,
  { latest, fromCommit = 1 }: { latest?: boolean | undefined; fromCommit?: number | undefined },
  write: (lines: readonly string[]) => Promise<boolean>,
): Promise<void> {
  const store = await (fromCommit === 1 ? workspace.existingStore() : workspace.store());
  if (!store) return;
  const since = await readMarks(store, source);
  const afterSeq = await seqBefore(store, source, fromCommit);
  await withSnapshot(store, source, { latest, afterSeq, since }, async (snapshot) => {
    for await (const lines of snapshot()) if (!(await write(lines))) return;
  });
}
