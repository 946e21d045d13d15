// When two pages give one key, the sealer keeps the later page's record under `rivals/`. They are settled here.

import type { Doubt } from '../../base/doubts/doubt.js';
import { decodeEntries, type RecordEntry, stage } from '../../output/staging.js';
import { folder } from '../../store/layout.js';
import type { Job } from '../context/job.js';
import type { Task } from '../state/task.js';
import { changeTasks, taskKey } from '../state/task-table.js';
import type { Engine } from '../worker/engine.js';

export interface Settlement {
  conflicts: number;
  /** For the rivals that were staged again. */
  receipts: string[];
  doubt?: Doubt | undefined;
}

/** A rival must be fetched in full every time, or it would have no record to offer when the owner lets go. */
async function forgetValidators(engine: Engine, { runtime }: Job, rivals: RecordEntry[]): Promise<void> {
  const ids = new Set(rivals.flatMap(({ task }) => task ?? []));
  const rows = await engine.table.read<Task>([...ids].map((id) => taskKey(runtime.name, id)));
  await changeTasks(
    engine,
    runtime,
    rows.filter((row) => row !== undefined),
    (task) => task.memo && { ...task, memo: undefined },
  );
}

/** Counts this run's conflicts. With `offer`, stages the walk's rivals again, to take the keys whose owners are gone. */
export async function settleRivals(engine: Engine, job: Job, offer: boolean): Promise<Settlement> {
  const { runtime, run, walk } = job;
  const conflicts = new Set<string>();
  const receipts: string[] = [];
  for await (const { path } of engine.blobs.list(folder(runtime.name, 'rivals'))) {
    const all = decodeEntries((await engine.blobs.get(path)) ?? Buffer.alloc(0)) as RecordEntry[];
    const rivals = all.filter((rival) => rival.walk >= walk.first);
    await forgetValidators(engine, job, all);
    for (const rival of rivals) if (rival.run === run.id) conflicts.add(rival.owner + rival.key);
    const offers = offer ? rivals.map((rival) => ({ ...rival, takeover: true })) : [];
    receipts.push(...(await stage(engine, runtime.name, offers)));
    if (rivals.length === 0) await engine.blobs.remove([path]);
  }
  return { conflicts: conflicts.size, receipts };
}
