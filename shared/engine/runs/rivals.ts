// Resolves key conflicts in a site. When two pages give the same key, the first page owns it. The other page's record
// is a rival, and the sealer sets it aside under `rivals/`.

import type { Doubt } from '../../base/doubts/doubt.js';
import { decodeEntries, type RecordEntry, stage } from '../../output/staging.js';
import type { RowStore } from '../../store/change-row.js';
import { taskKey } from '../../store/layout.js';
import type { Store } from '../../store/ports/store.js';
import type { Job } from '../context/job.js';
import type { Task } from '../state/task.js';
import { changeTasks } from '../state/task-table.js';
import { rivalFiles, type Turn } from './turn.js';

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

/** Counts this run's conflicts. With `offer`, stages the walk's rivals again, to take the keys whose owners are gone. */
export async function resolvePageConflicts(store: Store, job: Turn, offer: boolean): Promise<ConflictResolution> {
  const { runtime, run, walk } = job;
  const { conflicts, receipts } = job.checkpoint.state('page conflicts', {
    conflicts: new Set<string>(),
    receipts: [] as string[],
  });
  for await (const path of rivalFiles(store, job, 'rivals of pages')) {
    const all = decodeEntries((await store.blobs.get(path)) ?? Buffer.alloc(0)) as RecordEntry[];
    const rivals = all.filter((rival) => rival.walk >= walk.first);
    await forgetValidators(store, job, all);
    for (const rival of rivals) if (rival.run === run.id) conflicts.add(rival.owner + rival.key);
    const offers = offer ? rivals.map((rival) => ({ ...rival, takeover: true })) : [];
    receipts.push(...(await stage(store, runtime.name, offers)));
    if (rivals.length === 0) await store.blobs.remove([path]);
  }
  return { conflicts: conflicts.size, receipts };
}
