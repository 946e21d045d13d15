// A feed remembers its entries as marks: short digests, so that a page's worth fits a task's row and the cursor.
import { digest } from '../../base/digest.js';
import { canonicalJson } from '../../base/records/fingerprint.js';
import type { JsonObject, JsonValue } from '../../base/records/json.js';

const KEY_CHARS = 6;
const VERSION_CHARS = 3;
/** `LastReading.text` has room for six keys of this length. */
const SKETCH_CHARS = 4;
const SKETCH_ENDS = 3;

export function shortDigest(value: JsonValue, length = KEY_CHARS): string {
  return digest(canonicalJson(value)).slice(0, length);
}

/** A digest of the entry's key, followed by one of the fields that show a new version of it. */
export function markOf(
  key: JsonValue,
  { url = null, title = null, published = null, updated = null }: JsonObject,
): string {
  return shortDigest(key) + shortDigest([url, title, published, updated], VERSION_CHARS);
}

export const keyPart = (mark: string): string => mark.slice(0, KEY_CHARS);

export const packMarks = (marks: readonly string[]): string => marks.join('');

export const unpackMarks = (packed = ''): string[] => chunksOf(packed, KEY_CHARS + VERSION_CHARS);

/** At most `count` marks from each end, since a feed may add its entries at either. */
export function endsOf(marks: readonly string[], count: number): string[] {
  return marks.length <= 2 * count ? [...marks] : [...marks.slice(0, count), ...marks.slice(-count)];
}

/** What a task's `LastReading` keeps of its entries. */
export function sketchOf(marks: readonly string[]): string {
  return packMarks(endsOf(marks, SKETCH_ENDS).map((mark) => mark.slice(0, SKETCH_CHARS)));
}

export function meetsSketch(marks: readonly string[], sketch = ''): boolean {
  const sketched = new Set(chunksOf(sketch, SKETCH_CHARS));
  return marks.some((mark) => sketched.has(mark.slice(0, SKETCH_CHARS)));
}

function chunksOf(text: string, length: number): string[] {
  return Array.from({ length: text.length / length }, (_, at) => text.slice(at * length, (at + 1) * length));
}
