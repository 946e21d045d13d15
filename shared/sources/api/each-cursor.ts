// With `forEach`, a source's cursor holds one cursor for each combination. The rest of the code sees one at a time.
import type { Walk } from '../source.js';
import { type Combination, combinationId } from './for-each.js';
import { type Cursor, cursorOf, type EachCursor } from './incremental/incremental.js';

/** A walk's cursor never changes, and each of its pages looks one combination up. */
const indexes = new WeakMap<EachCursor[], Map<string, EachCursor>>();

function entryOf({ each: entries }: Cursor, each: Combination): EachCursor | undefined {
  if (!entries) return undefined;
  const index = indexes.get(entries) ?? new Map(entries.map((entry) => [combinationId(entry.for), entry]));
  indexes.set(entries, index);
  return index.get(combinationId(each));
}

/**
 * The walk as one combination sees it: with its own cursor. A new combination has none, and so is read from `start`.
 * A cursor from before the source had `forEach` counts for no combination, since nothing says which one it was for.
 */
export function walkFor(walk: Walk, each: Combination | undefined): Walk {
  if (!each) return walk;
  const whole = cursorOf(walk);
  const entry = entryOf(whole, each);
  if (!entry) return { ...walk, cursor: undefined };
  const { for: _values, ...own } = entry;
  return { ...walk, cursor: { ...own, parent: whole.parent } };
}
