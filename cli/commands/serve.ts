import type { Command } from 'commander';
import type { Served } from '../../shared/app/serve/serve.js';
import type { SourceStatus } from '../../shared/app/status/report.js';
import { formatTime } from '../../shared/base/display.js';
import { UsageError } from '../../shared/base/errors.js';
import { commandLine } from '../command-line.js';
import { type CommandContext, refuseAws } from '../context.js';
import { noteLoads } from '../print/load-text.js';
import { createLog } from '../print/log.js';
import { createProgress, showProgress } from '../print/progress.js';
import { reportRun } from '../print/summary-text.js';
import { handledBy } from './support/declare.js';
import { type Address, address } from './support/flag-values.js';
import { type Listening, LOOPBACK, listen } from './support/listen.js';
import { stopOnSignals } from './support/signals.js';

interface ServeOptions {
  sources: string[];
  metrics?: Address;
  listen?: Address;
}

const token = (): string | undefined => process.env.WEIR_TOKEN?.trim() || undefined;

async function exposeMetrics(
  { app, flags, out }: CommandContext,
  { host, port }: Address,
  { sources, efforts }: Served,
): Promise<Listening> {
  const { serveMetrics } = await import('./support/prometheus.js');
  const statuses = (): Promise<SourceStatus[]> => app.status(sources(), (...words) => commandLine(flags, ...words));
  const listening = await serveMetrics({ host: host ?? LOOPBACK, port, statuses, efforts });
  out.note(`Metrics are at ${listening.url}/metrics`);
  return listening;
}

async function takeRequests(
  { app, out }: CommandContext,
  { host, port }: Address,
  { sources }: Served,
): Promise<Listening> {
  const { inboundServer } = await import('./support/inbound-server.js');
  const onFault = (message: string): void => out.note(`weir: a request was not stored: ${message}`);
  const listening = await listen(inboundServer({ app, token, sources, onFault }), host ?? LOOPBACK, port, '--listen');
  out.note(`Listening at ${listening.url}`);
  return listening;
}

/** If the second server cannot start, the first is closed, or it would keep the process alive. */
async function startServers(
  context: CommandContext,
  options: ServeOptions,
  served: Served,
): Promise<{ close(): void }> {
  const metrics = options.metrics && (await exposeMetrics(context, options.metrics, served));
  try {
    const requests = options.listen && (await takeRequests(context, options.listen, served));
    return {
      close() {
        metrics?.close();
        requests?.close();
      },
    };
  } catch (error) {
    metrics?.close();
    throw error;
  }
}

async function serve(context: CommandContext, options: ServeOptions): Promise<number | undefined> {
  const { out, app } = context;
  refuseAws(context, 'a deployed stack runs its own schedules.');
  if (options.listen && !token())
    throw new UsageError('--listen needs a token. Set WEIR_TOKEN to a long random text, which each request must send.');
  const stop = stopOnSignals(out, true);
  const held = `Waiting for the store in ${app.dir}, which another process holds. Resume or end any Weir process that is suspended.`;
  const progress = createProgress();
  const hide = showProgress(progress, out);
  await app
    .serve(options.sources, {
      signal: stop.signal,
      log: createLog(context),
      ownsProcess: true,
      weir: (...words) => commandLine(context.flags, ...words),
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
      onReload: () => out.note('The config has changed, and is taken up once the open requests have finished.'),
      onConfigFault: (message) => out.note(`weir: the config is faulty, so the last good one goes on.\n${message}`),
      onStarted: (served) => startServers(context, options, served),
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
    .option('--listen <[host:]port>', 'take runs and URLs by HTTP, with WEIR_TOKEN; by default on 127.0.0.1', address)
    .action(handledBy(serve));
}
