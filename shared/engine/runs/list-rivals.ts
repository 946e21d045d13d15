// Resolves key conflicts in an API source. A key belongs to the list, such as one parent's children, that gave it
// first. A record that another list gives for the same key is a rival, and the sealer sets it aside under `rivals/`.
// So is a record that differs from one with its key in another piece of the same streamed file.
// Once a walk has read every list, each rival turns out to be one of these:
//
//   the same record, listed twice            nothing happens
//   a record that has moved, or is newer     it takes the key
//   another record                           a conflict, and the walk is in doubt

import type { Doubt } from '../../base/doubts/doubt.js';
import { differingField } from '../../base/records/differing-field.js';
import { clashesWithin, isLive } from '../../output/key-state.js';
import { recordLookup } from '../../output/record-lookup.js';
import { decodeEntries, type RecordEntry, stage } from '../../output/staging.js';
import type { SharedKeyJudge } from '../../sources/source.js';
import type { KeyState } from '../../store/ports/keys.js';
import type { Store } from '../../store/ports/store.js';
import type { SealingPorts } from '../context/ports.js';
import { recordIn } from '../fetch/shared-keys.js';
import type { ConflictResolution } from './rivals.js';
import { sealAll } from './seal.js';
import { rivalFiles, type Turn } from './turn.js';

/**
 * Comparing with a stored record costs a shard read. After this many, a record whose old list was not read is assumed
 * to have moved.
 */
const MAX_LOOKS_AT_MOVES = 100;

/** Each round puts a newer version in each key's place, until the newest of a streamed file's versions has it. */
const MAX_ROUNDS = 20;

interface Dispute {
  rival: RecordEntry;
  state: KeyState;
  /** The list that holds the key gave it in this walk too. */
  isHeld: boolean;
  /** Both records come from one response. */
  isWithin: boolean;
}

/** The walk's rivals, a commit's worth at a time. Those of earlier walks are removed. */
async function* rivalsOf(store: Store, job: Turn, pass: string): AsyncIterable<RecordEntry[]> {
  const { blobs } = store;
  for await (const path of rivalFiles(store, job, pass)) {
    const all = decodeEntries((await blobs.get(path)) ?? Buffer.alloc(0)) as RecordEntry[];
    const rivals = all.filter((rival) => rival.walk >= job.walk.number);
    if (rivals.length === 0) await blobs.remove([path]);
    else yield rivals;
  }
}

/** Removes the rivals of earlier walks. It is for an incomplete walk, whose own rivals cannot be judged yet. */
export async function dropOldRivals(store: Store, job: Turn): Promise<ConflictResolution> {
  for await (const _waiting of rivalsOf(store, job, 'old rivals'));
  return { conflicts: 0, receipts: [] };
}

/** The rivals that differ from what is stored. */
async function* disputes(store: Store, job: Turn, pass: string): AsyncIterable<Dispute[]> {
  const { name } = job.runtime;
  for await (const rivals of rivalsOf(store, job, pass)) {
    const keys = [...new Set(rivals.map(({ key }) => key))];
    const rows = await store.keys.get(name, keys);
    const states = new Map(keys.map((key, at) => [key, rows[at]?.state]));
    const found = rivals.flatMap((rival) => {
      const state = states.get(rival.key);
      if (!isLive(state) || state.hash === rival.hash) return [];
      const isWithin = clashesWithin(state, rival);
      if (!isWithin && state.owner === rival.owner) return [];
      return { rival, state, isHeld: isWithin || (state.ownerSeen ?? 0) >= rival.walk, isWithin };
    });
    // In this order, one read of a shard serves all the stored records in it.
    yield found.sort((a, b) => a.state.seq - b.state.seq);
  }
}

function sharedKey({ key }: RecordEntry, field: string | undefined, isWithin: boolean): Doubt {
  return { kind: 'shared-key', facts: { key: key.slice(0, 200), field, within: isWithin ? 'response' : 'lists' } };
}

/** Call this for a complete walk, once its rows are sealed. */
export async function resolveListConflicts(
  ports: SealingPorts,
  job: Turn,
  judgeSharedKey: SharedKeyJudge,
): Promise<ConflictResolution> {
  const { runtime, walk, checkpoint } = job;
  const { name, options } = runtime;
  const resolution = checkpoint.state<ConflictResolution>('list conflicts', { conflicts: 0, receipts: [] });
  const looks = checkpoint.state('looks at moves', { count: 0 });

  const storedRecord = recordLookup(ports, name);

  async function judge({ rival, state, isHeld, isWithin }: Dispute): Promise<'takes' | 'yields' | Doubt> {
    if (!isHeld && (walk.mode === 'full' || ++looks.count > MAX_LOOKS_AT_MOVES)) return 'takes';
    // One conflict shows that the key is wrong, and the others need only be counted.
    if (isHeld && resolution.doubt) return resolution.doubt;
    const [stored, offered] = [await storedRecord(state.seq), recordIn(rival)];
    // The judge is shown the records of one response in their order there.
    const isFirst = isWithin && rival.version < state.version;
    const verdict =
      (stored && (isFirst ? judgeSharedKey(offered, stored) : judgeSharedKey(stored, offered))) ?? 'unknown';
    if (verdict === 'first' || verdict === 'second') return (verdict === 'first') === isFirst ? 'takes' : 'yields';
    if (verdict === 'unknown' && !isHeld) return 'takes';
    const field = stored && differingField(stored, offered, options.ignore);
    return sharedKey(rival, field, isWithin);
  }

  // Two rivals may claim one key. The second round judges the one that did not get it against the one that did.
  for (let number = 1; number <= MAX_ROUNDS; number++) {
    const pass = ['first round', 'second round'][number - 1] ?? `round ${number}`;
    const round = checkpoint.state(pass, { conflicts: 0, hasOffered: false, hasOfferedWithin: false });
    await checkpoint.once(`judged the ${pass}`, async () => {
      for await (const batch of disputes(ports, job, `rivals of the ${pass}`)) {
        const offers: RecordEntry[] = [];
        for (const dispute of batch) {
          const outcome = await judge(dispute);
          if (outcome === 'takes') offers.push({ ...dispute.rival, takeover: dispute.isHeld ? 'newer' : true });
          if (outcome === 'takes' && dispute.isWithin) {
            round.hasOfferedWithin = true;
            if (number === MAX_ROUNDS) resolution.doubt ??= sharedKey(dispute.rival, undefined, true);
          }
          if (typeof outcome === 'string') continue;
          round.conflicts++;
          resolution.doubt ??= outcome;
        }
        round.hasOffered ||= offers.length > 0;
        resolution.receipts.push(...(await stage(ports, name, offers)));
      }
    });
    resolution.conflicts = round.conflicts;
    if (!round.hasOffered) break;
    await checkpoint.once(`sealed the ${pass}`, () => sealAll(ports, job));
    if (number > 1 && !round.hasOfferedWithin) break;
  }
  return resolution;
}
