import type { VNode } from 'preact';
import type { RunSummary, Sample, ShardLine } from '../../../shared/app/read/detail-types.js';
import type { HostReport, SourceStatus } from '../../../shared/app/status/report.js';
import { formatBytes, formatCount, formatDuration, formatRate, formatShare } from '../../../shared/base/display.js';
import { Badge, Card, type Column, Relative, Table, type Tone } from './parts.js';

const TONES: Record<RunSummary['status'], Tone> = {
  complete: 'good',
  partial: 'warn',
  cancelled: 'plain',
  refused: 'bad',
};

function notesOf({ reasons, emptiedFields = [] }: RunSummary): string {
  const fields = emptiedFields.map(({ field }) => field).join(', ');
  return [...reasons, ...(fields ? [`Mostly null: ${fields}.`] : [])].join(' ');
}

export function Runs({ runs, status }: { runs: RunSummary[]; status: SourceStatus }): VNode {
  const count = (
    heading: string,
    name: 'requests' | 'errors' | 'inserts' | 'updates' | 'deletes',
  ): Column<RunSummary> => ({
    heading,
    kind: 'number',
    cell: (run) => formatCount(run[name]),
  });
  const columns: Column<RunSummary>[] = [
    { heading: 'Run', kind: 'code', cell: ({ id }) => id },
    { heading: 'Kind', cell: ({ kind }) => kind },
    { heading: 'Status', cell: (run) => <Badge tone={TONES[run.status]}>{run.status}</Badge> },
    { heading: 'Ended', cell: ({ end }) => <Relative time={end} now={status.at} /> },
    { heading: 'Took', kind: 'number', cell: ({ start, end }) => formatDuration(Date.parse(end) - Date.parse(start)) },
    count('Requests', 'requests'),
    count('Errors', 'errors'),
    count('New', 'inserts'),
    count('Changed', 'updates'),
    count('Deleted', 'deletes'),
    { heading: 'Notes', kind: 'long', cell: notesOf },
  ];
  return (
    <Card title="Runs">
      <Table items={runs} columns={columns} empty={`No run has ended yet. \`weir run ${status.source}\` starts one.`} />
    </Card>
  );
}

export function Hosts({ status: { hosts, at } }: { status: SourceStatus }): VNode {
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

export function Shards({ shards, now }: { shards: ShardLine[]; now: string }): VNode {
  const columns: Column<ShardLine>[] = [
    { heading: 'Path', kind: 'code', cell: ({ path }) => path },
    { heading: 'Rows', kind: 'number', cell: ({ rows }) => formatCount(rows) },
    { heading: 'Size', kind: 'number', cell: ({ bytes }) => formatBytes(bytes) },
    { heading: 'Sealed', cell: ({ sealedAt }) => <Relative time={sealedAt} now={now} /> },
  ];
  return (
    <Card title="Newest shards">
      <Table items={shards} columns={columns} empty="No shard is sealed yet." />
    </Card>
  );
}

export function Rows({ sample }: { sample: Sample }): VNode {
  const columns = sample.columns.map(
    (heading, at): Column<Sample['rows'][number]> => ({ heading, kind: 'long', cell: (row) => row[at] }),
  );
  return (
    <Card title="Newest rows">
      <Table items={sample.rows} columns={columns} empty={sample.error ?? 'No row is sealed yet.'} />
    </Card>
  );
}
