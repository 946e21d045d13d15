// Puts a source's state, and the progress of its open run, into words.
import type { VNode } from 'preact';
import type { Activity, RunKind, RunSummary } from '../../../shared/app/read/detail-types.js';
import { counted, formatCount, formatDuration, formatShare } from '../../../shared/base/display.js';
import type { SourceView } from '../calls.js';
import { Badge, Relative, type Tone } from './parts.js';
import { linkTo } from './route.js';

export const KINDS: Record<RunKind, string> = {
  run: 'Run',
  full: 'Full run',
  backfill: 'Backfill',
  retry: 'Retry',
  add: 'Added URLs',
};

export const RUN_TONES: Record<RunSummary['status'], Tone> = {
  complete: 'good',
  partial: 'warn',
  cancelled: 'plain',
  refused: 'bad',
};

/** In the order in which they need a look. */
const TONES: Record<Activity, Tone> = {
  killed: 'bad',
  stalled: 'bad',
  held: 'warn',
  paused: 'warn',
  running: 'busy',
  starting: 'busy',
  waiting: 'busy',
  new: 'plain',
  idle: 'good',
};

/** The words on a source's badges. */
export function labelsOf({ healthy, activity }: SourceView): [label: string, tone: Tone][] {
  const doing: [string, Tone] = [
    { idle: 'healthy', new: 'no run yet' }[activity as string] ?? activity,
    TONES[activity],
  ];
  if (healthy) return [doing];
  return activity === 'idle' ? [['unhealthy', 'bad']] : [['unhealthy', 'bad'], doing];
}

export function State({ view }: { view: SourceView }): VNode {
  return (
    <span class="badges">
      {labelsOf(view).map(([label, tone]) => (
        <Badge tone={tone}>{label}</Badge>
      ))}
    </span>
  );
}

export function byUrgency(a: SourceView, b: SourceView): number {
  const rank = ({ activity }: SourceView): number => Object.keys(TONES).indexOf(activity);
  return Number(a.healthy) - Number(b.healthy) || rank(a) - rank(b) || a.source.localeCompare(b.source);
}

/** A share only where the source can tell its total. Otherwise the queue says nothing of how much is left. */
function progressText({ run, total }: SourceView): string {
  if (!run) return '';
  const failed = run.failed > 0 ? `, ${formatCount(run.failed)} failed` : '';
  if (total === null) return `${counted(run.done, 'task')} done, ${formatCount(run.queued)} queued${failed}`;
  const share = formatShare((run.done + run.failed) / total);
  return `${formatCount(run.done)} of ${counted(total, 'task')} done (${share})${failed}`;
}

/** Why a source that is not simply running or idle stands still. */
function standstillOf({ activity, hosts, at, nextRun }: SourceView): string | undefined {
  const held = hosts.find(({ heldUntil }) => heldUntil);
  if (activity === 'held' && held?.heldUntil)
    return `${held.host} has asked for a pause, which ends in ${formatDuration(Date.parse(held.heldUntil) - Date.parse(at))}.`;
  if (activity === 'paused')
    return `Nothing is fetched${nextRun ? ', and no schedule fires,' : ''} until it is resumed.`;
  return activity === 'waiting' ? "It waits for a task that is due later, or for its parent's run." : undefined;
}

export function reasonOf(view: SourceView): string {
  const { findings, healthy, activity, run } = view;
  const problems = findings.filter(({ level }) => level === 'problem');
  const more = problems.length > 1 ? ` And ${counted(problems.length - 1, 'more problem')}.` : '';
  const stall = findings.find(({ check }) => check === 'stalled-run');
  if (!healthy) return `${problems[0]?.message}${more}`;
  const doing = standstillOf(view) ?? stall?.message ?? (run ? progressText(view) : findings[0]?.message);
  return doing ?? (activity === 'new' ? 'It has not run yet.' : '');
}

export function Progress({ view }: { view: SourceView }): VNode | null {
  const { source, run, total, queuedRun, activity, at } = view;
  const standstill = standstillOf(view);
  if (!run) return standstill ? <div class="finding warn">{standstill}</div> : null;
  return (
    <section class="progress" aria-label="Open run">
      <div class="spread">
        <strong>{progressText(view)}</strong>
        <small>
          <a href={linkTo({ source, run: run.id })}>
            {KINDS[run.kind]} {run.id}
          </a>{' '}
          began <Relative time={run.start} now={at} />: {counted(run.requests, 'request')},{' '}
          {counted(run.errors, 'error')}
        </small>
      </div>
      {total !== null && <progress aria-label="Share done" max={total} value={run.done + run.failed} />}
      {total === null && activity === 'running' && <div class="stripes" title="The total is not known" />}
      {standstill && <p>{standstill}</p>}
      {queuedRun && <p>{KINDS[queuedRun.kind]}: queued until this run ends.</p>}
    </section>
  );
}
