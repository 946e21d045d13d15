import { Duration } from 'aws-cdk-lib';
import { Alarm, type AlarmProps, ComparisonOperator, Metric, TreatMissingData } from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import { Topic } from 'aws-cdk-lib/aws-sns';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import { CHECK_METRICS, hasLoads, LOAD_METRICS, NAMESPACE, UNSENT_METRIC } from '../../shared/app/status/metrics.js';
import type { ConfigOutline } from '../../shared/config/config.js';
import { stackName } from '../../shared/config/stack-name.js';

type Alarmed = keyof typeof CHECK_METRICS;

/** The fetcher reports each source's health this often. */
const PERIOD = Duration.minutes(5);
const SILENT_PERIODS = 6;

/** `periods` is how many reports in a row must show a problem: 2 for a problem that may clear by itself. */
const CHECK_ALARMS: Record<Alarmed, { meaning: string; periods: number }> = {
  'stalled-run': { meaning: 'An open run has stopped moving.', periods: 2 },
  'missed-schedule': { meaning: 'A scheduled run never started.', periods: 1 },
  'incomplete-run': { meaning: 'A run was refused, or ended in doubt. The metric Doubts has the kind.', periods: 1 },
  shrunk: { meaning: 'A full walk found under half of the usual keys.', periods: 1 },
  'cut-off': { meaning: 'A built-in limit left links out of a walk.', periods: 1 },
  'emptied-fields': { meaning: 'A field that was nearly always filled is now mostly null.', periods: 1 },
  'error-rate': { meaning: "Too many of a source's requests go wrong.", periods: 2 },
  lag: { meaning: "A source's data is no longer fresh.", periods: 1 },
  backlog: { meaning: 'A source has more tasks to fetch than its backlog.warn.', periods: 2 },
  'empty-runs': { meaning: 'Run after run has brought no new row.', periods: 1 },
};

export function stackMetric(outline: ConfigOutline, metricName: string, statistic: 'Maximum' | 'Sum'): Metric {
  const dimensionsMap = { service: stackName(outline) };
  return new Metric({ namespace: NAMESPACE, metricName, dimensionsMap, statistic, period: PERIOD });
}

export interface AlarmsProps {
  outline: ConfigOutline;
  deadLetters: IQueue;
}

/** The alarms count findings from the same checks as `weir status`, so the two cannot disagree. */
export class Alarms extends Construct {
  readonly all: Alarm[] = [];

  constructor(scope: Construct, id: string, { outline, deadLetters }: AlarmsProps) {
    super(scope, id);
    const { alarmTopic } = outline.aws;
    const action = alarmTopic ? new SnsAction(Topic.fromTopicArn(this, 'Topic', alarmTopic)) : undefined;
    const add = (name: string, meaning: string, props: Pick<AlarmProps, 'metric'> & Partial<AlarmProps>): void => {
      const alarm = new Alarm(this, name, {
        alarmName: `${stackName(outline)}-${name}`,
        alarmDescription: `${meaning} Run \`weir status --aws\`, and see docs/runbook.md#${name} in Weir's package.`,
        threshold: 0,
        comparisonOperator: ComparisonOperator.GREATER_THAN_THRESHOLD,
        evaluationPeriods: 1,
        // A late report neither raises an alarm nor clears one. Silence has an alarm of its own.
        treatMissingData: TreatMissingData.IGNORE,
        ...props,
      });
      if (action) {
        alarm.addAlarmAction(action);
        alarm.addOkAction(action);
      }
      this.all.push(alarm);
    };

    // The count of messages sent would miss those that SQS moves there itself.
    add('dead-letters', 'A task has spent all its tries, or a message could not be handled.', {
      metric: deadLetters.metricApproximateNumberOfMessagesVisible({ period: PERIOD, statistic: 'Maximum' }),
    });
    for (const [check, { meaning, periods }] of Object.entries(CHECK_ALARMS)) {
      const metric = stackMetric(outline, CHECK_METRICS[check as Alarmed], 'Maximum');
      add(check, meaning, { metric, evaluationPeriods: periods });
    }
    add('unsent-events', 'The event bus refuses events, so they wait in the outbox.', {
      metric: stackMetric(outline, UNSENT_METRIC, 'Maximum'),
      evaluationPeriods: 2,
      treatMissingData: TreatMissingData.NOT_BREACHING,
    });
    if (hasLoads(outline)) {
      add('destination-behind', 'A load has failed or was refused, or a destination is 15 minutes behind.', {
        metric: stackMetric(outline, LOAD_METRICS.behind, 'Maximum'),
        evaluationPeriods: 2,
      });
    }
    add('no-heartbeat', 'The fetcher has not reported for 30 minutes, so the other alarms are blind.', {
      metric: stackMetric(outline, CHECK_METRICS['stalled-run'], 'Maximum').with({ statistic: 'SampleCount' }),
      comparisonOperator: ComparisonOperator.LESS_THAN_OR_EQUAL_TO_THRESHOLD,
      evaluationPeriods: SILENT_PERIODS,
      treatMissingData: TreatMissingData.BREACHING,
    });
  }
}
