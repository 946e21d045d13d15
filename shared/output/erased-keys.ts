// The keys that `weir erase` has removed from a source. The fetcher, the sealer and the archive each check this list,
// so that an erased record stays out when the source gives it again.

import { hash } from 'node:crypto';
import { allOf } from '../base/collections.js';
import { digest } from '../base/digest.js';
import { erasedKey, partition } from '../store/layout.js';
import type { Store } from '../store/ports/store.js';
import type { RowKey } from '../store/ports/table.js';

type Reader = Pick<Store, 'table'>;
type Writer = Pick<Store, 'table' | 'random'>;

/** A list shorter than this is read whole, which costs less than looking up each key of a batch. */
const SHORT_LIST = 500;

const markerOf = (source: string, key: string): RowKey => erasedKey(source, digest(JSON.stringify(key)));

/** Either of two table rows marks a key as erased. `weir erase` writes the first, and `weir recover` the second. */
const markersOf = (source: string, key: string): RowKey[] => [
  markerOf(source, key),
  erasedKey(source, `sha256:${hash('sha256', key)}`),
];

export async function markErased({ table, random }: Writer, source: string, keys: readonly string[]): Promise<void> {
  const rev = random.token();
  await table.write(keys.map((key) => ({ put: { ...markerOf(source, key), rev, value: key }, over: null })));
}

/** For `weir recover`, which knows erased keys only by the digests in commit files. */
export async function markErasedByDigest(
  { table, random }: Writer,
  source: string,
  digests: readonly string[],
): Promise<void> {
  const rev = random.token();
  await table.write(digests.map((sk) => ({ put: { ...erasedKey(source, sk), rev, value: true }, over: null })));
}

export async function hasErasedKeys({ table }: Reader, source: string): Promise<boolean> {
  return (await allOf(table.scan(partition(source, 'erased'), { limit: 1 }))).length > 0;
}

/** Those of `keys` that have been erased. */
export async function erasedAmong({ table }: Reader, source: string, keys: readonly string[]): Promise<Set<string>> {
  if (keys.length === 0) return new Set();
  const first = await allOf(table.scan(partition(source, 'erased'), { limit: SHORT_LIST }));
  if (first.length === 0) return new Set();
  const rows = first.length < SHORT_LIST ? first : await table.read(keys.flatMap((key) => markersOf(source, key)));
  const found = new Set(rows.map((row) => row?.sk));
  return new Set(keys.filter((key) => markersOf(source, key).some(({ sk }) => found.has(sk))));
}

/** The erased keys whose text is known. Release 0.1.0 and `weir recover` stored only a digest, so theirs are left out. */
export async function listErasedKeys({ table }: Reader, source: string): Promise<string[]> {
  const markers = await allOf(table.scan<string | true>(partition(source, 'erased')));
  return markers.flatMap(({ value }) => (value === true ? [] : value));
}
