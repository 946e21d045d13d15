// Records of one response that share a key. A key is known only after the `record` hook, so the source cannot see this.
import type { Doubt } from '../../base/doubts/doubt.js';
import { differingField } from '../../base/records/differing-field.js';
import { type JsonObject, parseJson } from '../../base/records/json.js';
import type { RecordEntry } from '../../output/staging.js';
import type { SourceRuntime } from '../context/source-runtime.js';

export interface DistinctEntries {
  entries: RecordEntry[];
  conflicts: number;
  doubt?: Doubt | undefined;
}

export const recordIn = ({ json }: RecordEntry): JsonObject => parseJson(String(json)) as JsonObject;

/** Leaves one entry for each key: the latest of a record's versions, or the first of different records. */
export function oneForEachKey({ source, options }: SourceRuntime, entries: RecordEntry[]): DistinctEntries {
  if (!source.judgeSharedKey) return { entries, conflicts: 0 };
  const kept = new Map<string, RecordEntry>();
  let conflicts = 0;
  let doubt: Doubt | undefined;
  for (const entry of entries) {
    const { key } = entry;
    const earlier = kept.get(key);
    if (earlier === undefined || earlier.hash === entry.hash) {
      kept.set(key, entry);
      continue;
    }
    const [first, second] = [recordIn(earlier), recordIn(entry)];
    const verdict = source.judgeSharedKey(first, second);
    if (verdict === 'second') kept.set(key, entry);
    if (verdict === 'first' || verdict === 'second') continue;
    conflicts++;
    doubt ??= {
      kind: 'shared-key',
      facts: { key: key.slice(0, 200), field: differingField(first, second, options.ignore), within: 'response' },
    };
  }
  return { entries: kept.size === entries.length ? entries : [...kept.values()], conflicts, doubt };
}
