import type { LoadResult, RunProgress, RunSummary } from '../../../shared/app/app.js';
import type { PendingRuns } from '../../../shared/app/runs/start.js';
import { commandLine } from '../../command-line.js';
import type { CommandContext } from '../../context.js';
import { exitCodeOf } from '../../exit-codes.js';
import { noteLoads } from '../../print/load-text.js';
import { createLog } from '../../print/log.js';
import { createProgress, showProgress } from '../../print/progress.js';
import { reportRun } from '../../print/summary-text.js';
import { stopOnSignals } from './signals.js';

/** Follows runs to their end, printing their progress and their summaries, and gives the exit code. */
export async function waitForRuns(context: CommandContext, pending: PendingRuns, wait = false): Promise<number> {
  const { flags, out, app } = context;
  const { runs, config } = pending;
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

  function onSummary(summary: RunSummary): Promise<void> {
    progress.remove(summary);
    out.live(progress.lines(performance.now()));
    return reportRun(context, summary, wait);
  }

  const loads: LoadResult[] = [];
  const onLoaded = (results: LoadResult[]): void => void loads.push(...results);
  const hide = showProgress(progress, out);
  const worker = { log: createLog(context), ownsProcess: true, signal: stop.signal, onTask: progress.taskEnded };
  const weir = (...words: string[]): string => commandLine(flags, ...words);
  const ends = await app
    .wait(pending, { ...worker, weir, wait, onProgress, onSummary, onLoaded, onUnclaimed: out.note })
    .finally(hide);

  for (const { source, id } of runs.filter((_, index) => !ends[index])) {
    const state = config ? 'stopped, with its work kept; go on' : `run ${id} goes on; follow it`;
    out.note(`${source}: ${state} with ${commandLine(flags, 'wait', id, source, ...(wait ? ['--wait'] : []))}`);
  }
  const loadCode = noteLoads(context, loads);
  return stop.exitCode ?? (exitCodeOf(ends.filter((end) => end !== undefined)) || loadCode);
}
