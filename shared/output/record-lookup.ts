import type { JsonObject } from '../base/records/json.js';
import type { Store } from '../store/ports/store.js';
import { readLines, rowsOf } from './read-rows.js';
import { weirOf } from './shard-file.js';

/** Gives a function that finds the record of a sealed row. It keeps the last shard that it read. */
export function recordLookup(store: Store, source: string): (seq: number) => Promise<JsonObject | undefined> {
  let kept = new Map<number, string>();
  return async (seq) => {
    if (!kept.has(seq)) {
      for await (const lines of readLines(store, source, { afterSeq: seq - 1 })) {
        kept = new Map(lines.map((line) => [weirOf(line).seq, line]));
        if (lines.length > 0) break;
      }
    }
    const line = kept.get(seq);
    const [row] = rowsOf(line === undefined ? [] : [line]);
    return row?.value;
  };
}
