import { followRun, POLL_MS } from '../../shared/app/control/follow-run.js';
import type { Config } from '../../shared/config/config.js';
import type { RunProgress, RunSummary } from '../../shared/engine/state/summary.js';
import { commandLine } from '../command-line.js';
import type { CommandContext } from '../context.js';
import { exitCodeOf } from '../exit-codes.js';
import { createProgress, showProgress } from '../print/progress.js';
import { reportRun } from '../print/summary-text.js';
import { stopOnSignals } from './signals.js';
import { warnIfUnclaimed } from './unclaimed.js';

export interface RunRef {
  source: string;
  id: string;
  /** Set if this command asked for the run: whether it was there already. */
  joined?: boolean;
}

export interface WaitOptions {
  /** Given if this process is to do the work. Otherwise it only watches. */
  config?: Config | undefined;
  /** Whether to stay for the delay tiers. */
  wait?: boolean | undefined;
}

/** Follows runs to their end, printing their progress and their summaries, and gives the exit code. */
export async function waitForRuns(
  context: CommandContext,
  runs: readonly RunRef[],
  { config, wait = false }: WaitOptions,
): Promise<number> {
  const { flags, out } = context;
  const store = await context.store();
  const progress = createProgress();
  const stop = stopOnSignals(out, config !== undefined);
  for (const { source, id, joined } of runs)
    if (joined !== undefined) out.note(`${source}: ${joined ? 'joined' : 'started'} run ${id}`);

  const paused = new Set<string>();
  function onProgress(run: RunProgress): void {
    progress.update(run);
    if (!run.paused) paused.delete(run.source);
    else if (!paused.has(run.source)) {
      paused.add(run.source);
      out.note(`${run.source}: paused, and waiting for ${commandLine(flags, 'resume', run.source)}`);
    }
  }

  function followAll(signal: AbortSignal): Promise<(RunSummary | undefined)[]> {
    const pollMs = flags.aws ? POLL_MS.aws : POLL_MS.embedded;
    const onSummary = (summary: RunSummary): Promise<void> => {
      progress.remove(summary);
      out.live(progress.lines(performance.now()));
      return reportRun(context, summary, wait);
    };
    return Promise.all(
      runs.map(({ source, id }) => followRun(store, source, id, { signal, wait, pollMs, onProgress, onSummary })),
    );
  }

  const hide = showProgress(progress, out);
  const ended = new AbortController();
  if (flags.aws) for (const run of runs) void warnIfUnclaimed(context, store, run, ended.signal);
  const following = config
    ? import('./worker.js').then(({ withLocalWorker }) =>
        withLocalWorker(context, { config, signal: stop.signal, onTask: progress.taskEnded }, followAll),
      )
    : followAll(stop.signal);
  const ends = await following.finally(() => {
    ended.abort();
    hide();
  });

  const open = runs.filter((_, index) => !ends[index]);
  for (const { source, id } of open) {
    const state = config ? 'stopped, with its work kept; go on' : `run ${id} goes on; follow it`;
    out.note(`${source}: ${state} with ${commandLine(flags, 'wait', id, source, ...(wait ? ['--wait'] : []))}`);
  }
  return stop.exitCode ?? exitCodeOf(ends.filter((end) => end !== undefined));
}
