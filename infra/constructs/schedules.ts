import { Duration, Stack } from 'aws-cdk-lib';
import { PolicyStatement, Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import { CfnSchedule, ContextAttribute } from 'aws-cdk-lib/aws-scheduler';
import { Construct } from 'constructs';
import type { ConfigOutline } from '../../shared/config/config.js';
import { Handler } from './handler.js';
import type { Queues } from './queues.js';
import { translateSchedule } from './schedule-expressions.js';
import type { Storage } from './storage.js';

export interface SchedulesProps {
  outline: ConfigOutline;
  code: string;
  environment: Record<string, string>;
  storage: Storage;
  queues: Queues;
  key: IKey | undefined;
}

/**
 * The sources' schedules, the function that they invoke, and the periodic message that wakes a keeper whose own was
 * lost.
 */
export class Schedules extends Construct {
  private readonly role: Role;

  constructor(scope: Construct, id: string, props: SchedulesProps) {
    super(scope, id);
    this.role = new Role(this, 'Role', {
      assumedBy: new ServicePrincipal('scheduler.amazonaws.com', {
        conditions: { StringEquals: { 'aws:SourceAccount': Stack.of(this).account } },
      }),
    });
    this.scheduleKeeper(props);
    if (Object.values(props.outline.sources).some((source) => source.schedule)) this.scheduleSources(props);
  }

  private scheduleKeeper({ queues, key }: SchedulesProps): void {
    const arn = queues.work.queueArn;
    this.role.addToPolicy(new PolicyStatement({ actions: ['sqs:SendMessage'], resources: [arn] }));
    key?.grant(this.role, 'kms:Decrypt', 'kms:GenerateDataKey');
    this.addSchedule('Keep', { scheduleExpression: 'rate(5 minutes)' }, arn, { type: 'keep' });
  }

  private scheduleSources({ outline, code, environment, storage, queues, key }: SchedulesProps): void {
    const scheduler = new Handler(this, 'Scheduler', {
      description: `Starts the scheduled runs of ${outline.name}`,
      code,
      timeout: Duration.minutes(1),
      memorySize: 256,
      environment,
      key,
      logRetentionMs: outline.aws.logRetention,
      recursive: false,
    });
    storage.grantTable(scheduler.role, ['GetItem', 'PutItem']);
    scheduler.allow(['sqs:SendMessage'], [queues.work.queueArn]);
    const arn = scheduler.function.functionArn;
    this.role.addToPolicy(new PolicyStatement({ actions: ['lambda:InvokeFunction'], resources: [arn] }));

    for (const source of Object.values(outline.sources)) {
      if (!source.schedule) continue;
      const { expressions, timeZone, everyMs } = translateSchedule(source.schedule, source.timeZone);
      // The run's id comes from the scheduled time, which stays the same when an event is delivered again.
      const input = { source: source.name, time: ContextAttribute.scheduledTime, everyMs };
      for (const [index, scheduleExpression] of expressions.entries()) {
        const when = { scheduleExpression, scheduleExpressionTimezone: timeZone };
        this.addSchedule(`Source/${source.name}/${index}`, when, arn, input);
      }
    }
  }

  private addSchedule(
    id: string,
    when: { scheduleExpression: string; scheduleExpressionTimezone?: string },
    arn: string,
    input: object,
  ): void {
    const schedule = new CfnSchedule(this, id, {
      ...when,
      flexibleTimeWindow: { mode: 'OFF' },
      target: { arn, roleArn: this.role.roleArn, input: JSON.stringify(input) },
    });
    // It may fire as soon as it exists, so the role's policy must be there first.
    schedule.node.addDependency(this.role);
  }
}
