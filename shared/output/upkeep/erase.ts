// Takes keys out of everything that holds records, in one commit, and marks them so that the sealer drops them from
// then on.
import { barFromArchive, type Traces, withholdFromArchive } from '../../archive/erasure.js';
import { folder } from '../../ports/layout.js';
import type { Store } from '../../ports/store.js';
import { ERASED, isLive, type KeyState, keyRowKey } from '../key-state.js';
import { readShard } from '../read-rows.js';
import { checksumOf, weirOf } from '../shard-file.js';
import { shardsAt } from '../shard-index.js';
import { decodeEntries, encodeEntries } from '../staging.js';
import { type Draft, rewrite } from './rewrite.js';

export interface Erased {
  /** For each key, the sealed rows that went. */
  rows: Map<string, number>;
  /** Archived responses that went. */
  responses: number;
  commit: number | undefined;
}

async function markKeys(store: Store, source: string, draft: Draft, keys: readonly string[]): Promise<void> {
  const stored = await store.table.read<KeyState>(keys.map((key) => keyRowKey(source, key)));
  for (const [i, key] of keys.entries()) {
    const row = stored[i];
    if (!row?.value.erased) draft.manifest.keys.push([key, row?.rev ?? null, ERASED]);
    if (isLive(row?.value)) draft.totals.erased = (draft.totals.erased ?? 0) + 1;
  }
  // A key may itself be personal, and the commit's file stays.
  draft.manifest.erased = keys.map((key) => checksumOf(Buffer.from(key)));
}

async function cleanShards(store: Store, source: string, draft: Draft, traces: Traces): Promise<Map<string, number>> {
  const rows = new Map([...traces.keys].map((key) => [key, 0]));
  for await (const shard of shardsAt(store, source, draft.base)) {
    const kept = (await readShard(store, source, shard)).filter((line) => {
      const { key, url, fetchedAt } = weirOf(line);
      const count = rows.get(key);
      if (count === undefined) return true;
      rows.set(key, count + 1);
      if (url !== null)
        traces.requests.set(url, (traces.requests.get(url) ?? new Set<number>()).add(Date.parse(fetchedAt)));
      return false;
    });
    if (kept.length < shard.rows) await draft.replaceShards([shard], kept);
  }
  return rows;
}

async function cleanEntries({ blobs }: Store, from: string, draft: Draft, keys: ReadonlySet<string>): Promise<void> {
  for await (const { path } of blobs.list(from)) {
    const entries = decodeEntries((await blobs.get(path)) ?? Buffer.alloc(0));
    const kept = entries.filter(({ key }) => !keys.has(key));
    if (kept.length < entries.length) await draft.replaceFile(path, kept.length > 0 ? encodeEntries(kept) : undefined);
  }
}

/** `keyPaths` is the `key` that the rows were written under. */
export async function erase(
  store: Store,
  source: string,
  given: readonly string[],
  keyPaths: string[] | undefined,
): Promise<Erased> {
  const keys = new Set(given);
  // First, so that what fetchers archive while the commit is planned is free of them too.
  await barFromArchive(store, source, [...keys]);
  const { planned, commit } = await rewrite(store, source, 'erase', async (draft) => {
    const traces: Traces = { keys, keyPaths, requests: new Map() };
    await markKeys(store, source, draft, [...keys]);
    const rows = await cleanShards(store, source, draft, traces);
    for (const name of ['staging', 'rivals'] as const) await cleanEntries(store, folder(source, name), draft, keys);
    return { rows, responses: await withholdFromArchive(store, source, traces, draft.replaceFile) };
  });
  return { ...planned, commit };
}
