// A source's first tab: its figures, charts, latest runs, destinations and hosts.
import type { VNode } from 'preact';
import type { RunSummary } from '../../../shared/app/read/detail-types.js';
import type { DestinationReport, HostReport, SourceStatus } from '../../../shared/app/status/report.js';
import { counted, formatCount, formatDuration, formatRate, formatShare } from '../../../shared/base/display.js';
import type { SourceView } from '../calls.js';
import { Charts } from './charts.js';
import { Badge, Card, type Column, type Figure, Figures, Relative, Table, type Tone } from './parts.js';
import { linkTo } from './route.js';
import { Runs } from './runs.js';
import { type Point, runPoints } from './series.js';

const LATEST_RUNS = 5;
const CHARTED_RUNS = 60;

function figuresOf(view: SourceView): Figure[] {
  const { at, lastSuccess, nextRun, cursorLagMs, recentRuns, emptyRuns, skippedRuns, unsealedRows } = view;
  const skipped = skippedRuns > 0 && `${formatCount(skippedRuns)} skipped`;
  return [
    ['Last success', lastSuccess ? <Relative time={lastSuccess.end} now={at} /> : 'never'],
    ['Next run', nextRun ? <Relative time={nextRun} now={at} /> : '–', nextRun ? skipped : 'no schedule'],
    ['Cursor lag', cursorLagMs === null ? '–' : formatDuration(cursorLagMs), cursorLagMs === null && 'no time cursor'],
    [
      'Backlog',
      formatCount(view.backlog),
      `${formatCount(view.waitingTasks)} waiting, ${formatCount(view.failedTasks)} failed`,
    ],
    [
      'Rows',
      formatCount(view.rows),
      unsealedRows > 0 ? `${formatCount(unsealedRows)} not yet sealed` : counted(view.keys, 'live key'),
    ],
    [
      'Rows of the last run',
      recentRuns[0] ? formatCount(recentRuns[0].rows) : '–',
      emptyRuns > 0 && `${formatCount(emptyRuns)} empty in a row`,
    ],
  ];
}

const LOAD_TONES: Record<DestinationReport['state'], Tone> = {
  current: 'good',
  behind: 'warn',
  failed: 'bad',
  refused: 'bad',
};

function Destinations({ status: { destinations, at } }: { status: SourceStatus }): VNode {
  const columns: Column<DestinationReport>[] = [
    { heading: 'Destination', kind: 'name', cell: ({ destination }) => destination },
    { heading: 'State', cell: ({ state }) => <Badge tone={LOAD_TONES[state]}>{state}</Badge> },
    { heading: 'Rows behind', kind: 'number', cell: ({ rowsBehind }) => formatCount(rowsBehind) },
    { heading: 'Lag', kind: 'number', cell: ({ lagMs }) => (lagMs > 0 ? formatDuration(lagMs) : null) },
    { heading: 'Loaded', cell: ({ loadedAt }) => (loadedAt ? <Relative time={loadedAt} now={at} /> : 'never') },
    { heading: 'Error', kind: 'long', cell: ({ error }) => error },
  ];
  return (
    <Card title="Destinations">
      <Table items={destinations} columns={columns} empty="" look="stacked" />
    </Card>
  );
}

function Hosts({ status: { hosts, at } }: { status: SourceStatus }): VNode {
  const figure = (
    heading: string,
    of: (host: HostReport) => number | null,
    format: (value: number) => string,
  ): Column<HostReport> => ({
    heading,
    kind: 'number',
    cell(host) {
      const value = of(host);
      return value === null ? null : format(value);
    },
  });
  const stateOf = ({ heldUntil, slowedBy }: HostReport): VNode | null => {
    if (!heldUntil) return slowedBy ? <Badge tone="warn">slowed: {slowedBy}</Badge> : null;
    return (
      <Badge tone="warn">
        held, free <Relative time={heldUntil} now={at} />
      </Badge>
    );
  };
  const columns: Column<HostReport>[] = [
    { heading: 'Host', kind: 'code', cell: ({ host }) => host },
    figure('Rate', ({ rate }) => rate, formatRate),
    figure('Limit', ({ allowedRate }) => allowedRate, formatRate),
    figure(
      'Latency',
      ({ latencyMs }) => latencyMs,
      (ms) => `${formatCount(ms)} ms`,
    ),
    figure('Errors', ({ errorShare }) => errorShare, formatShare),
    { heading: 'Measured', cell: ({ measuredAt }) => measuredAt && <Relative time={measuredAt} now={at} /> },
    { heading: 'Pace', cell: stateOf },
  ];
  return (
    <Card title="Hosts">
      <Table items={hosts} columns={columns} empty="No host has been asked yet." />
    </Card>
  );
}

export function Summary({ view, runs, live }: { view: SourceView; runs: RunSummary[]; live: Point[] }): VNode {
  const all = runs.length > LATEST_RUNS && <a href={linkTo({ source: view.source, tab: 'runs' })}>All runs</a>;
  return (
    <>
      <Figures figures={figuresOf(view)} />
      <Charts live={live} byRun={runPoints(runs.slice(0, CHARTED_RUNS))} isRunning={view.state === 'running'} />
      {runs.length > 0 && <Runs view={view} runs={runs.slice(0, LATEST_RUNS)} action={all} />}
      {view.destinations.length > 0 && <Destinations status={view} />}
      {view.hosts.length > 0 && <Hosts status={view} />}
    </>
  );
}
