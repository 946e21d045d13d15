// Weir, and a function that is given each sealed shard. Every consumer has a rule and a queue of its own, so a slow or
// broken one holds up neither Weir nor the others.
import { join } from 'node:path';
import { eventPattern, Weir } from '@weir-data/weir/cdk';
import { Duration, Stack } from 'aws-cdk-lib';
import { Rule } from 'aws-cdk-lib/aws-events';
import { SqsQueue } from 'aws-cdk-lib/aws-events-targets';
import { Code, Function as LambdaFunction, Runtime } from 'aws-cdk-lib/aws-lambda';
import { SqsEventSource } from 'aws-cdk-lib/aws-lambda-event-sources';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';

class Consumer extends Construct {
  constructor(scope, id, { weir, source, code }) {
    super(scope, id);
    const deadLetters = new Queue(this, 'DeadLetters', { enforceSSL: true, retentionPeriod: Duration.days(14) });
    const queue = new Queue(this, 'Shards', {
      enforceSSL: true,
      visibilityTimeout: Duration.minutes(6),
      deadLetterQueue: { queue: deadLetters, maxReceiveCount: 5 },
    });
    new Rule(this, 'Sealed', {
      eventBus: weir.eventBus,
      eventPattern: eventPattern('Shard Sealed', weir.deployment, [source]),
      targets: [new SqsQueue(queue)],
    });
    const consumer = new LambdaFunction(this, 'Function', {
      runtime: Runtime.NODEJS_24_X,
      code: Code.fromAsset(code),
      handler: 'index.handler',
      timeout: Duration.minutes(1),
      memorySize: 512,
      events: [new SqsEventSource(queue, { batchSize: 1 })],
    });
    weir.bucket.grantRead(consumer, `${weir.prefix}data/${source}/*`);
  }
}

export class FanOutStack extends Stack {
  constructor(scope, id, props) {
    super(scope, id, props);
    const weir = new Weir(this, 'Weir', { config: import.meta.dirname });
    new Consumer(this, 'Titles', { weir, source: 'posts', code: join(import.meta.dirname, 'consumer') });
  }
}
