// After a change of `key` or `ignore`, brings the stored keys in line, from the shards and with no request. A record
// whose key stays gets its new fingerprint and no row; one whose key changes is deleted, and inserted under the new one.

import { batchesOf } from '../../base/collections.js';
import { Failure } from '../../base/failures.js';
import type { Parts } from '../../base/parts.js';
import { type ReadRow, readRows } from '../../output/read-rows.js';
import { type Entry, stage } from '../../output/staging.js';
import { splitVersion, versionOf } from '../../output/versions.js';
import type { KeyState } from '../../store/ports/keys.js';
import type { Store } from '../../store/ports/store.js';
import type { SourceRuntime } from '../context/source-runtime.js';
import type { Head, Run } from '../state/head.js';

interface Rekeying {
  runtime: SourceRuntime;
  run: Pick<Run, 'id' | 'startedAt'>;
  walk: { number: number };
}

function rekeyed({ runtime, run, walk }: Rekeying, row: ReadRow, state: KeyState, keyChanged: boolean): Entry[] {
  // Older than anything that this walk fetches, and deletions before inserts, since one record may take another's key.
  const version = (step: number): string =>
    `${versionOf({ walk: walk.number, at: step, claim: 'rekey' })(row.seq)}+${splitVersion(state.version)[1]}`;
  const { value } = row;
  const about = { walk: walk.number, run: run.id };
  const gone: Entry = {
    kind: 'delete',
    key: row.key,
    ...about,
    version: version(0),
    at: run.startedAt,
    folder: runtime.folderOf(undefined, run.startedAt),
  };

  let identity: { key: string; hash: string; json: string };
  try {
    // A source's default key cannot be computed from a stored row, so the walk has to insert the record again.
    identity = { key: runtime.keyOf({ value, key: keyChanged ? undefined : row.key }), ...runtime.writeRecord(value) };
    if (keyChanged && runtime.options.key === undefined && runtime.source.traits.lasting) return [gone];
  } catch (error) {
    if (error instanceof Failure) return [gone];
    throw error;
  }
  const { key, hash, json } = identity;
  if (key === row.key)
    return hash === state.hash ? [] : [{ kind: 'rehash', key, walk: walk.number, version: version(0), hash }];
  const at = Date.parse(row.fetchedAt);
  const record = {
    key,
    hash,
    version: version(1),
    url: row.url ?? '',
    at,
    folder: runtime.folderOf(value, at),
    json: Buffer.from(json),
  };
  // The new entry counts as seen by the previous walk, so that this walk still has to find it.
  return [gone, { kind: 'record', ...about, walk: walk.number - 1, ...record, owner: state.owner }];
}

/**
 * Stages the moves of `batchRows` rows for each part that is read, and gives their receipts. Done again from the start,
 * it stages the same entries, less those that have been sealed.
 */
export function stageRekeying(store: Store, head: Head, job: Rekeying, batchRows = 5_000): Parts<string[]> {
  const { name, options } = job.runtime;
  const keyChanged = JSON.stringify(head.identity?.key) !== JSON.stringify(options.key);
  return async function* (afterSeq) {
    for await (const rows of batchesOf(readRows(store, name, { afterSeq }), batchRows)) {
      const states = await store.keys.get(
        name,
        rows.map(({ key }) => key),
      );
      const entries = rows.flatMap((row, i) => {
        const state = states[i]?.state;
        return row.op !== 'delete' && state?.seq === row.seq ? rekeyed(job, row, state, keyChanged) : [];
      });
      yield { items: await stage(store, name, entries), next: (rows.at(-1) as ReadRow).seq };
    }
  };
}
