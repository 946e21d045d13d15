// Finds the rows that a record has under the keys that it had before a `--rekey`.
//
// A row is the record's if today's `key` reads the erased key from it. A row from before that field was extracted is
// the record's if an earlier `key` reads the same from it as from one of the record's rows, or if it was keyed by the
// URL of the record's page.
import { Failure } from '../../base/failures.js';
import { keyReader } from '../../base/records/identify.js';
import { type JsonObject, parseJson } from '../../base/records/json.js';
import type { Store } from '../../store/ports/store.js';
import { readShard } from '../read-rows.js';
import { weirOf } from '../shard-file.js';
import { type Commit, shardsAt } from '../shard-index.js';

export interface KeySettings {
  /** The `key` that rows are written under. Without one, each type of source has a default. */
  key?: string[] | undefined;
  /** Each `key` that a `--rekey` has replaced, with `null` for the default. */
  formerKeys?: (string[] | null)[] | undefined;
}

export interface FormerRows {
  /** The `seq` of the records' rows, by the key that they are under. */
  byKey: Map<string, Set<number>>;
  /** For an erased key that is itself a former one: the key that its record has today. */
  movedTo: Map<string, string>;
}

function optionalKeyReader(paths: string[] | undefined): (value: JsonObject) => string | undefined {
  const read = keyReader(paths);
  return (value) => {
    try {
      return read({ value });
    } catch (error) {
      if (error instanceof Failure) return undefined;
      throw error;
    }
  };
}

export async function findFormerRows(
  store: Store,
  source: string,
  at: Commit | undefined,
  erased: ReadonlySet<string>,
  { key: paths, formerKeys = [] }: KeySettings,
): Promise<FormerRows> {
  const found: FormerRows = { byKey: new Map(), movedTo: new Map() };
  // A change of key deletes or overwrites the old ones.
  if (at === undefined || at.totals.deletes + at.totals.updates === 0) return found;
  const readPresent = optionalKeyReader(paths);
  const earlier = formerKeys.map((former) => ({ read: optionalKeyReader(former ?? undefined), keys: new Set() }));
  const pages = new Set<string | null>();
  const clues = (): number => earlier.reduce((sum, { keys }) => sum + keys.size, pages.size);
  let undecided = false;

  function inspect(line: string): void {
    const { key, op, seq, url } = weirOf(line);
    if (op === 'delete') return;
    const value = parseJson(line) as JsonObject;
    const present = readPresent(value);
    // A default key is the record's `id` for an API, and its URL for a site.
    const isDecided = paths !== undefined && present !== undefined;
    const isNamed = (present !== undefined && erased.has(present)) || (paths === undefined && erased.has(url ?? ''));
    if (erased.has(key) && isDecided && !isNamed) found.movedTo.set(key, present);
    else found.movedTo.delete(key);

    const isLinked = (): boolean =>
      erased.has(key) || pages.has(key) || earlier.some(({ read, keys }) => keys.has(key) && read(value) === key);
    if (!isNamed && (isDecided || !isLinked())) {
      undecided ||= !isDecided && (earlier.length > 0 || paths !== undefined);
      return;
    }
    if (!erased.has(key)) found.byKey.set(key, (found.byKey.get(key) ?? new Set<number>()).add(seq));
    pages.add(url);
    for (const { read, keys } of earlier) keys.add(read(value));
  }

  // Later rows give the clues to earlier ones, so the shards are read until a reading brings no new clue.
  for (let before = -1; before < 0 || (undecided && clues() > before); ) {
    before = clues();
    for await (const shard of shardsAt(store, source, at)) (await readShard(store, source, shard)).forEach(inspect);
  }
  return found;
}
