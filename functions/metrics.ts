// Embedded metrics: lines in the log, so that they cost no call and need no permission.

import { Metrics, MetricUnit } from '@aws-lambda-powertools/metrics';
import pMap from 'p-map';
import {
  CHECK_METRICS,
  DOUBT_METRIC,
  hasLoads,
  LOAD_METRICS,
  NAMESPACE,
  UNSENT_METRIC,
  WORK_METRICS,
  wantsMetrics,
} from '../shared/app/status/metrics.js';
import { lagOf, type SourceStatus } from '../shared/app/status/report.js';
import { noteSchedule } from '../shared/app/status/schedule-note.js';
import { readStatus } from '../shared/app/status/status.js';
import { messageOf } from '../shared/base/errors.js';
import type { Config } from '../shared/config/config.js';
import { destinationsOf } from '../shared/config/destinations.js';
import { stackName } from '../shared/config/stack-name.js';
import { parseMessage } from '../shared/engine/state/messages.js';
import type { Engine } from '../shared/engine/worker/engine.js';

export const ON_CALL = { isAws: true, weir: (...words: string[]): string => `\`weir ${words.join(' ')} --aws\`` };

function publish(
  config: Config,
  values: [name: string, value: number][],
  defaultDimensions?: Record<string, string>,
): void {
  const metrics = new Metrics({
    namespace: NAMESPACE,
    serviceName: stackName(config),
    ...(defaultDimensions && { defaultDimensions }),
  });
  for (const [name, value] of values)
    metrics.addMetric(name, name.endsWith('Seconds') ? MetricUnit.Seconds : MetricUnit.Count, value);
  metrics.publishStoredMetrics();
}

function totalEffort({ watch }: Pick<Engine, 'watch'>): { requests: number; errors: number } {
  const efforts = [...watch.efforts.values()];
  const total = (name: 'requests' | 'errors'): number => efforts.reduce((sum, effort) => sum + effort[name], 0);
  return { requests: total('requests'), errors: total('errors') };
}

/** Publishes the requests that `work` makes. A turn of the keeper makes none, and so adds no line. */
export async function metered<T>(engine: Pick<Engine, 'config' | 'watch'>, work: () => Promise<T>): Promise<T> {
  const before = totalEffort(engine);
  const result = await work();
  const { requests, errors } = totalEffort(engine);
  if (engine.config.aws.monitoring.dashboard && requests + errors > before.requests + before.errors) {
    publish(engine.config, [
      [WORK_METRICS.requests, requests - before.requests],
      [WORK_METRICS.errors, errors - before.errors],
    ]);
  }
  return result;
}

function workFigures(statuses: SourceStatus[]): [string, number][] {
  return [
    [WORK_METRICS.rows, statuses.reduce((sum, { rows }) => sum + rows, 0)],
    [WORK_METRICS.backlog, statuses.reduce((sum, { backlog }) => sum + backlog, 0)],
    [WORK_METRICS.lag, Math.round(Math.max(0, ...statuses.map((status) => lagOf(status) ?? 0)) / 1000)],
  ];
}

function loadFigures({ aws }: Config, statuses: SourceStatus[]): [string, number][] {
  const behind = statuses.filter(({ findings }) =>
    findings.some(({ check, level }) => check === 'destination-behind' && level === 'problem'),
  );
  const lagMs = Math.max(0, ...statuses.flatMap(({ destinations }) => destinations.map((one) => one.lagMs)));
  const lag: [string, number] = [LOAD_METRICS.lag, Math.round(lagMs / 1000)];
  return [[LOAD_METRICS.behind, behind.length], ...(aws.monitoring.dashboard ? [lag] : [])];
}

/** The metrics say that something is wrong, and the log says what and where. */
export async function publishHealth(engine: Engine): Promise<void> {
  const { config } = engine;
  await pMap(Object.values(config.sources), (source) => noteSchedule(engine, source), { concurrency: 4 });
  if (!wantsMetrics(config.aws)) return;
  const statuses = await pMap(
    Object.values(config.sources),
    (source) => readStatus(engine, source, ON_CALL, destinationsOf(config.destinations, source.name, true)),
    {
      concurrency: 4,
    },
  );
  const problems = statuses.flatMap(({ source, findings }) =>
    findings.filter(({ level }) => level === 'problem').map((finding) => ({ source, ...finding })),
  );
  for (const { source, check, doubt, message, advice } of problems)
    engine.log('warn', 'source unhealthy', { source, check, doubt, problem: message, advice });
  const counts = Object.entries(CHECK_METRICS).map(([check, name]): [string, number] => [
    name,
    new Set(problems.filter((problem) => problem.check === check).map(({ source }) => source)).size,
  ]);
  const unsent = problems.filter(({ check }) => check === 'unsent-events').length;
  if (unsent > 0) counts.push([UNSENT_METRIC, unsent]);
  if (hasLoads(config)) counts.push(...loadFigures(config, statuses));
  publish(config, [...counts, ...(config.aws.monitoring.dashboard ? workFigures(statuses) : [])]);
  const doubts = problems.flatMap(({ doubt }) => doubt ?? []);
  for (const kind of new Set(doubts))
    publish(config, [[DOUBT_METRIC, doubts.filter((doubt) => doubt === kind).length]], { kind });
}

/** On the five-minute schedule's message, health is published before the keepers run, since they may take long. */
export async function publishHealthIfScheduled(engine: Engine, body: string): Promise<void> {
  const message = parseMessage(body);
  if (message?.type !== 'keep' || message.source !== undefined) return;
  await publishHealth(engine).catch((error: unknown) =>
    engine.log('error', 'The health of the sources could not be read.', { error: messageOf(error) }),
  );
}
