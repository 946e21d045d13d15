import type { ComponentChildren, VNode } from 'preact';
import type { OpenRun, SourceStatus } from '../../../shared/app/status/report.js';
import { counted, formatCount, formatDuration } from '../../../shared/base/display.js';
import { Badge, Prose, Relative } from './parts.js';

export function Verdict({ status: { healthy, state } }: { status: SourceStatus }): VNode {
  if (!healthy) return <Badge tone="bad">unhealthy</Badge>;
  return state === 'new' ? <Badge tone="plain">no run yet</Badge> : <Badge tone="good">healthy</Badge>;
}

function Progress({ run, now }: { run: OpenRun; now: string }): VNode {
  const total = run.done + run.failed + run.queued;
  return (
    <label class="progress">
      <span>
        <code>{run.id}</code> began <Relative time={run.start} now={now} />: {formatCount(run.done)} of{' '}
        {counted(total, 'task')} done, {counted(run.requests, 'request')}, {counted(run.errors, 'error')}
      </span>
      <progress max={Math.max(1, total)} value={run.done + run.failed} />
    </label>
  );
}

function Figures({ status }: { status: SourceStatus }): VNode {
  const { at, lastSuccess, nextRun, cursorLagMs, recentRuns, emptyRuns, skippedRuns } = status;
  const figures: [string, ComponentChildren, string][] = [
    ['Last success', lastSuccess ? <Relative time={lastSuccess.end} now={at} /> : 'never', ''],
    [
      'Next run',
      nextRun ? <Relative time={nextRun} now={at} /> : '–',
      nextRun ? `${formatCount(skippedRuns)} skipped` : 'no schedule',
    ],
    [
      'Cursor lag',
      cursorLagMs === null ? '–' : formatDuration(cursorLagMs),
      cursorLagMs === null ? 'no time cursor' : '',
    ],
    [
      'Backlog',
      formatCount(status.backlog),
      `${formatCount(status.waitingTasks)} waiting, ${formatCount(status.failedTasks)} failed`,
    ],
    ['Rows', formatCount(status.rows), `${formatCount(status.unsealedRows)} not yet sealed`],
    [
      'New in last run',
      recentRuns[0] ? formatCount(recentRuns[0].rows) : '–',
      emptyRuns > 0 ? `${formatCount(emptyRuns)} empty in a row` : '',
    ],
  ];
  return (
    <dl class="figures">
      {figures.map(([label, value, note]) => (
        <div>
          <dt>{label}</dt>
          <dd>
            {value} <small>{note}</small>
          </dd>
        </div>
      ))}
    </dl>
  );
}

export function Health({ status }: { status: SourceStatus }): VNode {
  const { source, state, run, findings, stuckWorkers, at } = status;
  return (
    <>
      <div class="title">
        <h1>{source}</h1>
        <Verdict status={status} />
        {state === 'running' && <Badge tone="busy">running</Badge>}
        {state === 'paused' && <Badge tone="warn">paused</Badge>}
      </div>
      {findings.map(({ check, doubt, level, message, advice }) => (
        <div key={doubt ?? check} class={`finding ${level === 'problem' ? 'bad' : 'warn'}`}>
          <strong>{message}</strong> <small>{doubt ? `${check}: ${doubt}` : check}</small>
          <p>
            <Prose text={advice} />
          </p>
          {check === 'stuck-workers' &&
            stuckWorkers.map(({ worker, since }) => (
              <p>
                <code>{worker}</code> began failing <Relative time={since} now={at} />
              </p>
            ))}
        </div>
      ))}
      {run && <Progress run={run} now={at} />}
      <Figures status={status} />
    </>
  );
}
