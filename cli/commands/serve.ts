import type { Command } from 'commander';
import type { Effort } from '../../shared/app/app.js';
import type { SourceStatus } from '../../shared/app/status/report.js';
import { formatTime } from '../../shared/base/display.js';
import { commandLine } from '../command-line.js';
import { type CommandContext, refuseAws } from '../context.js';
import { noteLoads } from '../print/load-text.js';
import { createLog } from '../print/log.js';
import { createProgress, showProgress } from '../print/progress.js';
import { reportRun } from '../print/summary-text.js';
import { handledBy } from './support/declare.js';
import { type Address, address } from './support/flag-values.js';
import { type Listening, LOOPBACK } from './support/listen.js';
import { stopOnSignals } from './support/signals.js';

async function exposeMetrics(
  { app, flags, out }: CommandContext,
  { host, port }: Address,
  sources: string[],
  efforts: ReadonlyMap<string, Effort>,
): Promise<Listening> {
  const { serveMetrics } = await import('./support/prometheus.js');
  const statuses = (): Promise<SourceStatus[]> => app.status(sources, (...words) => commandLine(flags, ...words));
  const listening = await serveMetrics({ host: host ?? LOOPBACK, port, statuses, efforts });
  out.note(`Metrics are at ${listening.url}/metrics`);
  return listening;
}

async function serve(
  context: CommandContext,
  { sources, metrics }: { sources: string[]; metrics?: Address },
): Promise<number | undefined> {
  const { out, app } = context;
  refuseAws(context, 'a deployed stack runs its own schedules.');
  const stop = stopOnSignals(out, true);
  const held = `Waiting for the store in ${app.dir}, which another process holds. Resume or end any Weir process that is suspended.`;
  const progress = createProgress();
  const hide = showProgress(progress, out);
  await app
    .serve(sources, {
      signal: stop.signal,
      log: createLog(context),
      ownsProcess: true,
      onTask: progress.taskEnded,
      onProgress: (run) => progress.update(run),
      onSummary(run) {
        progress.remove(run);
        return reportRun(context, run, true);
      },
      onLoad: (result) => void noteLoads(context, [result]),
      onLockChange: (isWaiting) => out.note(isWaiting ? held : 'The store is free again.'),
      onServing: (source, next) =>
        out.note(`${source}: serving, ${next === undefined ? 'no schedule' : `next run at ${formatTime(next)}`}`),
      onSkipped: (source, at) =>
        out.note(
          `${source}: the run of ${formatTime(at)} is skipped, as the last is still open or the source is paused`,
        ),
      onStarted: async (served, efforts) => metrics && exposeMetrics(context, metrics, served, efforts),
    })
    .finally(hide);
  return stop.exitCode;
}

export function declareServe(program: Command): void {
  program
    .command('serve')
    .description('run the schedules and the delay tiers on this machine')
    .argument('[sources...]', 'by default, all')
    .option('--metrics <[host:]port>', 'serve Prometheus metrics, by default on 127.0.0.1', address)
    .action(handledBy(serve));
}
