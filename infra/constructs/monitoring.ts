import { Duration, Stack } from 'aws-cdk-lib';
import {
  AlarmStatusWidget,
  Dashboard,
  GraphWidget,
  type IAlarm,
  type IMetric,
  LogQueryWidget,
  MathExpression,
} from 'aws-cdk-lib/aws-cloudwatch';
import type { Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import { Construct } from 'constructs';
import {
  CHECK_METRICS,
  DOUBT_METRIC,
  hasLoads,
  LOAD_METRICS,
  NAMESPACE,
  WORK_METRICS,
} from '../../shared/app/status/metrics.js';
import type { ConfigOutline } from '../../shared/config/config.js';
import { stackName } from '../../shared/config/stack-name.js';
import { Alarms, stackMetric } from './alarms.js';
import type { Queues } from './queues.js';

export interface MonitoringProps {
  outline: ConfigOutline;
  queues: Queues;
  fetcher: LambdaFunction;
}

const FULL_WIDTH = 24;

/** The alarms and the dashboard, as far as `aws.monitoring` wants them. */
export class Monitoring extends Construct {
  constructor(scope: Construct, id: string, props: MonitoringProps) {
    super(scope, id);
    const { outline, queues } = props;
    const wanted = outline.aws.monitoring;
    const alarms = wanted.alarms ? new Alarms(this, 'Alarms', { outline, deadLetters: queues.deadLetters }).all : [];
    if (wanted.dashboard) this.addDashboard(props, alarms);
  }

  private addDashboard({ outline, queues, fetcher }: MonitoringProps, alarms: IAlarm[]): void {
    const peak = (name: string): IMetric => stackMetric(outline, name, 'Maximum');
    const sum = (name: string): IMetric => stackMetric(outline, name, 'Sum');
    const graph = (title: string, left: IMetric[], right: IMetric[] = []): GraphWidget =>
      new GraphWidget({ title, left, right, width: FULL_WIDTH / 3, leftYAxis: { min: 0 }, rightYAxis: { min: 0 } });
    const derived = (label: string, expression: string, usingMetrics: Record<string, IMetric>): IMetric =>
      new MathExpression({ label, expression, usingMetrics });
    const [requests, errors] = [sum(WORK_METRICS.requests), sum(WORK_METRICS.errors)];
    const doubtSeries = `{${NAMESPACE},kind,service} MetricName="${DOUBT_METRIC}" service="${stackName(outline)}"`;

    new Dashboard(this, 'Dashboard', {
      // Dashboards are global, and one config may be deployed to several regions.
      dashboardName: `${stackName(outline)}-${Stack.of(this).region}`,
      defaultInterval: Duration.days(1),
      widgets: [
        ...(alarms.length > 0 ? [[new AlarmStatusWidget({ title: 'Alarms', alarms, width: FULL_WIDTH })]] : []),
        [
          graph('Throughput', [requests], [derived('New rows', 'DIFF(total)', { total: peak(WORK_METRICS.rows) })]),
          graph('Errors', [errors], [derived('% of requests', '100 * errors / requests', { errors, requests })]),
          graph('Greatest lag', [peak(WORK_METRICS.lag), ...(hasLoads(outline) ? [peak(LOAD_METRICS.lag)] : [])]),
        ],
        [
          graph(
            'Backlog',
            [peak(WORK_METRICS.backlog)],
            [queues.deadLetters.metricApproximateNumberOfMessagesVisible()],
          ),
          graph('Unhealthy sources', Object.values(CHECK_METRICS).map(peak)),
          graph('Fetcher', [fetcher.metricInvocations()], [fetcher.metricErrors(), fetcher.metricThrottles()]),
        ],
        [
          graph('Doubts, by kind', [derived('', `SEARCH('${doubtSeries}', 'Maximum', 300)`, {})]),
          new LogQueryWidget({
            title: 'Problems, by source',
            logGroupNames: [fetcher.logGroup.logGroupName],
            queryLines: [
              'filter message = "source unhealthy"',
              'stats latest(@timestamp) as seen, latest(problem) as what, latest(advice) as remedy by source, check, doubt',
              'sort seen desc',
            ],
            width: (2 * FULL_WIDTH) / 3,
          }),
        ],
      ],
    });
  }
}
