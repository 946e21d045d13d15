import { cancelRun } from '../../shared/app/control/controls.js';
import { followRun, POLL_MS } from '../../shared/app/control/follow-run.js';
import { UsageError } from '../../shared/base/errors.js';
import { chooseStoredSources } from '../choose-sources.js';
import type { CommandContext } from '../context.js';

/** On a laptop the run's process may be gone, so this one seals its rows and closes it, if it can read the source. */
async function closeHere(context: CommandContext, source: string, id: string): Promise<void> {
  const project = await context.project();
  const config = await project.resolve([source]).catch((error: unknown) => {
    if (!(error instanceof UsageError)) throw error;
  });
  if (!config?.sources[source])
    return context.out.note(`${source}: its rows are sealed when a process next works on it.`);
  const [store, { withLocalWorker }] = await Promise.all([context.store(), import('../work/worker.js')]);
  await withLocalWorker(context, { config }, (signal) =>
    followRun(store, source, id, { signal, pollMs: POLL_MS.embedded }),
  );
}

export default async function cancel(context: CommandContext, { source }: { source: string }): Promise<void> {
  await chooseStoredSources(context, [source]);
  const store = await context.existingStore();
  const id = store && (await cancelRun(store, source));
  if (id && !context.flags.aws) await closeHere(context, source, id);
  await context.out.result(
    { source, cancelled: id ?? null },
    `${source}: ${id ? `run ${id} is cancelled` : 'no run is open'}`,
  );
}
