// Removes records from every file that holds them, in one commit, and marks their keys as erased.

import { folder } from '../../store/layout.js';
import type { StoredKey } from '../../store/ports/keys.js';
import type { Store } from '../../store/ports/store.js';
import { type Traces, withholdFromArchive } from '../archive/erasure.js';
import { ERASED, isLive } from '../key-state.js';
import { readShard } from '../read-rows.js';
import { checksumOf, type RowFacts, weirOf } from '../shard-file.js';
import { shardsAt } from '../shard-index.js';
import { decodeEntries, encodeEntries, hasCheckedName } from '../staging.js';
import { type FormerRows, findFormerRows, type KeySettings } from './former-keys.js';
import { type Draft, rewrite } from './rewrite.js';

export interface Erased {
  /** For each key, the number of sealed rows that were removed. */
  rows: Map<string, number>;
  /** The rows that went under the keys that these records had before a `--rekey`. */
  formerRows: number;
  movedTo: FormerRows['movedTo'];
  /** The URLs that the removed rows came from. */
  urls: string[];
  /** The number of responses that were removed from the archive. */
  responses: number;
  commit: number | undefined;
}

async function markKeys(store: Store, source: string, draft: Draft, keys: readonly string[]): Promise<void> {
  const stored = await store.keys.get(source, keys);
  for (const [i, key] of keys.entries()) {
    const row = stored[i];
    if (!row?.state.erased) draft.manifest.keys.push([key, row?.rev ?? null, ERASED]);
    if (isLive(row?.state)) draft.totals.erased = (draft.totals.erased ?? 0) + 1;
  }
}

/** A key that an erased record had before a `--rekey`. Another record may have had it too, or may have it now. */
interface FormerKey {
  stored: StoredKey;
  /** The erased record's rows under it. */
  seqs: Set<number>;
  /** The newest row that stays. */
  kept?: RowFacts;
}

async function readFormerKeys(
  store: Store,
  source: string,
  { byKey }: FormerRows,
  { key: paths }: KeySettings,
): Promise<Map<string, FormerKey>> {
  const rows = await store.keys.get(source, [...byKey.keys()]);
  const former = new Map<string, FormerKey>();
  for (const [i, [key, seqs]] of [...byKey].entries()) {
    const stored = rows[i];
    if (stored === undefined) continue;
    // A default key cannot be read from a row for certain, so a match with a live record is taken for another record.
    const isAnother = paths === undefined && isLive(stored.state) && seqs.has(stored.state.seq);
    if (!isAnother) former.set(key, { stored, seqs });
  }
  return former;
}

/** Corrects another record's row under a former key, so that the key's remaining rows still begin with an insert. */
function keptUnderFormerKey(former: FormerKey, line: string, row: RowFacts): string | undefined {
  const hasLiveRow = former.kept !== undefined && former.kept.op !== 'delete';
  if (former.seqs.has(row.seq) || (row.op === 'delete' && !hasLiveRow)) return undefined;
  former.kept = row;
  if (row.op !== 'update' || hasLiveRow) return line;
  const at = line.lastIndexOf('"op":"update"');
  return `${line.slice(0, at)}"op":"insert"${line.slice(at + '"op":"update"'.length)}`;
}

/**
 * Updates the state of each former key for its removed rows. It is not marked as erased, since under today's `key` it may
 * belong to another record.
 */
function settleFormerKeys(draft: Draft, former: Map<string, FormerKey>): void {
  for (const [key, { stored, seqs, kept }] of former) {
    const state = stored.state;
    if (kept?.seq === state.seq) continue;
    // It is still live only while the rows of a `--rekey` wait to be sealed.
    const wasLive = isLive(state) && seqs.has(state.seq);
    if (wasLive) draft.totals.erased = (draft.totals.erased ?? 0) + 1;
    draft.manifest.keys.push([key, stored.rev, wasLive ? ERASED : { ...state, seq: kept?.seq ?? 0 }]);
  }
}

async function cleanShards(
  store: Store,
  source: string,
  draft: Draft,
  traces: Traces,
  former: Map<string, FormerKey>,
): Promise<Map<string, number>> {
  const rows = new Map([...traces.keys, ...former.keys()].map((key) => [key, 0]));
  for await (const shard of shardsAt(store, source, draft.base)) {
    const lines = await readShard(store, source, shard);
    const kept = lines.flatMap((line) => {
      const row = weirOf(line);
      const { key, url, fetchedAt } = row;
      const count = rows.get(key);
      if (count === undefined) return line;
      const formerKey = former.get(key);
      const left = formerKey && keptUnderFormerKey(formerKey, line, row);
      if (left !== undefined) return left;
      rows.set(key, count + 1);
      if (url !== null)
        traces.requests.set(url, (traces.requests.get(url) ?? new Set<number>()).add(Date.parse(fetchedAt)));
      return [];
    });
    if (lines.some((line, i) => line !== kept[i])) await draft.replaceShards([shard], kept);
  }
  return rows;
}

async function cleanEntries(
  { blobs }: Store,
  source: string,
  name: 'staging' | 'rivals',
  draft: Draft,
  keys: ReadonlySet<string>,
): Promise<void> {
  for await (const { path } of blobs.list(folder(source, name))) {
    const entries = decodeEntries((await blobs.get(path)) ?? Buffer.alloc(0));
    // A damaged file may hold the record too, and nothing would read an entry from it. Only a staged object of 0.1.0
    // stays, since the sealer's error about it is the only sign of that loss.
    if (entries.length === 0 && (name === 'rivals' || hasCheckedName(path))) await draft.replaceFile(path);
    const kept = entries.filter(({ key }) => !keys.has(key));
    if (kept.length < entries.length) await draft.replaceFile(path, kept.length > 0 ? encodeEntries(kept) : undefined);
  }
}

/** Fetchers must have been told of the keys already, or a batch that is stored meanwhile may hold them. */
export async function erase(
  store: Store,
  source: string,
  given: readonly string[],
  settings: KeySettings = {},
): Promise<Erased> {
  const keys = new Set(given);
  const { planned, commit } = await rewrite(store, source, 'erase', async (draft) => {
    const found = await findFormerRows(store, source, draft.base, keys, settings);
    const former = await readFormerKeys(store, source, found, settings);
    const traces: Traces = { keys, formerKeys: new Set(former.keys()), keyPaths: settings.key, requests: new Map() };
    await markKeys(store, source, draft, [...keys]);
    const counts = [...(await cleanShards(store, source, draft, traces, former))];
    settleFormerKeys(draft, former);
    // The commit file is kept for good and a key may be personal data, so the file lists only digests.
    const emptied = [...former].flatMap(([key, { kept }]) => (kept ? [] : key));
    draft.manifest.erased = [...keys, ...emptied].map((key) => checksumOf(Buffer.from(key)));
    draft.manifest.formerKeys = emptied.length || undefined;
    for (const name of ['staging', 'rivals'] as const) await cleanEntries(store, source, name, draft, keys);
    return {
      rows: new Map(counts.filter(([key]) => keys.has(key))),
      formerRows: counts.reduce((sum, [key, count]) => sum + (keys.has(key) ? 0 : count), 0),
      movedTo: found.movedTo,
      urls: [...traces.requests.keys()],
      responses: await withholdFromArchive(store, source, traces, draft.replaceFile),
    };
  });
  return { ...planned, commit };
}
