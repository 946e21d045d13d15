// The metrics of `weir serve`. Their names and labels are fixed.

import { createServer } from 'node:http';
import { Counter, Gauge, Registry } from 'prom-client';
import type { Effort } from '../../../shared/app/app.js';
import {
  CHECKS,
  type DestinationReport,
  type HostReport,
  type SourceStatus,
} from '../../../shared/app/status/report.js';
import { DOUBT_KINDS } from '../../../shared/base/doubts/doubt.js';
import { messageOf } from '../../../shared/base/errors.js';
import { type Listening, listen } from './listen.js';

/** Null leaves the series out. */
type Reading<Of> = [name: string, help: string, read: (of: Of) => number | boolean | null | undefined];

const seconds = (ms: number | null): number | null => ms && ms / 1000;
const timestamp = (time: string | null | undefined): number | null => (time ? Date.parse(time) / 1000 : null);

const OF_SOURCE: Reading<SourceStatus>[] = [
  ['healthy', '1 unless a check finds a problem.', (status) => status.healthy],
  ['paused', '1 while the source is paused.', (status) => status.state === 'paused'],
  ['run_open', '1 while a run is open.', (status) => status.run !== null],
  ['backlog_tasks', 'Tasks that are still to be fetched.', (status) => status.backlog],
  ['waiting_tasks', 'Tasks in a delay tier.', (status) => status.waitingTasks],
  ['failed_tasks', 'Tasks that have failed.', (status) => status.failedTasks],
  ['unsealed_rows', 'Records that are staged and not yet sealed.', (status) => status.unsealedRows],
  ['rows_total', 'Rows sealed.', (status) => status.rows],
  ['skipped_runs_total', 'Scheduled runs that were skipped.', (status) => status.skippedRuns],
  ['last_run_rows', 'New rows of the last run.', (status) => status.recentRuns[0]?.rows],
  ['empty_runs', 'Runs in a row with no new row.', (status) => status.emptyRuns],
  ['emptied_fields', 'Fields that have turned mostly null.', (status) => status.emptiedFields.length],
  ['stuck_workers', 'Workers with no success for five minutes.', (status) => status.stuckWorkers.length],
  ['cursor_lag_seconds', 'How far the cursor is behind.', (status) => seconds(status.cursorLagMs)],
  ['last_success_timestamp_seconds', 'End of the last complete run.', (status) => timestamp(status.lastSuccess?.end)],
  ['next_run_timestamp_seconds', 'When the schedule fires next.', (status) => timestamp(status.nextRun)],
];

const OF_HOST: Reading<HostReport>[] = [
  ['host_requests_per_second', 'The rate that the host last got.', (host) => host.rate],
  ['host_allowed_requests_per_second', 'The rate that it may get now.', (host) => host.allowedRate],
  [
    'host_latency_seconds',
    "The geometric mean of the host's latest response times.",
    (host) => seconds(host.latencyMs),
  ],
  ['host_error_ratio', "The share of errors in the host's latest responses.", (host) => host.errorShare],
];

const OF_DESTINATION: Reading<DestinationReport>[] = [
  ['destination_rows_behind', 'Sealed rows that the destination lacks.', (one) => one.rowsBehind],
  ['destination_lag_seconds', 'The age of the oldest commit that it needs.', (one) => seconds(one.lagMs)],
  ['destination_failing', '1 if its last load failed or was refused.', (one) => one.error !== null],
];

const OF_PROCESS: Reading<Effort | undefined>[] = [
  ['requests_total', 'Requests that this process sent.', (effort) => effort?.requests ?? 0],
  ['errors_total', 'Tries of this process that went wrong.', (effort) => effort?.errors ?? 0],
  ['tasks_done_total', 'Tasks that this process did.', (effort) => effort?.done ?? 0],
];

const OF_CHECK: Reading<boolean>[] = [['problem', '1 while this check finds a problem.', (isFound) => isFound]];

const OF_DOUBT: Reading<boolean>[] = [['doubt', '1 while a doubt of this kind stands.', (stands) => stands]];

function exposition(statuses: readonly SourceStatus[], efforts: ReadonlyMap<string, Effort>): Promise<string> {
  const registry = new Registry();
  function add<Of>(readings: Reading<Of>[], labelNames: string[], series: [labels: string[], of: Of][]): void {
    for (const [name, help, read] of readings) {
      const options = { name: `weir_${name}`, help, labelNames, registers: [registry] };
      const metric = name.endsWith('_total') ? new Counter(options) : new Gauge(options);
      for (const [labels, of] of series) {
        const value = read(of);
        if (value !== null && value !== undefined) metric.labels(...labels).inc(Number(value));
      }
    }
  }
  const hasProblem = ({ findings }: SourceStatus, name: string): boolean =>
    findings.some(({ check, level }) => check === name && level === 'problem');
  const each = <Of>(series: (status: SourceStatus) => [string[], Of][]): [string[], Of][] => statuses.flatMap(series);

  add(
    OF_SOURCE,
    ['source'],
    each((status) => [[[status.source], status]]),
  );
  add(
    OF_PROCESS,
    ['source'],
    each(({ source }) => [[[source], efforts.get(source)]]),
  );
  add(
    OF_HOST,
    ['source', 'host'],
    each(({ source, hosts }) => hosts.map((host) => [[source, host.host], host])),
  );
  add(
    OF_DESTINATION,
    ['source', 'destination'],
    each(({ source, destinations }) => destinations.map((one) => [[source, one.destination], one])),
  );
  add(
    OF_CHECK,
    ['source', 'check'],
    each((status) => CHECKS.map((name) => [[status.source, name], hasProblem(status, name)])),
  );
  add(
    OF_DOUBT,
    ['source', 'kind'],
    each(({ source, findings }) =>
      DOUBT_KINDS.map((kind) => [[source, kind], findings.some(({ doubt }) => doubt === kind)]),
    ),
  );
  return registry.metrics();
}

export interface MetricsOptions {
  host: string;
  port: number;
  statuses(): Promise<SourceStatus[]>;
  efforts: ReadonlyMap<string, Effort>;
}

export function serveMetrics({ host, port, statuses, efforts }: MetricsOptions): Promise<Listening> {
  const server = createServer(async ({ method, url }, response) => {
    const reply = (status: number, body: string): void =>
      void response.writeHead(status, { 'content-type': Registry.PROMETHEUS_CONTENT_TYPE }).end(body);
    if (url?.split('?')[0] !== '/metrics') return reply(404, 'The metrics are at /metrics.\n');
    if (method !== 'GET' && method !== 'HEAD') return reply(405, 'Use GET.\n');
    try {
      reply(200, await exposition(await statuses(), efforts));
    } catch (error) {
      reply(500, `${messageOf(error)}\n`);
    }
  });
  return listen(server, host, port, '--metrics');
}
