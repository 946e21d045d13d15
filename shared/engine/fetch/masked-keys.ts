// Release 0.1.0 masked every `${env:}` value in a record and in its key, where Weir now masks only credentials. A record
// that is stored under such a key keeps it. Otherwise the record would be inserted again, even if it had been erased.
import type { Redactor } from '../../base/options/source-options.js';
import { erasedAmong } from '../../output/erased-keys.js';
import { isLive } from '../../output/key-state.js';
import type { RecordEntry } from '../../output/staging.js';
import type { Store } from '../../store/ports/store.js';

/** Reads the store only if a key holds the value of a setting. */
export async function withStoredKeys(
  store: Store,
  source: string,
  redactor: Redactor,
  entries: RecordEntry[],
): Promise<RecordEntry[]> {
  if (entries.every(({ key }) => redactor.settings(key) === key)) return entries;
  const maskedKeys = entries.map(({ key }) => redactor.settings(key));
  const candidates = [...new Set(maskedKeys.filter((masked, at) => masked !== entries[at]?.key))];
  const [rows, erased] = await Promise.all([
    store.keys.get(source, candidates),
    erasedAmong(store, source, candidates),
  ]);
  const inUse = new Set(candidates.filter((key, at) => erased.has(key) || isLive(rows[at]?.state)));
  return entries.map((entry, at) => {
    const key = maskedKeys[at] as string;
    return inUse.has(key) ? { ...entry, key } : entry;
  });
}
