import { digest } from '../base/digest.js';
import { readRow } from '../store/change-row.js';
import { commitKey } from '../store/layout.js';
import type { Store } from '../store/ports/store.js';
import type { Marks } from './fence.js';
import type { Commit } from './shard-index.js';

/**
 * Names the history that a source's commit numbers and `seq` belong to. It changes at `reset`, and differs between two
 * stores. It is derived from the first commit, so a source has none before that, and an earlier release's store has one.
 */
export async function storeIdOf(store: Store, source: string, { firstWalk = 0 }: Marks): Promise<string | undefined> {
  const first = (await readRow<Commit>(store, commitKey(source, 1)))?.value;
  return first && digest(JSON.stringify([source, firstWalk, first.run, first.at]));
}
