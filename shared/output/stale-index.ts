// Detects a table that was lost, or restored without the files. A commit's index row is written before its files, so
// files with no index row prove it. Another commit would then write their rows again. So it would with keys that
// were lost apart from the table.
import { WeirError } from '../base/errors.js';
import { readRow } from '../store/change-row.js';
import { commitKey, commitPath, folder } from '../store/layout.js';
import type { Store } from '../store/ports/store.js';
import { shardNumber } from '../store/shard-name.js';
import { lastCommit } from './shard-index.js';

/** The first shard under `data/` that comes after the `known` ones. */
export async function shardAfter({ blobs }: Store, source: string, known: number): Promise<string | undefined> {
  for await (const { path } of blobs.list(folder(source, 'data'))) if ((shardNumber(path) ?? 0) > known) return path;
  return undefined;
}

async function fileOfCommit(store: Store, source: string, number: number): Promise<string | undefined> {
  const path = commitPath(source, number);
  if ((await store.blobs.get(path)) !== undefined) return path;
  return number === 1 ? shardAfter(store, source, 0) : undefined;
}

/**
 * The reason why commit `next` must not be made, if there is one. `next` defaults to the number after the last commit.
 * If it is given, the commit before it must be finished.
 */
export async function staleIndexFault(store: Store, source: string, next?: number): Promise<string | undefined> {
  const last = next === undefined ? (await lastCommit(store, source))?.value : undefined;
  const number = next ?? (last?.number ?? 0) + 1;
  const path = await fileOfCommit(store, source, number);
  const fault =
    path === undefined
      ? await store.keys.mismatch?.(source, { isSettled: last?.manifest === undefined })
      : `The state of ${source} is lost, or is older than its output: it knows nothing of ${store.blobs.locate(path)}. ` +
        `Rebuild it from the output with \`weir recover ${source}\`.`;
  // Another sealer may have made that commit meanwhile.
  return fault === undefined || (await readRow(store, commitKey(source, number))) ? undefined : fault;
}

export async function refuseStaleIndex(store: Store, source: string, next?: number): Promise<void> {
  const fault = await staleIndexFault(store, source, next);
  if (fault !== undefined) throw new WeirError(fault);
}
