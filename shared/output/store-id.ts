import { digest } from '../base/digest.js';
import { readRow } from '../store/change-row.js';
import { commitKey } from '../store/layout.js';
import type { Store } from '../store/ports/store.js';
import type { Marks } from './fence.js';
import type { Commit } from './shard-index.js';

/**
 * Identifies the history to which a source's commit numbers and `seq` belong. It changes at `reset`, and differs
 * between stores. It is derived from the first commit, so it also exists in an earlier release's store, but not before
 * that commit.
 */
export async function storeIdOf(store: Store, source: string, { firstWalk = 0 }: Marks): Promise<string | undefined> {
  const first = (await readRow<Commit>(store, commitKey(source, 1)))?.value;
  return first && digest(JSON.stringify([source, firstWalk, first.run, first.at]));
}
