import { UsageError } from '../../shared/base/errors.js';
import { findRun } from '../../shared/engine/state/run-history.js';
import { chooseSources } from '../choose-sources.js';
import { commandLine } from '../command-line.js';
import type { CommandContext } from '../context.js';
import { waitForRuns } from '../work/wait-for-runs.js';

interface WaitOptions {
  id: string;
  sources: string[];
  wait?: boolean;
}

/** On a laptop it works too, so that it cannot wait for ever on a run whose process has died. */
export default async function waitFor(context: CommandContext, { id, sources, wait }: WaitOptions): Promise<number> {
  const project = await context.project();
  const chosen = chooseSources(project.outline, sources);
  const store = await context.existingStore();
  const found = store ? await Promise.all(chosen.map((source) => findRun(store, source, id))) : [];
  const runs = found.filter((run) => run !== undefined);
  if (runs.length === 0)
    throw new UsageError(`There is no run "${id}"; ${commandLine(context.flags, 'runs')} lists them.`);
  const unfinished = runs.filter((run) => run.status === 'open' || (wait && run.waiting > 0));
  const config =
    context.flags.aws || unfinished.length === 0
      ? undefined
      : await project.resolve(unfinished.map((run) => run.source));
  return waitForRuns(context, runs, { config, wait });
}
