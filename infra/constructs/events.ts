import { Stack } from 'aws-cdk-lib';
import { CfnRule, EventBus, type EventPattern, type IEventBus } from 'aws-cdk-lib/aws-events';
import { type IRole, PolicyStatement, Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import { Construct } from 'constructs';
import type { EventDetails } from '../../shared/engine/worker/events/types.js';
import { EVENT_SOURCE, RECEIVED, SENT } from '../../shared/store/ports/events.js';
import type { Queues } from './queues.js';

export interface EventsProps {
  busName: string;
  /** The deployment's name in events. */
  stack: string;
  /** The role that seals shards and closes runs. */
  sender: IRole;
  queues: Queues;
  key: IKey | undefined;
}

/** Lets the fetcher send its two events, and brings the two that are sent to this deployment to the work queue. */
export class Events extends Construct {
  readonly bus: IEventBus;

  constructor(scope: Construct, id: string, { busName, stack, sender, queues, key }: EventsProps) {
    super(scope, id);
    this.bus = EventBus.fromEventBusName(this, 'Bus', busName);
    sender.addToPrincipalPolicy(
      new PolicyStatement({
        actions: ['events:PutEvents'],
        resources: [this.bus.eventBusArn],
        conditions: {
          'ForAllValues:StringEquals': { 'events:source': [EVENT_SOURCE], 'events:detail-type': Object.values(SENT) },
        },
      }),
    );

    // A role rather than a queue policy, which would need a change to the policy of a key that is not ours.
    const role = new Role(this, 'Role', {
      assumedBy: new ServicePrincipal('events.amazonaws.com', {
        conditions: { StringEquals: { 'aws:SourceAccount': Stack.of(this).account } },
      }),
    });
    role.addToPolicy(new PolicyStatement({ actions: ['sqs:SendMessage'], resources: [queues.work.queueArn] }));
    key?.grant(role, 'kms:Decrypt', 'kms:GenerateDataKey');
    const rule = new CfnRule(this, 'Requests', {
      description: `Brings requests for runs, and added URLs, to ${stack}`,
      eventBusName: busName,
      eventPattern: { source: [EVENT_SOURCE], 'detail-type': Object.values(RECEIVED), detail: { stack: [stack] } },
      targets: [{ id: 'Work', arn: queues.work.queueArn, roleArn: role.roleArn }],
    });
    rule.node.addDependency(role);
  }
}

/**
 * For a rule on one type of event of one deployment, and perhaps of only some of its sources.
 *
 * @example
 * ```ts
 * import { eventPattern } from '@weir-data/weir/cdk';
 *
 * const pattern = eventPattern('Shard Sealed', 'weir-shop-prod', ['pages']);
 * ```
 */
export function eventPattern(type: keyof EventDetails, stack: string, sources?: readonly string[]): EventPattern {
  return {
    source: [EVENT_SOURCE],
    detailType: [type],
    detail: { stack: [stack], ...(sources && { source: sources }) },
  };
}
