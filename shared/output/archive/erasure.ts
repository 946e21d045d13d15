// A record cannot be cut out of a page, so a response that holds an erased key is withheld from the archive whole.

import { hash } from 'node:crypto';
import { allOf } from '../../base/collections.js';
import { digest } from '../../base/digest.js';
import { featuresOf } from '../../sources/registry.js';
import { erasedKey, partition } from '../../store/layout.js';
import type { Store } from '../../store/ports/store.js';
import type { RowKey } from '../../store/ports/table.js';
import { mentions } from './mentions.js';
import { type BatchFacts, type Capture, listArchive, packObject, readObject, withheld } from './objects.js';
import { responseIn } from './responses.js';

/** Up to this many erased keys are read as a list, which costs a batch less than asking for each of its own. */
const SHORT_LIST = 500;

const barKey = (source: string, key: string): RowKey => erasedKey(source, digest(JSON.stringify(key)));

/** The two rows that can bar a key. `erase` writes the first, and `recover` the second. */
const barKeys = (source: string, key: string): RowKey[] => [
  barKey(source, key),
  erasedKey(source, `sha256:${hash('sha256', key)}`),
];

export async function barFromArchive({ table, random }: Store, source: string, keys: readonly string[]): Promise<void> {
  const rev = random.token();
  await table.write(keys.map((key) => ({ put: { ...barKey(source, key), rev, value: key }, over: null })));
}

/** For `weir recover`, which knows erased keys only as commit files have them. */
export async function barByDigest({ table, random }: Store, source: string, digests: readonly string[]): Promise<void> {
  const rev = random.token();
  await table.write(digests.map((sk) => ({ put: { ...erasedKey(source, sk), rev, value: true }, over: null })));
}

export async function hasErasedKeys({ table }: Store, source: string): Promise<boolean> {
  return (await allOf(table.scan(partition(source, 'erased'), { limit: 1 }))).length > 0;
}

export async function barredAmong({ table }: Store, source: string, keys: readonly string[]): Promise<Set<string>> {
  if (keys.length === 0) return new Set();
  const first = await allOf(table.scan(partition(source, 'erased'), { limit: SHORT_LIST }));
  if (first.length === 0) return new Set();
  const rows = first.length < SHORT_LIST ? first : await table.read(keys.flatMap((key) => barKeys(source, key)));
  const barred = new Set(rows.map((row) => row?.sk));
  return new Set(keys.filter((key) => barKeys(source, key).some(({ sk }) => barred.has(sk))));
}

/** Withholds the captures that gave an erased key, and those that could not be read and mention one. */
export async function withoutBarred(
  store: Store,
  source: string,
  captures: readonly Capture[],
  keyPaths: string[] | undefined,
): Promise<Capture[]> {
  const barred = await barredAmong(
    store,
    source,
    captures.flatMap(({ facts }) => facts.keys ?? []),
  );
  const anyUnread = captures.some(({ facts }) => facts.keys === undefined);
  const bars = anyUnread ? await allOf(store.table.scan<string | true>(partition(source, 'erased'))) : [];
  // Release 0.1.0 and `recover` keep only a digest of each key here.
  const erased = bars.flatMap(({ value }) => (value === true ? [] : value));
  const isBarred = ({ facts: { keys }, responses }: Capture): boolean =>
    keys?.some((key) => barred.has(key)) ??
    (erased.length > 0 && responses.some((record) => mentions(responseIn(record), erased, keyPaths)));
  return captures.map((capture) => (isBarred(capture) ? withheld(capture) : capture));
}

/** The signs by which a response that holds an erased record is recognised. */
export interface Traces {
  keys: ReadonlySet<string>;
  /** The keys that the records had before a `--rekey`. */
  formerKeys: ReadonlySet<string>;
  keyPaths: string[] | undefined;
  /** The URLs that the keys' rows came from, and when each was asked for. */
  requests: Map<string, Set<number>>;
}

function holdsTrace({ facts, responses }: Capture, batch: BatchFacts, traces: Traces): boolean {
  const { keys, formerKeys, keyPaths, requests } = traces;
  const last = responses.at(-1);
  if (last === undefined) return false;
  if (facts.keys?.some((key) => keys.has(key))) return true;
  // A replay may have drawn the key from a response that gave others when it was fetched.
  const response = responseIn(last);
  const { url } = response;
  if (requests.get(url)?.has(facts.at)) return true;
  // A capture's list of keys proves nothing if its response could not be read, gave no record, or was read under
  // another `key`.
  if (facts.keys?.length && JSON.stringify(batch.keyPaths) === JSON.stringify(keyPaths)) return false;
  if (featuresOf(batch.type).readsPages && requests.has(url)) return true;
  if (facts.keys?.some((key) => formerKeys.has(key))) return true;
  // A site's page without records, such as a list of links, only mentions them. An API's answer may have been misread.
  if (featuresOf(batch.type).readsPages && facts.keys?.length === 0) return false;
  const further = responses.slice(0, facts.further?.length ?? 0).map(responseIn);
  return [response, ...further].some((one) => mentions(one, keys, keyPaths));
}

/** Hands `replace` each file that must change, and gives the number of responses withheld. */
export async function withholdFromArchive(
  store: Store,
  source: string,
  traces: Traces,
  replace: (path: string, content: Buffer) => Promise<void>,
): Promise<number> {
  let count = 0;
  for await (const { path, at } of listArchive(store, source)) {
    const object = await readObject(store, path);
    if (object === undefined) continue;
    const { batch } = object;
    const tainted = new Set(object.captures.filter((capture) => holdsTrace(capture, batch, traces)));
    if (tainted.size === 0) continue;
    count += tainted.size;
    const captures = object.captures.map((capture) => (tainted.has(capture) ? withheld(capture) : capture));
    await replace(path, await packObject({ batch, captures }, at));
  }
  return count;
}
