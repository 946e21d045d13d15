// Rows put straight through the sealer, for tests of what reads them. The source is always `s`.
import type { ShardOptions } from '../../shared/base/options/source-options.js';
import { sealOnce } from '../../shared/output/sealer.js';
import { lastCommit } from '../../shared/output/shard-index.js';
import { type Entry, stage } from '../../shared/output/staging.js';
import { versionOf } from '../../shared/output/versions.js';
import type { Store } from '../../shared/store/ports/store.js';

const OPTIONS: ShardOptions = { rows: 3, by: { kind: 'fetch', every: 'day' }, compression: 'gzip', maxAge: 300_000 };
export const FETCHED_AT = '2026-12-25T02:00:01.250Z';

/** A key and its record as JSON text, or `null` to delete it. */
export type Change = [key: string | number, json: string | null];

export async function stageChanges(store: Store, changes: Change[], folder = 'dt=2026-12-25') {
  const walk = ((await lastCommit(store, 's'))?.value.number ?? 0) + 1;
  const at = Date.parse(FETCHED_AT);
  const entries = changes.map(([key, json], place): Entry => {
    const about = { key: String(key), walk, version: versionOf({ walk, at, claim: 'c' })(place), run: 'r', at, folder };
    const hash = `1:${walk}`;
    return json === null
      ? { ...about, kind: 'delete' }
      : { ...about, kind: 'record', hash, url: 'http://a/', json: Buffer.from(json) };
  });
  await stage(store, 's', entries);
}

export async function sealStaged(store: Store, options: Partial<ShardOptions> = {}, run = 'r') {
  while (await sealOnce(store, { source: 's', run, options: { ...OPTIONS, ...options }, flush: true }));
}

export async function commit(
  store: Store,
  changes: Change[],
  options: Partial<ShardOptions> = {},
  folder?: string,
  run?: string,
) {
  await stageChanges(store, changes, folder);
  await sealStaged(store, options, run);
}

/** Keyed by their places, from 1. */
export const keyed = (...records: string[]) => records.map((json, at): Change => [at + 1, json]);
