// Carries out a commit's manifest. This is idempotent: any worker may do it, even long after another has.

import pMap from 'p-map';
import { sortable } from '../base/digest.js';
import { WeirError } from '../base/errors.js';
import { changeRow, readRow, swapRow } from '../store/change-row.js';
import { commitPath, folder } from '../store/layout.js';
import type { KeyUpdate } from '../store/ports/keys.js';
import type { Store } from '../store/ports/store.js';
import type { RowKey, StoredRow } from '../store/ports/table.js';
import { announceShards } from './announce-shards.js';
import { fenced, ifReset, readMarks } from './fence.js';
import { listedIn, type Replacement, reviseIndex } from './revise-index.js';
import type { Commit } from './shard-index.js';
import {
  type CommitKeys,
  manifestWantingHelp,
  revisionOf,
  type Sharing,
  writeFreeParts,
  writeWithHelp,
} from './share-keys.js';

const COMMIT_FORMAT = 1;
/** Enough for most commits. On a laptop each write is a sync, and with random keys it rewrites much of their index. */
const KEYS_PER_WRITE = 25_000;

export interface Manifest {
  /** Files under `pending/`, and where each goes. */
  moves: [from: string, to: string][];
  keys: KeyUpdate[];
  /** Files that go once the commit holds. */
  inputs: string[];
  /** For a rewrite: which shards it replaces, and digests of the keys that it erases. */
  replaced?: Replacement[];
  erased?: string[] | undefined;
  /**
   * How many digests at the end of `erased` are of keys from before a `--rekey`. Those keys lose their rows, but may be
   * written again.
   */
  formerKeys?: number | undefined;
}

/** Removes the pending files of a sealed commit, and those left by earlier sealers that lost a race or died. */
async function clearPending({ blobs }: Store, source: string, sealed: number): Promise<void> {
  const next = folder(source, 'pending') + sortable(sealed + 1, 12);
  const paths: string[] = [];
  for await (const { path } of blobs.list(folder(source, 'pending'))) if (path < next) paths.push(path);
  await blobs.remove(paths);
}

/**
 * Removes the pending files of a committer that lost the race. They hold records, and the winner may have cleared
 * `pending/` before they were written.
 */
export async function discardPending(store: Store, row: RowKey, path: string, { moves }: Manifest): Promise<void> {
  // After a lost reply the row may be this committer's own, as a finisher has changed it since.
  if ((await readRow<Commit>(store, row))?.value.manifest === path) return;
  await store.blobs.remove([...moves.map(([from]) => from), path]);
}

export async function readManifest({ blobs }: Store, path: string): Promise<Manifest | undefined> {
  const content = await blobs.get(path);
  return content && JSON.parse(content.toString());
}

export function commitFile(
  source: string,
  { number, run, at, shards, kind }: Commit,
  { replaced, erased, formerKeys }: Partial<Manifest>,
): Buffer {
  const facts = { format: COMMIT_FORMAT, source, commit: number, run, sealedAt: new Date(at).toISOString(), shards };
  return Buffer.from(
    `${JSON.stringify({ ...facts, kind, replaced: replaced && listedIn(replaced), erased, formerKeys })}\n`,
  );
}

/** A key is written by one commit after another, so an update that fails here has been made already. */
async function writeKeys(store: Store, commit: CommitKeys, sharing: Sharing | undefined): Promise<void> {
  if (sharing && (await writeWithHelp(store, commit, sharing))) return;
  const { source, manifest, updates } = commit;
  for (let from = 0; from < updates.length; from += KEYS_PER_WRITE)
    await store.keys.advance(source, revisionOf(manifest), updates.slice(from, from + KEYS_PER_WRITE));
}

/** Writes some of the keys of a commit whose finisher has asked for help, if it still wants any. */
export async function helpFinish(unfenced: Store, source: string, signal: AbortSignal): Promise<void> {
  const { store } = await fenced(unfenced, source, readMarks);
  const path = await manifestWantingHelp(store, source);
  if (path === undefined) return;
  const manifest = await readManifest(store, path);
  if (manifest === undefined) return;
  await writeFreeParts(store, { source, manifest: path, updates: manifest.keys }, signal).catch(ifReset(undefined));
}

export async function finishCommit(
  store: Store,
  source: string,
  row: StoredRow<Commit>,
  known?: Manifest,
  sharing?: Sharing,
): Promise<void> {
  const { blobs } = store;
  const commit = row.value;
  if (commit.manifest === undefined) return;

  // Pending files go only after the commit is sealed, so one that is gone means that someone else has finished.
  const checkSealed = async (path: string): Promise<void> => {
    if ((await readRow<Commit>(store, row))?.value.manifest === undefined) return;
    throw new WeirError(
      `Commit ${commit.number} of ${source} cannot be finished: ${blobs.locate(path)} is missing. Put it back, or start over with \`weir reset ${source}\`.`,
    );
  };

  const manifest = known ?? (await readManifest(store, commit.manifest));
  if (manifest === undefined) return checkSealed(commit.manifest);
  const copied = await pMap(manifest.moves, ([from, to]) => blobs.copy(from, to), { concurrency: 8 });
  const gone = manifest.moves[copied.indexOf(false)];
  if (gone) return checkSealed(gone[0]);

  await writeKeys(store, { source, manifest: commit.manifest, updates: manifest.keys }, sharing);
  // A finisher that slept through a reset must not replace the file of a later commit with the same number.
  await blobs.put(commitPath(source, commit.number), commitFile(source, commit, manifest), { ifAbsent: true });
  await announceShards(store, source, commit);

  const mark = (marks: Partial<Commit>): Promise<unknown> =>
    changeRow<Commit>(store, row, (now) => (now?.manifest === commit.manifest ? { ...commit, ...marks } : undefined));
  if (manifest.replaced) {
    await reviseIndex(store, source, commit.number, manifest.replaced);
    await mark({ switched: true });
    // Earlier commits' pending files go first, or a delayed finisher could copy a replaced shard back from them.
    await clearPending(store, source, commit.number - 1);
  }
  await blobs.remove(manifest.inputs);
  const sealed = { manifest: undefined, switched: undefined };
  await (manifest.replaced ? mark(sealed) : swapRow(store, row, row, { ...commit, ...sealed }));
  await clearPending(store, source, commit.number);
}
