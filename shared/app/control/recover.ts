// Rebuilds a source's state from its output, when the table is lost or is older than the output.

import { UsageError, WeirError } from '../../base/errors.js';
import { Failure } from '../../base/failures.js';
import { type JsonObject, parseJson } from '../../base/records/json.js';
import { rememberLast } from '../../base/remember-last.js';
import type { SourceRuntime } from '../../engine/context/source-runtime.js';
import { ownerOf } from '../../engine/fetch/entries.js';
import { keyConfigOf } from '../../engine/runs/plan-run.js';
import { recordCursor } from '../../engine/state/cursors.js';
import { changeHead, EMPTY_HEAD, type Head, readHead } from '../../engine/state/head.js';
import { listArchive, readObject } from '../../output/archive/objects.js';
import { hasErasedKeys } from '../../output/erased-keys.js';
import { type Marks, TRUSTED_MS, unfinishedReset } from '../../output/fence.js';
import { type ReadRow, readShard, rowsOf } from '../../output/read-rows.js';
import { type Rebuilt, rebuildFromOutput } from '../../output/recover/rebuild.js';
import type { RowReader } from '../../output/recover/shards.js';
import { lastTotals, listShards } from '../../output/shard-index.js';
import { shardAfter, staleIndexFault } from '../../output/stale-index.js';
import { versionOf } from '../../output/versions.js';
import { partition, spreadPartitions } from '../../store/layout.js';
import type { KeyState } from '../../store/ports/keys.js';
import type { Store, Worker } from '../../store/ports/store.js';
import { untilNobodyWorks } from './reset.js';

export interface Recovered extends Rebuilt {
  cursor: unknown;
}

/** A key rule that no config has, which makes the next run ask for `--rekey`. It is shown in that message. */
const UNKNOWN_KEY = ['(another, which was lost with the table)'];

async function isBehindOutput(store: Store, source: string): Promise<boolean> {
  if ((await staleIndexFault(store, source)) !== undefined) return true;
  const unknown = await shardAfter(store, source, (await lastTotals(store, source)).shards);
  // Checked a second time, since a run may have committed that shard meanwhile.
  return (
    unknown !== undefined && (await shardAfter(store, source, (await lastTotals(store, source)).shards)) === unknown
  );
}

/** A replay orders responses by their walks, so new walks must come after those in the archive. */
async function lastArchivedWalk(store: Store, source: string): Promise<number> {
  let newest: string | undefined;
  for await (const { path } of listArchive(store, source)) newest = path;
  return newest === undefined ? 0 : ((await readObject(store, newest))?.batch.walk.number ?? 0);
}

/** The fingerprint is made anew, since after a changed `ignore` the one in the row is out of date. */
function identify(runtime: SourceRuntime, key: string, line: string): { key: string; hash: string } | undefined {
  const { _weir, ...value } = parseJson(line) as JsonObject;
  try {
    return { key: runtime.keyOf({ value, key }), hash: runtime.writeRecord(value).hash };
  } catch (error) {
    if (error instanceof Failure) return undefined;
    throw error;
  }
}

/** A key of a site belongs to the page that gave its newest row. */
function pageOf({ source }: SourceRuntime, url: string | null): string | undefined {
  if (!source.traits.lasting || url === null || !URL.canParse(url)) return undefined;
  return ownerOf({ owner: source.pages?.added(url).identity });
}

function rowReader(runtime: SourceRuntime, walk: number): RowReader {
  const ownerAt = rememberLast((url: string | null) => pageOf(runtime, url));
  return ({ key, op, seq, hash, url, fetchedAt }, line) => {
    const version = versionOf({ walk, at: Date.parse(fetchedAt), claim: 'recover' })(0);
    const state: KeyState = { hash, version, seq, seen: walk };
    if (op === 'delete') return { state, miskeyed: false };
    const today = identify(runtime, key, line);
    const rehashed = today && today.hash !== hash ? { hash: today.hash, rehashed: seq } : {};
    return { state: { ...state, ...rehashed, owner: ownerAt(url) }, miskeyed: today?.key !== key };
  };
}

/** `readRows` would refuse, since the recovery is unfinished. */
async function* sealedRows(store: Store, source: string): AsyncIterable<ReadRow> {
  for await (const shard of listShards(store, source)) yield* rowsOf(await readShard(store, source, shard));
}

async function rebuildCursor(store: Store, { name, source }: SourceRuntime): Promise<unknown> {
  try {
    return await source.cursors?.rebuild(sealedRows(store, name), store.clock.now());
  } catch (error) {
    // A cursor that is the server's own token is not in the rows. The next run makes a new one.
    if (error instanceof UsageError) return undefined;
    throw error;
  }
}

/**
 * Gives undefined if the table lacks nothing. If interrupted, the source refuses to run until it is recovered again.
 */
export async function recoverSource(
  store: Store & { worker?: Worker },
  runtime: SourceRuntime,
): Promise<Recovered | undefined> {
  const { name } = runtime;
  const found: Head & Marks = await readHead(store, name);
  if (found.resetting && !found.recovering) throw new WeirError(unfinishedReset(name, found));
  if (!found.recovering && !(await isBehindOutput(store, name))) return undefined;

  const walk = Math.max(found.walks, found.firstWalk ?? 0, await lastArchivedWalk(store, name));
  const blank = ({ runs, walks, paused, firstWalk }: Head & Marks): Head & Marks => ({
    ...EMPTY_HEAD,
    runs,
    walks: Math.max(walks, walk),
    paused,
    firstWalk,
  });
  const rebuilt = await rebuildFromOutput(store, name, {
    readRow: rowReader(runtime, walk),
    async beforeChanges() {
      await changeHead(store, name, (head) => ({ ...blank(head), resetting: true, recovering: true }));
      // After this wait, every write of the open run has landed or has seen the mark.
      if (found.open) await store.clock.sleep(TRUSTED_MS);
      await untilNobodyWorks(store, name);
      for (const pk of [partition(name, 'lanes'), ...spreadPartitions(name, 'tasks')])
        for await (const rows of store.table.scan(pk)) await store.table.remove(rows);
    },
  });

  const cursor = await rebuildCursor(store, runtime);
  if (cursor !== undefined) await recordCursor(store, name, { cursor, by: 'recover', at: store.clock.now() });
  const keyConfig = { ...keyConfigOf(runtime), ...(rebuilt.miskeyed > 0 && { key: UNKNOWN_KEY }) };
  const erasures = (await hasErasedKeys(store, name)) ? 1 : undefined;
  // With no `lastFull` the next run is full. The last one may have been cut short, and have left holes behind the cursor.
  await changeHead(store, name, (head) => ({ ...blank(head), cursor, identity: keyConfig, erasures }));
  return { ...rebuilt, cursor };
}
