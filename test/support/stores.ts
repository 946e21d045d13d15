// A fresh store for one test, on either back end. Each is closed when that test ends.
import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CreateTableCommand, DynamoDBClient, waitUntilTableExists } from '@aws-sdk/client-dynamodb';
import { CreateBucketCommand, S3Client } from '@aws-sdk/client-s3';
import { CreateQueueCommand, SQSClient } from '@aws-sdk/client-sqs';
import { onTestFinished } from 'vitest';
import type { Connection } from '../../shared/store/backends/aws/calls.js';
import { ATTRIBUTES, type AwsLocation, ENVIRONMENT, INDEX_NAME } from '../../shared/store/backends/aws/layout.js';
import { type AwsStore, openAws } from '../../shared/store/backends/aws/open.js';
import { type EmbeddedStore, openEmbedded } from '../../shared/store/backends/embedded/open.js';
import type { Clock } from '../../shared/store/ports/clock.js';

export function scratchFolder(): string {
  const dir = mkdtempSync(join(tmpdir(), 'weir-store-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

export function embeddedStore(dir = scratchFolder(), clock?: Clock): EmbeddedStore {
  const store = openEmbedded(dir, clock);
  onTestFinished(() => store.close());
  return store;
}

async function createTable(client: DynamoDBClient, TableName: string): Promise<void> {
  const { pk, sk, list, order } = ATTRIBUTES;
  const keySchema = (hash: string, range: string) => [
    { AttributeName: hash, KeyType: 'HASH' as const },
    { AttributeName: range, KeyType: 'RANGE' as const },
  ];
  await client.send(
    new CreateTableCommand({
      TableName,
      BillingMode: 'PAY_PER_REQUEST',
      AttributeDefinitions: [pk, sk, list, order].map((AttributeName) => ({ AttributeName, AttributeType: 'S' })),
      KeySchema: keySchema(pk, sk),
      GlobalSecondaryIndexes: [
        { IndexName: INDEX_NAME, KeySchema: keySchema(list, order), Projection: { ProjectionType: 'KEYS_ONLY' } },
      ],
    }),
  );
  await waitUntilTableExists({ client, minDelay: 0.01, maxDelay: 0.5, maxWaitTime: 30 }, { TableName });
}

/** Makes a table, a bucket and two queues on the emulators that `useEmulators` started. */
export async function createAwsResources(): Promise<AwsLocation> {
  if (process.env.AWS_ACCESS_KEY_ID !== 'test') throw new Error('Call useEmulators() in this file first.');
  const name = `weir-${randomBytes(6).toString('hex')}`;
  const [dynamo, s3, sqs] = [new DynamoDBClient(), new S3Client(), new SQSClient()];
  const createQueue = async (QueueName: string) => (await sqs.send(new CreateQueueCommand({ QueueName }))).QueueUrl;
  const [queueUrl = '', deadLetterUrl = ''] = await Promise.all([createQueue(name), createQueue(`${name}-dead`)]);
  await Promise.all([createTable(dynamo, name), s3.send(new CreateBucketCommand({ Bucket: name }))]);
  for (const client of [dynamo, s3, sqs]) client.destroy();
  return { table: name, bucket: name, prefix: 'lake/weir', queueUrl, deadLetterUrl };
}

/** With `table` and the rest among the options, a second store over the same resources. */
export async function awsStore(
  options: Partial<AwsLocation> & Connection = {},
  isStack = true,
): Promise<AwsStore & { location: AwsLocation }> {
  const { endpoint, timeoutMs, ...given } = options;
  const location = { ...(given.table ? undefined : await createAwsResources()), ...given } as AwsLocation;
  const store = openAws({ ...location, endpoint, timeoutMs }, { isStack });
  onTestFinished(() => store.close());
  return { ...store, location };
}

/** The variables by which a deployed function finds its store. */
export function functionEnvironment(location: AwsLocation): Record<string, string> {
  const parts = ['table', 'bucket', 'prefix', 'queueUrl', 'deadLetterUrl'] as const;
  return Object.fromEntries(parts.map((part) => [ENVIRONMENT[part], location[part] ?? '']));
}

export async function collect<T>(items: AsyncIterable<T>): Promise<T[]> {
  const all: T[] = [];
  for await (const item of items) all.push(item);
  return all;
}
