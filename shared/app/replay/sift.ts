// Which of a replayed response's records may be staged. For a key that has a state, the versions decide, as ever. A key
// that only today's rules give has no tombstone and no newer version to stop it, so it takes those of its *ancestor*:
// the key that the same record had when it was fetched.

import { Failure } from '../../base/failures.js';
import { keyReader } from '../../base/records/identify.js';
import { type JsonObject, parseJson } from '../../base/records/json.js';
import type { Task } from '../../engine/state/task.js';
import type { BatchFacts, TryFacts } from '../../output/archive/objects.js';
import { readStates } from '../../output/key-state.js';
import type { RecordEntry } from '../../output/staging.js';
import { responseOf, splitVersion } from '../../output/versions.js';
import { featuresOf } from '../../sources/registry.js';
import { taskKey } from '../../store/layout.js';
import type { KeyState } from '../../store/ports/keys.js';
import type { Replay } from './reread.js';

export interface Reread {
  facts: TryFacts;
  /** As `responseOf` names it. */
  name: string;
  /** Its task has a later answer, so it may still mend the keys that it was the last to give, but brings no new one. */
  superseded: boolean;
  entries: RecordEntry[];
}

export type States = (key: string) => KeyState | undefined;

export async function lookUpStates({ store, runtime }: Replay, keys: Iterable<string>): Promise<States> {
  const distinct = [...new Set(keys)];
  const found = await readStates(store, runtime.name, distinct);
  const states = new Map(distinct.map((key, i) => [key, found[i]]));
  return (key) => states.get(key);
}

/** A change of `key` moved its record to another, and it was never gone from the source. */
const wasMoved = ({ hash, version }: KeyState): boolean => hash === null && splitVersion(version)[0] !== '';

const isGone = (state: KeyState | undefined): boolean => state?.hash === null && !wasMoved(state);

function ancestors({ runtime }: Replay, { keyPaths }: BatchFacts): (reread: Reread) => (string | undefined)[] {
  const changed = JSON.stringify(keyPaths) !== JSON.stringify(runtime.options.key);
  // A page's own default key cannot be told from its record.
  const readKey =
    changed && (keyPaths !== undefined || !featuresOf(runtime.options.type).readsPages)
      ? keyReader(keyPaths)
      : undefined;
  const oldKey = ({ json }: RecordEntry): string | undefined => {
    try {
      return readKey?.({ value: parseJson(String(json)) as JsonObject });
    } catch (error) {
      if (error instanceof Failure) return undefined;
      throw error;
    }
  };
  return ({ facts: { keys }, entries }) =>
    entries.map((entry, i) => oldKey(entry) ?? (keys?.length === entries.length ? keys[i] : undefined));
}

export async function sift(replay: Replay, batch: BatchFacts, rereads: readonly Reread[]): Promise<RecordEntry[]> {
  const { store, runtime, head } = replay;
  const ancestorsOf = rereads.map(ancestors(replay, batch));
  const keys = rereads.flatMap(({ facts, entries }) => [...(facts.keys ?? []), ...entries.map(({ key }) => key)]);
  const stateOf = await lookUpStates(replay, [...keys, ...ancestorsOf.flat().filter((key) => key !== undefined)]);
  const tasks = runtime.source.traits.lasting
    ? await store.table.read<Task>(rereads.map(({ facts }) => taskKey(runtime.name, facts.task)))
    : [];

  return rereads.flatMap(({ facts, name, superseded, entries }, r) => {
    // A later 304 shows that the response still held in that walk, so its records count as seen there.
    const cache = tasks[r]?.value.memo;
    const isVouched = !superseded && cache?.archived === facts.at;
    const walk = isVouched ? cache.walk : batch.walk.number;
    const outlived = runtime.options.deletes !== false && walk < (head.lastFull?.walk ?? 0);
    const allGone = (facts.keys?.length ?? 0) > 0 && facts.keys?.every((key) => isGone(stateOf(key)));

    const mayInsert = (entry: RecordEntry, ancestor: string | undefined): boolean => {
      const state = ancestor === undefined || ancestor === entry.key ? undefined : stateOf(ancestor);
      if (state === undefined) return !superseded && !outlived && !allGone;
      if (isGone(state)) return false;
      const isRival = state.owner !== undefined && state.owner !== entry.owner;
      if (isRival) return !superseded && !outlived;
      return !superseded && responseOf(state.version).response <= name;
    };

    return entries.flatMap((entry, i) => {
      const ancestor = ancestorsOf[r]?.[i];
      const state = stateOf(entry.key);
      if (state?.erased || (ancestor !== undefined && stateOf(ancestor)?.erased)) return [];
      const [made, origin] = splitVersion(state?.version ?? '');
      const stands = state === undefined || wasMoved(state) ? mayInsert(entry, ancestor) : entry.version > origin;
      return stands ? [{ ...entry, walk, version: made + entry.version }] : [];
    });
  });
}
