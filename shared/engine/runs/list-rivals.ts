// A key of an API source belongs to the list, such as one parent's children, that gave it first. The sealer sets aside
// what other lists give for it. When a walk has read every list, each such rival turns out to be one of these:
//
//   the same record, listed twice            nothing happens
//   a record that has moved, or is newer     it takes the key
//   another record                           a conflict, and the walk is in doubt

import type { Doubt } from '../../base/doubts/doubt.js';
import { differingField } from '../../base/records/differing-field.js';
import type { JsonObject } from '../../base/records/json.js';
import { isLive, type KeyState, keyRowKey } from '../../output/key-state.js';
import { readRows } from '../../output/read-rows.js';
import { decodeEntries, type RecordEntry, stage } from '../../output/staging.js';
import type { SharedKeyJudge } from '../../sources/source.js';
import { folder } from '../../store/layout.js';
import type { Job } from '../context/job.js';
import { recordIn } from '../fetch/shared-keys.js';
import type { Engine } from '../worker/engine.js';
import type { Settlement } from './rivals.js';
import { sealAll } from './seal.js';

/** Each look at a stored record reads a shard. Past this many, a record whose old list was not asked for has moved. */
const MAX_LOOKS_AT_MOVES = 100;

interface Dispute {
  rival: RecordEntry;
  state: KeyState;
  /** The list that holds the key gave it in this walk too. */
  isHeld: boolean;
}

/** The walk's rivals, a commit's worth at a time. Those of earlier walks are removed. */
async function* rivalsOf({ blobs }: Engine, { runtime, walk }: Job): AsyncIterable<RecordEntry[]> {
  for await (const { path } of blobs.list(folder(runtime.name, 'rivals'))) {
    const all = decodeEntries((await blobs.get(path)) ?? Buffer.alloc(0)) as RecordEntry[];
    const rivals = all.filter((rival) => rival.walk >= walk.number);
    if (rivals.length === 0) await blobs.remove([path]);
    else yield rivals;
  }
}

/** For a walk that is not complete, whose rivals must wait. */
export async function dropOldRivals(engine: Engine, job: Job): Promise<Settlement> {
  for await (const _waiting of rivalsOf(engine, job));
  return { conflicts: 0, receipts: [] };
}

/** The rivals that differ from what is stored. */
async function* disputes(engine: Engine, job: Job): AsyncIterable<Dispute[]> {
  const { name } = job.runtime;
  for await (const rivals of rivalsOf(engine, job)) {
    const keys = [...new Set(rivals.map(({ key }) => key))];
    const rows = await engine.table.read<KeyState>(keys.map((key) => keyRowKey(name, key)));
    const states = new Map(keys.map((key, at) => [key, rows[at]?.value]));
    yield rivals.flatMap((rival) => {
      const state = states.get(rival.key);
      if (!isLive(state) || state.hash === rival.hash || state.owner === rival.owner) return [];
      return { rival, state, isHeld: (state.ownerSeen ?? 0) >= rival.walk };
    });
  }
}

async function storedRecord(engine: Engine, source: string, { seq }: KeyState): Promise<JsonObject | undefined> {
  for await (const row of readRows(engine, source, { afterSeq: seq - 1 }))
    return row.seq === seq ? row.value : undefined;
  return undefined;
}

/** For a walk that is complete, with its rows sealed. It gives nothing if it was interrupted. */
export async function settleListRivals(
  engine: Engine,
  job: Job,
  judgeSharedKey: SharedKeyJudge,
  signal: AbortSignal,
): Promise<Settlement | undefined> {
  const { runtime, walk } = job;
  const { name, options } = runtime;
  const settlement: Settlement = { conflicts: 0, receipts: [] };
  let looksAtMoves = 0;

  async function judge({ rival, state, isHeld }: Dispute): Promise<'takes' | 'yields' | Doubt> {
    if (!isHeld && (walk.mode === 'full' || ++looksAtMoves > MAX_LOOKS_AT_MOVES)) return 'takes';
    // One conflict shows that the key is wrong, and the others need only be counted.
    if (isHeld && settlement.doubt) return settlement.doubt;
    const [stored, offered] = [await storedRecord(engine, name, state), recordIn(rival)];
    const verdict = (stored && judgeSharedKey(stored, offered)) ?? 'unknown';
    if (verdict === 'first') return 'yields';
    if (verdict === 'second' || (verdict === 'unknown' && !isHeld)) return 'takes';
    const field = stored && differingField(stored, offered, options.ignore);
    return { kind: 'shared-key', facts: { key: rival.key.slice(0, 200), field, within: 'lists' } };
  }

  // Two rivals may claim one key. The second round judges the one that did not get it against the one that did.
  for (let round = 1; round <= 2; round++) {
    let hasOffered = false;
    settlement.conflicts = 0;
    for await (const batch of disputes(engine, job)) {
      const offers: RecordEntry[] = [];
      for (const dispute of batch) {
        const outcome = await judge(dispute);
        if (outcome === 'takes') offers.push({ ...dispute.rival, takeover: dispute.isHeld ? 'newer' : true });
        if (typeof outcome === 'string') continue;
        settlement.conflicts++;
        settlement.doubt ??= outcome;
      }
      hasOffered ||= offers.length > 0;
      settlement.receipts.push(...(await stage(engine, name, offers)));
    }
    if (!hasOffered) break;
    if (!(await sealAll(engine, job, signal))) return undefined;
  }
  return settlement;
}
