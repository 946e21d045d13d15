import { requestRetry } from '../../shared/app/control/failed-tasks.js';
import { chooseSources } from '../choose-sources.js';
import type { CommandContext } from '../context.js';
import { EXIT } from '../exit-codes.js';
import { type RunRef, waitForRuns } from '../work/wait-for-runs.js';

export default async function retry(
  context: CommandContext,
  options: { sources: string[]; wait?: boolean },
): Promise<number> {
  const { flags, out } = context;
  const project = await context.project({ needsSecrets: !flags.aws });
  const sources = chooseSources(project.outline, options.sources);
  const config = flags.aws ? undefined : await project.resolve(sources);
  const store = await context.existingStore();
  const runs: RunRef[] = [];
  for (const source of sources) {
    const run = store && (await requestRetry(store, source));
    if (run) runs.push({ source, id: run.id });
  }
  if (runs.length > 0) return waitForRuns(context, runs, { config, wait: options.wait });
  out.note('No task is waiting or failed.');
  return EXIT.complete;
}
