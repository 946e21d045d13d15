// Reading a source's sealed output.
import { type CommitRows, readCommits } from '../../output/read-commits.js';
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
  options: { latest?: boolean | undefined },
  write: (lines: readonly string[]) => Promise<boolean>,
): Promise<void> {
  const store = await workspace.existingStore();
  if (!store) return;
  await withSnapshot(store, source, options, async (snapshot) => {
    for await (const lines of snapshot()) if (!(await write(lines))) return;
  });
}
