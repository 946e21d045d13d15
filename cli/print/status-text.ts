// A source's status for a person: the verdict first, then what to do, then the figures.

import type { DestinationReport, HostReport, SourceStatus } from '../../shared/app/status/report.js';
import {
  counted,
  formatCount,
  formatDuration,
  formatRate,
  formatShare,
  formatTime,
} from '../../shared/base/display.js';
import { oneLine } from '../../shared/base/terminal-text.js';

const HOSTS_SHOWN = 5;
const LABEL_WIDTH = 14;

type Parts = (string | false | null | undefined)[];

const joined = (parts: Parts): string => parts.filter(Boolean).join(', ');

function hostText(host: HostReport): string {
  const { rate, allowedRate, latencyMs, errorShare, heldUntil, slowedBy } = host;
  const figures = joined([
    rate !== null && formatRate(rate),
    allowedRate !== null && `limit ${formatRate(allowedRate)}`,
    latencyMs !== null && `${formatCount(latencyMs)} ms`,
    errorShare !== null && `${formatShare(errorShare)} errors`,
    slowedBy && `slowed (${slowedBy})`,
    heldUntil && `held until ${formatTime(heldUntil)}`,
  ]);
  return `${host.host}: ${figures || 'not measured yet'}`;
}

function destinationText({ destination, state, commit, rowsBehind, lagMs }: DestinationReport): string {
  return `${destination}: ${joined([
    state === 'current' ? 'up to date' : state,
    lagMs > 0 && `${counted(rowsBehind, 'row')} and ${formatDuration(lagMs)} to catch up`,
    commit > 0 ? `at commit ${commit}` : 'nothing loaded',
  ])}`;
}

function figuresOf(status: SourceStatus): [label: string, text: string][] {
  const { run, lastSuccess, nextRun, cursorLagMs, recentRuns, emptyRuns, hosts, skippedRuns } = status;
  const away = (time: string): string => formatDuration(Math.abs(Date.parse(status.at) - Date.parse(time)));
  const lines: [string, Parts][] = [
    [
      'open run',
      run
        ? [
            `${formatCount(run.done)} of ${counted(run.done + run.queued + run.failed, 'task')} done in ${away(run.start)}`,
            counted(run.requests, 'request'),
            `${counted(run.errors, 'error')} (${run.id})`,
          ]
        : [],
    ],
    ['last success', [lastSuccess ? `${away(lastSuccess.end)} ago (${formatTime(lastSuccess.end)})` : 'never']],
    [
      'next run',
      [
        nextRun ? `in ${away(nextRun)} (${formatTime(nextRun)})` : 'no schedule',
        skippedRuns > 0 && `${formatCount(skippedRuns)} skipped so far`,
      ],
    ],
    ['cursor lag', [cursorLagMs !== null && formatDuration(cursorLagMs)]],
    [
      'backlog',
      [
        `${formatCount(status.backlog)} to fetch`,
        `${formatCount(status.waitingTasks)} waiting`,
        `${formatCount(status.failedTasks)} failed`,
      ],
    ],
    ['rows', [`${formatCount(status.rows)} sealed`, `${formatCount(status.unsealedRows)} not yet sealed`]],
    [
      'new rows',
      [
        recentRuns.length > 0 && `${recentRuns.map(({ rows }) => formatCount(rows)).join(' | ')} (newest run first)`,
        emptyRuns > 0 && `${counted(emptyRuns, 'empty run')} in a row`,
      ],
    ],
    ...status.destinations.map((one, at): [string, Parts] => [at === 0 ? 'destinations' : '', [destinationText(one)]]),
    ...hosts.slice(0, HOSTS_SHOWN).map((host, at): [string, Parts] => [at === 0 ? 'hosts' : '', [hostText(host)]]),
    ['', [hosts.length > HOSTS_SHOWN && `and ${hosts.length - HOSTS_SHOWN} more, in --json`]],
    ['stuck workers', status.stuckWorkers.map(({ worker, since }) => `${worker} for ${away(since)}`)],
  ];
  return lines.flatMap(([label, parts]): [string, string][] => (joined(parts) ? [[label, joined(parts)]] : []));
}

export function statusLines(status: SourceStatus): string[] {
  const { source, state, healthy, findings } = status;
  const line = (label: string, text: string): string => `  ${label.padEnd(LABEL_WIDTH)}${oneLine(text)}`;
  if (state === 'new' && findings.length === 0 && status.backlog === 0) {
    const next = status.nextRun ? `, next at ${formatTime(status.nextRun)}` : '';
    return [`${source}: no run yet${next}`];
  }
  return [
    `${source}: ${healthy ? 'healthy' : 'UNHEALTHY'}, ${state === 'new' ? 'no run yet' : state}`,
    ...findings.flatMap(({ check, doubt, level, message, advice }) => [
      `  ${level === 'problem' ? '!' : '-'} ${doubt ? `${check} (${doubt})` : check}: ${oneLine(message)}`,
      `    ${oneLine(advice)}`,
    ]),
    ...figuresOf(status).map(([label, text]) => line(label, text)),
  ];
}

export function verdictLine(statuses: readonly SourceStatus[]): string {
  const ill = statuses.filter(({ healthy }) => !healthy).map(({ source }) => source);
  const all = counted(statuses.length, 'source');
  return ill.length > 0 ? `Unhealthy: ${ill.join(', ')} (${ill.length} of ${all}).` : `No problem in ${all}.`;
}
