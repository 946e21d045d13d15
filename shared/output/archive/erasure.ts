// A record cannot be cut out of a page, so a response that holds an erased key is withheld from the archive whole.

import { featuresOf } from '../../sources/registry.js';
import type { Store } from '../../store/ports/store.js';
import { erasedAmong, listErasedKeys } from '../erased-keys.js';
import { mentions } from './mentions.js';
import { type BatchFacts, type Capture, listArchive, packObject, readObject, withheld } from './objects.js';
import { responseIn } from './responses.js';

/** Withholds the captures that gave an erased key, and the lists and unread responses that mention one. */
export async function withoutErased(
  store: Store,
  source: string,
  captures: readonly Capture[],
  keyPaths: string[] | undefined,
): Promise<Capture[]> {
  const erased = await erasedAmong(
    store,
    source,
    captures.flatMap(({ facts }) => [...(facts.keys ?? []), ...(facts.details ?? [])]),
  );
  const hasUnknownKeys = ({ facts }: Capture): boolean => facts.keys === undefined || facts.details !== undefined;
  const erasedKeys = captures.some(hasUnknownKeys) ? await listErasedKeys(store, source) : [];
  const holdsErased = (capture: Capture): boolean => {
    const { keys = [], details = [] } = capture.facts;
    if ([...keys, ...details].some((key) => erased.has(key))) return true;
    if (!hasUnknownKeys(capture) || erasedKeys.length === 0) return false;
    return capture.responses.some((record) => mentions(responseIn(record), erasedKeys, keyPaths));
  };
  return captures.map((capture) => (holdsErased(capture) ? withheld(capture) : capture));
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
  if (facts.details?.some((url) => keys.has(url) || requests.has(url))) return true;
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
  const files: { path: string; at: number }[] = [];
  for await (const { path, at } of listArchive(store, source)) files.push({ path, at });
  // A list knows a detail by the URL in its link, which may redirect. Newest first, the detail is met before its list.
  const asked = new Set<string | undefined>();
  for (const { path, at } of files.reverse()) {
    const object = await readObject(store, path);
    if (object === undefined) continue;
    const { batch } = object;
    const tainted = new Set(object.captures.filter((capture) => holdsTrace(capture, batch, traces)));
    for (const { facts } of tainted) asked.add(facts.spec?.url);
    for (const list of object.captures) if (list.facts.details?.some((url) => asked.has(url))) tainted.add(list);
    if (tainted.size === 0) continue;
    count += tainted.size;
    const captures = object.captures.map((capture) => (tainted.has(capture) ? withheld(capture) : capture));
    await replace(path, await packObject({ batch, captures }, at));
  }
  return count;
}
