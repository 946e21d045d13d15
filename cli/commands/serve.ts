import { noteSchedule } from '../../shared/app/status/schedule-note.js';
import { formatTime } from '../../shared/base/display.js';
import { fireSchedule } from '../../shared/engine/runs/run-requests.js';
import { listRuns } from '../../shared/engine/state/run-history.js';
import type { Engine } from '../../shared/engine/worker/engine.js';
import type { Store } from '../../shared/store/ports/store.js';
import { chooseSources } from '../choose-sources.js';
import { type CommandContext, refuseAws } from '../context.js';
import { type Listening, LOOPBACK } from '../listen.js';
import { createProgress, type Progress, showProgress } from '../print/progress.js';
import { reportRun } from '../print/summary-text.js';
import type { Address } from '../program/watching.js';
import { readStatuses } from '../source-statuses.js';
import { keepSchedules, nextFire } from '../work/schedules.js';
import { stopOnSignals } from '../work/signals.js';
import { withLocalWorker } from '../work/worker.js';

const POLL_MS = 500;

/** More runs than one source can end between two polls. */
const RECENT_RUNS = 10;

/** Reports each run that ends from now on, whoever asked for it. */
async function watchRuns(
  context: CommandContext,
  store: Store,
  source: string,
  progress: Progress,
  signal: AbortSignal,
): Promise<void> {
  let reported: Set<string> | undefined;
  while (!signal.aborted) {
    const ended = [];
    for await (const run of listRuns(store, source, { limit: RECENT_RUNS })) {
      if (run.status === 'open') progress.update(run);
      else ended.unshift(run);
    }
    for (const run of ended.filter(({ id }) => reported && !reported.has(id))) {
      progress.remove(run);
      await reportRun(context, run, true);
    }
    reported = new Set(ended.map(({ id }) => id));
    await store.clock.sleep(POLL_MS, signal);
  }
}

async function exposeMetrics(context: CommandContext, engine: Engine, { host, port }: Address): Promise<Listening> {
  const { serveMetrics } = await import('../prometheus.js');
  const statuses = (): ReturnType<typeof readStatuses> => readStatuses(context, Object.keys(engine.config.sources));
  const listening = await serveMetrics({ host: host ?? LOOPBACK, port, statuses, efforts: engine.watch.efforts });
  context.out.note(`Metrics are at ${listening.url}/metrics`);
  return listening;
}

export default async function serve(
  context: CommandContext,
  options: { sources: string[]; metrics?: Address },
): Promise<number | undefined> {
  const { out } = context;
  refuseAws(context, 'a deployed stack runs its own schedules.');
  const project = await context.project({ needsSecrets: true });
  const names = chooseSources(project.outline, options.sources);
  const config = await project.resolve(names);
  const sources = names.flatMap((name) => config.sources[name] ?? []);
  const store = await context.store();
  const stop = stopOnSignals(out, true);
  const held = `Waiting for the store in ${context.dir}, which another process holds. Resume or end any Weir process that is suspended.`;
  store.waitOutLocks?.({
    signal: stop.signal,
    onChange: (isWaiting) => out.note(isWaiting ? held : 'The store is free again.'),
  });
  for (const source of sources) {
    await noteSchedule(store, source);
    const next = source.schedule ? `next run at ${formatTime(nextFire(source, store.clock.now()))}` : 'no schedule';
    out.note(`${source.name}: serving, ${next}`);
  }

  async function fire(source: string, scheduledAt: number): Promise<void> {
    const outcome = await fireSchedule(store, source, scheduledAt);
    if (outcome === 'skipped')
      out.note(
        `${source}: the run of ${formatTime(scheduledAt)} is skipped, as the last is still open or the source is paused`,
      );
  }

  const progress = createProgress();
  const hide = showProgress(progress, out);
  await withLocalWorker(
    context,
    { config, signal: stop.signal, unattended: true, onTask: progress.taskEnded },
    async (signal, engine) => {
      const metrics = options.metrics && (await exposeMetrics(context, engine, options.metrics));
      await Promise.all([
        keepSchedules(sources, store.clock, signal, fire),
        ...names.map((name) => watchRuns(context, store, name, progress, signal)),
      ]).finally(metrics?.close);
    },
  ).finally(hide);
  return stop.exitCode;
}
