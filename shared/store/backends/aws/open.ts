import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { EventBridgeClient } from '@aws-sdk/client-eventbridge';
import { S3Client } from '@aws-sdk/client-s3';
import { SQSClient } from '@aws-sdk/client-sqs';
import { systemClock, systemRandom } from '../../ports/clock.js';
import type { Store } from '../../ports/store.js';
import { tableKeys } from '../table-keys.js';
import { s3Blobs } from './blobs.js';
import { type Connection, clientConfig } from './calls.js';
import { eventBridgeEvents } from './events.js';
import type { AwsLocation } from './layout.js';
import { sqsQueue } from './queue.js';
import { stampedTable } from './stamped-table.js';
import { dynamoTable } from './table.js';

const BUS_TIMEOUT_MS = 3_000;

export interface AwsStore extends Store {
  close(): void;
}

/**
 * Makes no call until the store is used. Only the stack's own functions may raise its format: a command that did so
 * would lock out a stack that still runs an earlier release.
 */
export function openAws(options: AwsLocation & Connection, { isStack = false } = {}): AwsStore {
  // Every write is a call of its own, and building its middleware anew would be a third of its CPU time.
  const dynamo = new DynamoDBClient({ ...clientConfig(options), cacheMiddleware: true });
  const s3 = new S3Client(clientConfig(options));
  const sqs = new SQSClient({ ...clientConfig(options), useQueueUrlAsEndpoint: false });
  // A commit waits for this call, and what it fails to send goes to the outbox, so it gives up soon.
  const bridge = new EventBridgeClient({ ...clientConfig({ timeoutMs: BUS_TIMEOUT_MS, ...options }), maxAttempts: 2 });
  const { eventBus, stack } = options;
  const table = stampedTable(dynamoTable(dynamo, options.table), `The DynamoDB table ${options.table}`, isStack);
  return {
    table,
    keys: tableKeys(table),
    blobs: s3Blobs(s3, options.bucket, options.prefix ?? ''),
    queue: sqsQueue(sqs, options.queueUrl),
    deadLetters: sqsQueue(sqs, options.deadLetterUrl),
    events: eventBus && stack ? eventBridgeEvents(bridge, eventBus, stack) : undefined,
    clock: systemClock,
    random: systemRandom(),
    close() {
      for (const client of [dynamo, s3, sqs, bridge]) client.destroy();
    },
  };
}
