import { WeirError } from '../errors.js';
import { readRow } from '../ports/change-row.js';
import type { Store } from '../ports/store.js';
import { commitPath } from './finish-commit.js';
import { commitKey } from './shard-index.js';

/**
 * A commit's row is there before its file. So a file with no row means that the table has gone back in time, as when
 * it alone is restored. To commit on would overwrite that file, and write its rows again.
 */
export async function refuseStaleIndex(store: Store, source: string, next: number): Promise<void> {
  const path = commitPath(source, next);
  if ((await store.blobs.get(path)) === undefined || (await readRow(store, commitKey(source, next)))) return;
  throw new WeirError(
    `The state of ${source} is older than its output: it knows nothing of ${store.blobs.locate(path)}. ` +
      `Restore both from the same backup, or copy the output away and start over with \`weir reset ${source}\`.`,
  );
}
