// A rewrite is a commit that replaces files and brings no new row. It takes the sealer's steps, and the sealer's
// commit point, so a kill leaves either litter under `pending/` or a manifest that the next committer carries out.
import { swapRow } from '../../store/change-row.js';
import { commitKey, pendingFolder } from '../../store/layout.js';
import type { Store } from '../../store/ports/store.js';
import { fenced, readMarks } from '../fence.js';
import { discardPending, finishCommit, type Manifest } from '../finish-commit.js';
import { digestOfListed, listedIn, type Replacement } from '../revise-index.js';
import { checksumOf, packShard } from '../shard-file.js';
import { type Commit, lastCommit, NO_TOTALS, type RewriteKind, type ShardEntry, type Totals } from '../shard-index.js';
import { refuseStaleIndex } from '../stale-index.js';

/**
 * A rewrite that is being planned. Each new file is written to `pending/` at once, so only file names stay in memory.
 */
export interface Draft {
  /** The commit that it follows, which is finished. */
  base: Commit | undefined;
  totals: Totals;
  manifest: Manifest & { replaced: Replacement[] };
  /** Replaces shards of one folder by one shard with these lines. With no lines, it only removes them. */
  replaceShards(old: readonly ShardEntry[], lines: readonly string[]): Promise<void>;
  /** Removes a file that is not a shard. If `content` is given, it is stored under a new name in the same folder. */
  replaceFile(path: string, content?: Buffer): Promise<void>;
}

/** A name is never used twice, so that a late finisher cannot remove what a later commit wrote. */
const rewrittenPath = (path: string, commit: number): string =>
  path.replace(/(?:-c\d+)?(\.(?:jsonl|warc|tsv)(?:\.gz)?)$/, `-c${commit}$1`);

function newDraft(store: Store, base: Commit | undefined, number: number, pending: string): Draft {
  const manifest: Draft['manifest'] = { moves: [], keys: [], inputs: [], replaced: [] };
  const totals = { ...(base?.totals ?? NO_TOTALS) };

  function write(to: string, content: Buffer): Promise<void> {
    const from = `${pending}${manifest.moves.length}`;
    manifest.moves.push([from, to]);
    return store.blobs.put(from, content);
  }

  async function replaceShards(old: readonly ShardEntry[], lines: readonly string[]): Promise<void> {
    const replacement: Replacement = { old: old.map(({ commit, path }) => ({ commit, path })), by: null };
    manifest.replaced.push(replacement);
    for (const { path } of old) manifest.inputs.push(path);
    const removed = old.reduce((sum, { rows }) => sum + rows, 0) - lines.length;
    if (removed > 0) totals.removed = (totals.removed ?? 0) + removed;
    const [first] = old;
    if (first === undefined || lines.length === 0) return;

    const path = rewrittenPath(first.path, number);
    const ended = lines.map((line) => `${line}\n`);
    const content = await packShard(path, ended);
    await write(path, content);
    const { lastSeq, sealedAt } = old.reduce((a, b) => (b.lastSeq > a.lastSeq ? b : a));
    const checksum = checksumOf(content);
    replacement.by = {
      path,
      rows: lines.length,
      bytes: content.length,
      checksum,
      firstSeq: first.firstSeq,
      lastSeq,
      sealedAt,
    };
  }

  async function replaceFile(path: string, content?: Buffer): Promise<void> {
    manifest.inputs.push(path);
    if (content) await write(rewrittenPath(path, number), content);
  }

  return { base, totals, manifest, replaceShards, replaceFile };
}

/**
 * Plans a rewrite on the newest commit, and plans again if another commit gets in first. An empty plan makes no commit.
 */
export async function rewrite<T>(
  unfenced: Store,
  source: string,
  kind: RewriteKind,
  plan: (draft: Draft) => Promise<T>,
): Promise<{ planned: T; commit: number | undefined }> {
  const { store } = await fenced(unfenced, source, readMarks);
  for (;;) {
    const last = await lastCommit(store, source);
    if (last) await finishCommit(store, source, last);
    const number = (last?.value.number ?? 0) + 1;
    await refuseStaleIndex(store, source, number);
    const isOutrun = async (): Promise<boolean> => ((await lastCommit(store, source))?.value.number ?? 0) >= number;
    const pending = pendingFolder(source, number, store.random.token());
    const draft = newDraft(store, last?.value, number, pending);
    const { manifest, totals } = draft;

    let planned: T;
    try {
      planned = await plan(draft);
    } catch (error) {
      // The commit that came first may have removed what this plan was reading.
      if (await isOutrun()) continue;
      await store.blobs.remove(manifest.moves.map(([from]) => from));
      throw error;
    }
    if (manifest.inputs.length + manifest.keys.length === 0) {
      if (await isOutrun()) continue;
      return { planned, commit: undefined };
    }

    const path = `${pending}manifest.json`;
    await store.blobs.put(path, Buffer.from(JSON.stringify(manifest)));
    const listed = digestOfListed({ shards: [], replaced: listedIn(manifest.replaced) });
    const commit: Commit = {
      number,
      run: kind,
      kind,
      at: store.clock.now(),
      shards: [],
      totals,
      listed,
      manifest: path,
    };
    const row = await swapRow(store, commitKey(source, number), undefined, commit);
    if (row === undefined) {
      await discardPending(store, commitKey(source, number), path, manifest);
      continue;
    }
    await finishCommit(store, source, row, manifest);
    return { planned, commit: number };
  }
}
