// Removes the stored files that no row names any more, after `erase` or retention has removed rows. The caller must hold
// the keeper's lease, so that no record moves from `staging/` to a shard while both are read.
import { batchesOf } from '../../base/collections.js';
import { checksumsIn } from '../../base/stored-file.js';
import { changeRow, readRow } from '../../store/change-row.js';
import { FILE_URL_PREFIX, fileContentKey, fileSweepKey, folder, partition } from '../../store/layout.js';
import type { Store } from '../../store/ports/store.js';
import { finishCommit } from '../finish-commit.js';
import { readShard } from '../read-rows.js';
import { lastCommit, shardsAt } from '../shard-index.js';
import { decodeEntries } from '../staging.js';
import { type ContentRow, keyDigest, parseFilePath, type UrlRow } from './contents.js';

interface SweepRow {
  /** How many rows had been removed from the shards when the last whole sweep began. */
  removed: number;
  /** A file may have been left behind, since a fetcher was using it. */
  isDue?: boolean | undefined;
}

export interface SweepOptions {
  /** The run whose fetchers may still stage records. */
  openRun: string | undefined;
  /** For `erase`: the keys whose claims no longer count. */
  erased?: readonly string[];
  signal?: AbortSignal;
}

export async function requestSweep(store: Store, source: string): Promise<void> {
  await changeRow<SweepRow>(store, fileSweepKey(source), (old) => ({ removed: old?.removed ?? 0, isDue: true }));
}

/** A fetcher that still needs one of these downloads it again. */
export async function clearDownloads({ blobs }: Store, source: string): Promise<void> {
  for await (const entries of batchesOf(blobs.list(folder(source, 'downloads')), 1_000))
    await blobs.remove(entries.map(({ path }) => path));
}

/** The paths of the files that nothing names, by their checksums. Gives nothing if it was stopped. */
async function findUnnamed(
  store: Store,
  source: string,
  signal?: AbortSignal,
): Promise<Map<string, string[]> | undefined> {
  const unnamed = new Map<string, string[]>();
  for await (const { path } of store.blobs.list(folder(source, 'files'))) {
    const sha256 = parseFilePath(path)?.sha256;
    if (sha256) unnamed.set(sha256, [...(unnamed.get(sha256) ?? []), path]);
  }
  if (unnamed.size === 0) return unnamed;
  const spare = (text: string): void => {
    for (const sha256 of checksumsIn(text)) unnamed.delete(sha256);
  };
  for (const name of ['staging', 'rivals'] as const)
    for await (const { path } of store.blobs.list(folder(source, name)))
      for (const entry of decodeEntries((await store.blobs.get(path)) ?? Buffer.alloc(0)))
        if (entry.kind === 'record') spare(String(entry.json));
  const last = await lastCommit(store, source);
  if (last) await finishCommit(store, source, last);
  for await (const shard of shardsAt(store, source, last?.value)) {
    if (signal?.aborted) return undefined;
    if (unnamed.size === 0) break;
    (await readShard(store, source, shard)).forEach(spare);
  }
  return unnamed;
}

/** Removes those of the files that no fetcher has claimed, and gives their checksums. */
async function removeUnclaimed(
  { table, blobs, clock, random }: Store,
  source: string,
  files: [sha256: string, paths: string[]][],
  { openRun, erased = [] }: SweepOptions,
): Promise<string[]> {
  const [now, rev] = [clock.now(), random.token()];
  const erasedDigests = new Set(erased.map(keyDigest));
  const isClaimed = ({ claim }: Partial<ContentRow> = {}): boolean =>
    claim !== undefined && claim.run === openRun && !erasedDigests.has(claim.key ?? '');
  const rows = await table.read<ContentRow>(files.map(([sha256]) => fileContentKey(source, sha256)));
  const free = files.flatMap(([sha256, paths], i) => {
    const row = rows[i];
    if (isClaimed(row?.value)) return [];
    const extension = row?.value.extension ?? parseFilePath(paths[0] ?? '')?.extension ?? 'bin';
    const value: ContentRow = { extension, removingSince: now };
    return { sha256, paths, mark: { put: { ...fileContentKey(source, sha256), rev, value }, over: row?.rev ?? null } };
  });
  const wins = await table.write(free.map(({ mark }) => mark));
  const marked = free.filter((_, i) => wins[i]);
  await blobs.remove(marked.flatMap(({ paths }) => paths));
  await table.write(marked.map(({ sha256 }) => ({ delete: fileContentKey(source, sha256), over: rev })));
  return marked.map(({ sha256 }) => sha256);
}

async function forgetUrls({ table }: Store, source: string, removed: ReadonlySet<string>): Promise<void> {
  for await (const rows of table.scan<UrlRow>(partition(source, 'files'), { prefix: FILE_URL_PREFIX }))
    await table.remove(rows.filter(({ value }) => removed.has(value.sha256)));
}

/** Gives the number of files that it removed. Without `erased`, it does nothing unless rows have gone since last time. */
export async function sweepFiles(store: Store, source: string, options: SweepOptions): Promise<number> {
  const key = fileSweepKey(source);
  const before = await readRow<SweepRow>(store, key);
  const removedRows = (await lastCommit(store, source))?.value.totals.removed ?? 0;
  if (!options.erased && !before?.value.isDue && removedRows === (before?.value.removed ?? 0)) return 0;

  const unnamed = await findUnnamed(store, source, options.signal);
  if (unnamed === undefined) return 0;
  const removed = new Set<string>();
  for await (const files of batchesOf(unnamed, 100))
    for (const sha256 of await removeUnclaimed(store, source, files, options)) removed.add(sha256);
  // After retention the validators stay, so that the file of an unchanged record is not downloaded again.
  if (options.erased && removed.size > 0) await forgetUrls(store, source, removed);
  const value: SweepRow = { removed: removedRows, isDue: removed.size < unnamed.size || undefined };
  // This write is lost only to `requestSweep`, which then stands.
  await store.table.write([{ put: { ...key, rev: store.random.token(), value }, over: before?.rev ?? null }]);
  return removed.size;
}
