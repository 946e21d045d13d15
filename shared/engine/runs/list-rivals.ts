// Resolves key conflicts in an API source. A key belongs to the list, such as one parent's children, that gave it
// first. A record that another list gives for the same key is a rival, and the sealer sets it aside under `rivals/`.
// Once a walk has read every list, each rival turns out to be one of these:
//
//   the same record, listed twice            nothing happens
//   a record that has moved, or is newer     it takes the key
//   another record                           a conflict, and the walk is in doubt

import type { Doubt } from '../../base/doubts/doubt.js';
import { differingField } from '../../base/records/differing-field.js';
import type { JsonObject } from '../../base/records/json.js';
import { isLive, type KeyState } from '../../output/key-state.js';
import { readRows } from '../../output/read-rows.js';
import { decodeEntries, type RecordEntry, stage } from '../../output/staging.js';
import type { SharedKeyJudge } from '../../sources/source.js';
import { folder, keyRowKey } from '../../store/layout.js';
import type { Store } from '../../store/ports/store.js';
import type { Job } from '../context/job.js';
import type { SealingPorts } from '../context/ports.js';
import { recordIn } from '../fetch/shared-keys.js';
import type { ConflictResolution } from './rivals.js';
import { sealAll } from './seal.js';

/**
 * Comparing with a stored record costs a shard read. After this many, a record whose old list was not read is assumed
 * to have moved.
 */
const MAX_LOOKS_AT_MOVES = 100;

interface Dispute {
  rival: RecordEntry;
  state: KeyState;
  /** The list that holds the key gave it in this walk too. */
  isHeld: boolean;
}

/** The walk's rivals, a commit's worth at a time. Those of earlier walks are removed. */
async function* rivalsOf({ blobs }: Store, { runtime, walk }: Job): AsyncIterable<RecordEntry[]> {
  for await (const { path } of blobs.list(folder(runtime.name, 'rivals'))) {
    const all = decodeEntries((await blobs.get(path)) ?? Buffer.alloc(0)) as RecordEntry[];
    const rivals = all.filter((rival) => rival.walk >= walk.number);
    if (rivals.length === 0) await blobs.remove([path]);
    else yield rivals;
  }
}

/** Removes the rivals of earlier walks. It is for an incomplete walk, whose own rivals cannot be judged yet. */
export async function dropOldRivals(store: Store, job: Job): Promise<ConflictResolution> {
  for await (const _waiting of rivalsOf(store, job));
  return { conflicts: 0, receipts: [] };
}

/** The rivals that differ from what is stored. */
async function* disputes(store: Store, job: Job): AsyncIterable<Dispute[]> {
  const { name } = job.runtime;
  for await (const rivals of rivalsOf(store, job)) {
    const keys = [...new Set(rivals.map(({ key }) => key))];
    const rows = await store.table.read<KeyState>(keys.map((key) => keyRowKey(name, key)));
    const states = new Map(keys.map((key, at) => [key, rows[at]?.value]));
    yield rivals.flatMap((rival) => {
      const state = states.get(rival.key);
      if (!isLive(state) || state.hash === rival.hash || state.owner === rival.owner) return [];
      return { rival, state, isHeld: (state.ownerSeen ?? 0) >= rival.walk };
    });
  }
}

async function storedRecord(store: Store, source: string, { seq }: KeyState): Promise<JsonObject | undefined> {
  for await (const row of readRows(store, source, { afterSeq: seq - 1 }))
    return row.seq === seq ? row.value : undefined;
  return undefined;
}

/** Call this for a complete walk, once its rows are sealed. It gives nothing if the signal interrupted it. */
export async function resolveListConflicts(
  ports: SealingPorts,
  job: Job,
  judgeSharedKey: SharedKeyJudge,
  signal: AbortSignal,
): Promise<ConflictResolution | undefined> {
  const { runtime, walk } = job;
  const { name, options } = runtime;
  const resolution: ConflictResolution = { conflicts: 0, receipts: [] };
  let looksAtMoves = 0;

  async function judge({ rival, state, isHeld }: Dispute): Promise<'takes' | 'yields' | Doubt> {
    if (!isHeld && (walk.mode === 'full' || ++looksAtMoves > MAX_LOOKS_AT_MOVES)) return 'takes';
    // One conflict shows that the key is wrong, and the others need only be counted.
    if (isHeld && resolution.doubt) return resolution.doubt;
    const [stored, offered] = [await storedRecord(ports, name, state), recordIn(rival)];
    const verdict = (stored && judgeSharedKey(stored, offered)) ?? 'unknown';
    if (verdict === 'first') return 'yields';
    if (verdict === 'second' || (verdict === 'unknown' && !isHeld)) return 'takes';
    const field = stored && differingField(stored, offered, options.ignore);
    return { kind: 'shared-key', facts: { key: rival.key.slice(0, 200), field, within: 'lists' } };
  }

  // Two rivals may claim one key. The second round judges the one that did not get it against the one that did.
  for (let round = 1; round <= 2; round++) {
    let hasOffered = false;
    resolution.conflicts = 0;
    for await (const batch of disputes(ports, job)) {
      const offers: RecordEntry[] = [];
      for (const dispute of batch) {
        const outcome = await judge(dispute);
        if (outcome === 'takes') offers.push({ ...dispute.rival, takeover: dispute.isHeld ? 'newer' : true });
        if (typeof outcome === 'string') continue;
        resolution.conflicts++;
        resolution.doubt ??= outcome;
      }
      hasOffered ||= offers.length > 0;
      resolution.receipts.push(...(await stage(ports, name, offers)));
    }
    if (!hasOffered) break;
    if (!(await sealAll(ports, job, signal))) return undefined;
  }
  return resolution;
}
