// Resolves key conflicts in a site. When two pages give the same key, the first page owns it. The other page's record
// is a rival, and the sealer sets it aside under `rivals/`.

import type { Doubt } from '../../base/doubts/doubt.js';
import { isLive } from '../../output/key-state.js';
import { decodeEntries, type RecordEntry, stage } from '../../output/staging.js';
import type { DetailTasks } from '../../sources/source.js';
import type { RowStore } from '../../store/change-row.js';
import { taskKey } from '../../store/layout.js';
import type { KeyState } from '../../store/ports/keys.js';
import type { Store } from '../../store/ports/store.js';
import type { Job } from '../context/job.js';
import { ownerOf } from '../fetch/entries.js';
import { isFinished, type Task, wasRead } from '../state/task.js';
import { changeTasks } from '../state/task-table.js';
import { rivalFiles, scanTasks, type Turn } from './turn.js';

export interface ConflictResolution {
  conflicts: number;
  /** For the rivals that were staged again. */
  receipts: string[];
  doubt?: Doubt | undefined;
}

/**
 * A rival's page is always fetched in full. After a 304 it would have no record to offer when the owner drops the key.
 */
async function forgetValidators(store: RowStore, { runtime }: Job, rivals: RecordEntry[]): Promise<void> {
  const ids = new Set(rivals.flatMap(({ task }) => task ?? []));
  const rows = await store.table.read<Task>([...ids].map((id) => taskKey(runtime.name, id)));
  await changeTasks(
    store,
    runtime,
    rows.filter((row) => row !== undefined),
    (task) => task.memo && { ...task, memo: undefined },
  );
}

/** The owners that are lists, and all of whose details this walk has read. What such a list did not give, it has let go. */
async function wholeLists(store: Store, job: Turn, details: DetailTasks): Promise<(owner?: string) => boolean> {
  const lists = job.checkpoint.state('lists of details', new Map<string | undefined, boolean>());
  await scanTasks(store, job, 'reading details', (rows) => {
    for (const { value: task } of rows) {
      const list = task.walk === job.walk.number ? details.listOf(task.data) : undefined;
      if (list === undefined) continue;
      const owner = ownerOf({ owner: list.identity });
      lists.set(owner, lists.get(owner) !== false && wasRead(task) && isFinished(task));
    }
  });
  return (owner) => lists.get(owner) === true;
}

async function statesOf(
  store: Pick<Store, 'keys'>,
  { runtime }: Job,
  rivals: RecordEntry[],
): Promise<Map<string, KeyState | undefined>> {
  const keys = [...new Set(rivals.map(({ key }) => key))];
  const rows = await store.keys.get(runtime.name, keys);
  return new Map(keys.map((key, i) => [key, rows[i]?.state]));
}

/**
 * Counts this run's conflicts, and stages rivals again to take the keys whose owners are gone. A `whole` walk does that
 * for all of its rivals. One that has only `ended` does it for the cards that have left a list, or else a single failing
 * detail would stop the updates of every card that moves on in a paged list.
 */
export async function resolvePageConflicts(
  store: Store,
  job: Turn,
  progress: 'whole' | 'ended' | 'unfinished',
): Promise<ConflictResolution> {
  const { runtime, run, walk } = job;
  const { conflicts, moved, receipts } = job.checkpoint.state('page conflicts', {
    conflicts: new Set<string>(),
    moved: new Set<string>(),
    receipts: [] as string[],
  });
  const details = runtime.source.pages?.details;
  const isWholeList = progress === 'ended' && details ? await wholeLists(store, job, details) : undefined;
  for await (const path of rivalFiles(store, job, 'rivals of pages')) {
    const all = decodeEntries((await store.blobs.get(path)) ?? Buffer.alloc(0)) as RecordEntry[];
    const rivals = all.filter((rival) => rival.walk >= walk.first);
    await forgetValidators(store, job, all);
    for (const rival of rivals) if (rival.run === run.id) conflicts.add(rival.owner + rival.key);
    const candidates = progress === 'whole' || isWholeList ? rivals : [];
    const states = await statesOf(store, job, candidates);
    const offers = candidates.filter(({ key }) => isWholeList?.(states.get(key)?.owner) ?? true);
    for (const rival of offers) {
      const state = states.get(rival.key);
      if (rival.run === run.id && isLive(state) && (state.ownerSeen ?? 0) < rival.walk) moved.add(rival.key);
    }
    const takeovers = offers.map((rival) => ({ ...rival, takeover: true }));
    receipts.push(...(await stage(store, runtime.name, takeovers)));
    if (rivals.length === 0) await store.blobs.remove([path]);
  }
  // A record that has only moved to another page is in conflict with none.
  return { conflicts: conflicts.size - moved.size, receipts };
}
