// Infers deletions: a key is gone if a complete, full walk did not see it.

import { isFingerprint } from '../../base/records/fingerprint.js';
import { erasedAmong } from '../../output/erased-keys.js';
import { isLive } from '../../output/key-state.js';
import { stage } from '../../output/staging.js';
import { versionOf } from '../../output/versions.js';
import type { StoredKey } from '../../store/ports/keys.js';
import type { Store } from '../../store/ports/store.js';
import type { Job } from '../context/job.js';
import { scanKeyStates, type Turn } from './turn.js';
import type { KeyCounts } from './walk-checks.js';

export const DELETE_BATCH = 10_000;

export const isKeyless = (row: StoredKey, { runtime }: Job): boolean =>
  runtime.source.traits.keyless === true && isFingerprint(row.key);

const wasSeen = ({ state }: StoredKey, { walk }: Job): boolean => state.seen >= walk.first;

function isDeletable(row: StoredKey, job: Job): boolean {
  const { deletes } = job.runtime.options;
  return isLive(row.state) && !wasSeen(row, job) && deletes !== false && (!deletes.keylessOnly || isKeyless(row, job));
}

export async function countKeys(store: Store, turn: Turn): Promise<KeyCounts> {
  const counts = turn.checkpoint.state<KeyCounts>('key counts', { found: 0, foundKeyless: 0, gone: 0, goneKeyless: 0 });
  const visit = (rows: StoredKey[]): void => {
    for (const row of rows.filter(({ state }) => isLive(state))) {
      const fate = wasSeen(row, turn) ? 'found' : 'gone';
      counts[fate]++;
      if (isKeyless(row, turn)) counts[`${fate}Keyless`]++;
    }
  };
  await scanKeyStates(store, turn, { name: 'counting keys', visit });
  return counts;
}

/** Stages a deletion for each key that is gone, and gives the receipts. */
export async function stageDeletions(store: Store, turn: Turn): Promise<string[]> {
  const { runtime, run, walk, checkpoint } = turn;
  const at = store.clock.now();
  const version = versionOf({ walk: walk.number, at, claim: 'delete' })(0);
  const about = {
    kind: 'delete',
    walk: walk.first,
    version,
    run: run.id,
    at,
    folder: runtime.folderOf(undefined, at),
  } as const;
  const receipts = checkpoint.state<string[]>('receipts of the deletions', []);
  const gone: string[] = [];

  async function flush(): Promise<void> {
    const keys = gone.splice(0);
    if (keys.length === 0) return;
    // Fetchers skip a key as soon as an `erase` of it begins, so its absence does not mean that the source deleted it.
    const erased = await erasedAmong(store, runtime.name, keys);
    const entries = keys.filter((key) => !erased.has(key)).map((key) => ({ ...about, key }));
    receipts.push(...(await stage(store, runtime.name, entries)));
  }

  async function visit(rows: StoredKey[]): Promise<void> {
    for (const row of rows) if (isDeletable(row, turn)) gone.push(row.key);
    if (gone.length >= DELETE_BATCH) await flush();
  }

  await scanKeyStates(store, turn, { name: 'deleting keys', visit, flush });
  return receipts;
}
