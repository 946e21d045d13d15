// What a source that reads lists, and the engine, tell each other beyond `source.ts`.
import type { JsonObject } from '../base/records/json.js';
import type { Source, Walk } from './source.js';

export interface ChildWalk extends Walk {
  /** The parent source when the walk began: whether it had ever had a complete run, and its live keys. */
  parent?: { isComplete: boolean; keys: number } | undefined;
}

/** The `owner` of its readings names a list, and different records with one key are a doubt. */
export interface ListSource<Data = unknown, Evidence = unknown> extends Source<Data, Evidence> {
  /**
   * For two records with one key that differ: the one to keep if they are versions of a record, `conflict` if they are
   * plainly two records, or else `unknown`.
   */
  judgeSharedKey(first: JsonObject, second: JsonObject): 'first' | 'second' | 'conflict' | 'unknown';
}

export function isListSource(source: Source): source is ListSource {
  return 'judgeSharedKey' in source;
}
