// A detail's task carries its card, and an enqueued task its hook's data. Both are part of a record, and each walk copies
// them from the site again, so those of erased records are taken out before the tasks are stored.
import { erasedAmong } from '../../output/erased-keys.js';
import type { Marks } from '../../output/fence.js';
import { copiesRecords, withoutCopies } from '../../sources/registry.js';
import type { Store } from '../../store/ports/store.js';
import type { SourceRuntime } from '../context/source-runtime.js';
import { isFinished } from '../state/task.js';
import type { Outcome } from './try-task.js';

/** Changes the outcomes in place. */
export async function dropErasedCopies(
  store: Store,
  { name, source: { pages } }: SourceRuntime,
  marks: () => Promise<Marks>,
  outcomes: Outcome[],
): Promise<void> {
  if (pages === undefined || !(await marks()).erasures) return;
  const { details } = pages;
  const carriers = outcomes.filter(({ task }) => isFinished(task) && copiesRecords(task.data));
  const given = carriers.flatMap(({ entries = [] }) => entries.map(({ key }) => key));
  const foreseen = outcomes.flatMap(({ finds = [] }) => finds.flatMap((found) => details?.keysOf(found) ?? []));
  const erased = await erasedAmong(store, name, given.concat(foreseen));
  if (erased.size === 0) return;
  for (const outcome of carriers) {
    if (outcome.entries?.some(({ key }) => erased.has(key)))
      outcome.task = { ...outcome.task, data: withoutCopies(outcome.task.data) };
  }
  if (details === undefined) return;
  for (const outcome of outcomes)
    outcome.finds &&= outcome.finds.map((found) => ({ ...found, data: details.withoutValues(found, erased) }));
}
