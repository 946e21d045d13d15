import type { RunSummary } from '../../shared/app/app.js';
import { describeEmptied, emptiedAdvice } from '../../shared/app/status/emptied-text.js';
import { leftOut, reasonLines } from '../../shared/app/status/run-text.js';
import { counted, formatCount, formatDuration, formatUsd } from '../../shared/base/display.js';
import { oneLine } from '../../shared/base/terminal-text.js';
import type { Flags } from '../command-line.js';
import { commandLine } from '../command-line.js';
import type { CommandContext } from '../context.js';

function headline(run: RunSummary): string {
  const changes = [
    [run.inserts, 'new'],
    [run.updates, 'changed'],
    [run.deletes, 'deleted'],
  ] as const;
  const kinds = changes.flatMap(([count, kind]) => (count > 0 ? [`${formatCount(count)} ${kind}`] : []));
  const rows =
    run.rows > 0
      ? `${counted(run.rows, 'row')} (${kinds.join(', ')}) in ${counted(run.shards, 'shard')}`
      : 'no new rows';
  const took = formatDuration(Date.parse(run.end) - Date.parse(run.start));
  const counts = Object.entries(run.counts).flatMap(([name, count]) =>
    count ? [`, ${name}: ${formatCount(count)}`] : [],
  );
  const emptied = run.emptiedFields ? `, ${counted(run.emptiedFields.length, 'field')} mostly null` : '';
  const cost = run.cost?.metered ? `, ${formatUsd(run.cost.usd)}` : '';
  return `${run.source}: ${run.status} in ${took}, ${rows}, ${counted(run.requests, 'request')}${counts.join('')}${emptied}${cost}`;
}

function nextSteps(
  { source, kind, status, failures, waiting, doubts }: RunSummary,
  flags: Flags,
  stays: boolean,
): string[] {
  if (status === 'complete') return [];
  if (doubts.length > 0 && failures + waiting === 0)
    return ['Its rows are kept. No key was deleted, and no cursor moved.'];
  const weir = (command: string): string => commandLine(flags, command, source);
  const again = kind === 'backfill' ? 'the same command' : weir('run');
  if (status === 'cancelled' || failures + waiting === 0)
    return [`Any rows that it wrote are kept. Run it again with ${again}.`];
  const tried = flags.aws ? 'when they are due' : 'by the next run';
  const later = stays
    ? 'Staying until the waiting tasks are due.'
    : `Waiting tasks are also tried ${tried}; --wait waits for them.`;
  return [`See why with ${weir('failed')}, and try again now with ${weir('retry')}.`, ...(waiting > 0 ? [later] : [])];
}

function fieldWarning({ source, emptiedFields }: RunSummary, flags: Flags): string[] {
  if (!emptiedFields) return [];
  return [oneLine(describeEmptied(emptiedFields)), emptiedAdvice(source, (...words) => commandLine(flags, ...words))];
}

/** Prints a run's summary, and why it is not complete and what to do. `stays` says that we wait for delayed tasks. */
export async function reportRun({ flags, out }: CommandContext, run: RunSummary, stays: boolean): Promise<void> {
  const reasons = reasonLines(run).map(oneLine);
  const isRefused = run.status === 'refused';
  // Not awaited yet, so that another run's lines cannot come between this one's.
  const printed = flags.json || !isRefused ? out.result(run, headline(run)) : undefined;
  if (isRefused) out.note(`weir: ${run.source} was not run: ${reasons.join(' ')}`);
  else
    for (const line of [...reasons, ...leftOut(run), ...nextSteps(run, flags, stays), ...fieldWarning(run, flags)])
      out.note(`  ${line}`);
  await printed;
}
