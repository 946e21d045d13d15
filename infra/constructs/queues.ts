import { Duration } from 'aws-cdk-lib';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import { Queue, QueueEncryption } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import { FETCHER_TIMEOUT_MS } from '../bundle/limits.js';

export class Queues extends Construct {
  readonly work: Queue;
  readonly deadLetters: Queue;

  constructor(scope: Construct, id: string, { key }: { key: IKey | undefined }) {
    super(scope, id);
    const secure = {
      enforceSSL: true,
      ...(key
        ? { encryptionMasterKey: key, dataKeyReuse: Duration.hours(1) }
        : { encryption: QueueEncryption.SQS_MANAGED }),
    };
    // A message that SQS moves here keeps its age, so this queue must keep it for longer than the other.
    this.deadLetters = new Queue(this, 'DeadLetters', { ...secure, retentionPeriod: Duration.days(14) });
    this.work = new Queue(this, 'Work', {
      ...secure,
      retentionPeriod: Duration.days(4),
      // The visibility time-out and the number of deliveries leave room for throttled invocations. No work waits that
      // long, since the keeper queues a stalled lane again.
      visibilityTimeout: Duration.millis(6 * FETCHER_TIMEOUT_MS),
      deadLetterQueue: { queue: this.deadLetters, maxReceiveCount: 5 },
    });
  }
}
