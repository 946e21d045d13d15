// What is known of each key, and what staged entries do to it. Only commits change a key's state.

import type { KeyState, StoredKey } from '../store/ports/keys.js';
import type { Store } from '../store/ports/store.js';
import type { DeleteEntry, Entry, RecordEntry } from './staging.js';
import { areSiblings } from './versions.js';

export const ERASED: KeyState = { hash: null, version: '', seq: 0, seen: 0, erased: true };

/** The state of each of `keys`, in their order. */
export async function readStates(
  store: Pick<Store, 'keys'>,
  source: string,
  keys: readonly string[],
): Promise<(KeyState | undefined)[]> {
  return (await store.keys.get(source, keys)).map((stored) => stored?.state);
}

export async function* scanKeys({ keys }: Pick<Store, 'keys'>, source: string): AsyncIterable<StoredKey[]> {
  for (let part = 0; part < keys.parts; part++) for await (const { items } of keys.scan(source, part)) yield items;
}

export interface Resolution {
  /** The key's next state, or the one given if nothing moved. With a change it is a new object, and lacks the row's `seq`. */
  state: KeyState | undefined;
  change?: { op: 'insert' | 'update'; entry: RecordEntry } | { op: 'delete'; entry: DeleteEntry };
  /** Records from pages that do not own the key, or that differ from another of their own response. */
  rivals: RecordEntry[];
}

export const isLive = (state: KeyState | undefined): state is KeyState & { hash: string } =>
  typeof state?.hash === 'string';

function belongsToAnother(state: KeyState, entry: RecordEntry): boolean {
  if (state.owner === undefined || entry.owner === undefined || state.owner === entry.owner) return false;
  const ownerLetGo = entry.takeover === true && (state.ownerSeen ?? 0) < entry.walk;
  return !ownerLetGo && entry.takeover !== 'newer';
}

const isGone = (state: KeyState, { owner, walk }: DeleteEntry): boolean =>
  owner === undefined ? state.seen < walk : state.owner === owner;

/** Whether the key's state comes from another record of the same streamed response, which differs from this one. */
export function clashesWithin(state: KeyState, entry: RecordEntry): boolean {
  return (
    entry.streamed === true && isLive(state) && state.hash !== entry.hash && areSiblings(entry.version, state.version)
  );
}

/** `seen` entries have no version. They sort last, so that they apply to records of the same commit too. */
function byVersion(a: Entry, b: Entry): number {
  const [first, second] = [a.kind === 'seen' ? '~' : a.version, b.kind === 'seen' ? '~' : b.version];
  return first < second ? -1 : first > second ? 1 : 0;
}

/**
 * Applies one key's entries, oldest first. It gives at most one row, for the difference between the stored state and
 * the final one.
 */
export function resolveKey(stored: KeyState | undefined, entries: Entry[]): Resolution {
  if (stored?.erased) return { state: stored, rivals: [] };
  let state = stored;
  let writtenHash = stored?.hash ?? null;
  let newest: RecordEntry | DeleteEntry | undefined;
  const rivals: RecordEntry[] = [];

  for (const entry of entries.sort(byVersion)) {
    if (entry.kind === 'seen' || (entry.kind === 'record' && isLive(state) && belongsToAnother(state, entry))) {
      if (entry.kind === 'record' && !entry.takeover) rivals.push(entry);
      if (!isLive(state)) continue;
      if (state.seen < entry.walk) state = { ...state, seen: entry.walk };
      if (state.owner === entry.owner && (state.ownerSeen ?? 0) < entry.walk)
        state = { ...state, ownerSeen: entry.walk };
      continue;
    }
    const clashes = entry.kind === 'record' && state !== undefined && clashesWithin(state, entry);
    if (clashes && entry.takeover !== 'newer') {
      rivals.push(entry);
      continue;
    }
    // The keeper has judged such a record to be the newer one, wherever it stands in the response.
    const isNewer = state === undefined || entry.version > state.version || clashes;
    if (!isNewer) continue;

    if (entry.kind === 'record') {
      newest = entry;
      state = {
        hash: entry.hash,
        version: entry.version,
        seq: state?.seq ?? 0,
        seen: Math.max(entry.walk, state?.seen ?? 0),
        owner: entry.owner,
        ownerSeen: entry.owner === undefined ? undefined : entry.walk,
        rehashed: state?.rehashed,
      };
    } else if (entry.kind === 'rehash' && isLive(state)) {
      state = { ...state, hash: entry.hash, version: entry.version, rehashed: state.seq };
      writtenHash = entry.hash;
    } else if (entry.kind === 'delete' && isLive(state) && isGone(state, entry)) {
      newest = entry;
      state = { ...state, hash: null, version: entry.version, owner: undefined, ownerSeen: undefined };
    }
  }

  if (newest === undefined || state?.hash === writtenHash) return { state, rivals };
  if (newest.kind === 'delete') return { state, rivals, change: { op: 'delete', entry: newest } };
  return { state, rivals, change: { op: writtenHash === null ? 'insert' : 'update', entry: newest } };
}
