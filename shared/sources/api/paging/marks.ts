// A *mark* is a short hash (36 bits, in six characters) of a record, key, page or token. Paginators remember marks in
// place of the things themselves, so that their state fits in a task.
import { hash } from 'node:crypto';
import type { SourceOptions } from '../../../base/options/source-options.js';
import { fingerprinter } from '../../../base/records/fingerprint.js';
import { keyReader } from '../../../base/records/identify.js';
import type { JsonObject } from '../../../base/records/json.js';
import { reshaper } from '../../transform.js';

export const MARK_LENGTH = 6;

export interface Marks {
  /** Changes with any edit that the fingerprint sees. */
  version(record: JsonObject): string;
  key(record: JsonObject, width?: number): string;
  /** Equal for pages of one length that start and end with the same keys. */
  page(records: readonly JsonObject[]): string;
}

export function markOf(text: string, width = MARK_LENGTH): string {
  return hash('sha1', text, 'base64url').slice(0, width);
}

export function splitMarks(joined: string): string[] {
  return Array.from({ length: joined.length / MARK_LENGTH }, (_, at) =>
    joined.slice(at * MARK_LENGTH, (at + 1) * MARK_LENGTH),
  );
}

/** Each mark in the joined texts as a number. A mark of up to eight characters fits in one exactly. */
export function markValues(joined: readonly string[], width: number): Float64Array {
  const values = new Float64Array(joined.reduce((sum, { length }) => sum + length, 0) / width);
  let filled = 0;
  for (const text of joined) {
    for (let start = 0; start < text.length; start += width)
      values[filled++] = Buffer.from(text.slice(start, start + width).padEnd(8, 'A'), 'base64url').readUIntBE(0, 6);
  }
  return values;
}

export function marksFor(options: Pick<SourceOptions, 'key' | 'ignore' | 'transform'>): Marks {
  const fingerprint = fingerprinter(options.ignore);
  const keyOf = keyReader(options.key);
  // `key` names the fields as `transform` leaves them.
  const reshape = options.transform && reshaper(options.transform);
  const version = (record: JsonObject): string => markOf(fingerprint(record));
  const key = (record: JsonObject, width?: number): string => {
    try {
      return markOf(keyOf({ value: reshape?.(record) ?? record }), width);
    } catch {
      // The `record` hook may yet supply the key, or drop the record.
      return markOf(fingerprint(record), width);
    }
  };
  return {
    version,
    key,
    page: (records) => markOf(`${records.length} ${[records[0], records.at(-1)].map((end) => end && key(end))}`),
  };
}
