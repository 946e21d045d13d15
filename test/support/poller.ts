// Stands in for Lambda's SQS event source.
import { randomUUID } from 'node:crypto';
import type { Context, SQSBatchResponse, SQSEvent } from 'aws-lambda';
import { onTestFinished } from 'vitest';
import { encodeBody } from '../../shared/store/backends/aws/message-body.js';
import type { Queue } from '../../shared/store/ports/queue.js';

export type Invoke = (event: SQSEvent) => Promise<SQSBatchResponse | undefined>;

/** Each record's `messageId` is its position. */
export function sqsEvent(bodies: string[]): SQSEvent {
  const now = String(Date.now());
  return {
    Records: bodies.map((body, at) => ({
      messageId: String(at),
      receiptHandle: randomUUID(),
      body: encodeBody(body),
      attributes: {
        ApproximateReceiveCount: '1',
        SentTimestamp: now,
        SenderId: 'test',
        ApproximateFirstReceiveTimestamp: now,
      },
      messageAttributes: {},
      md5OfBody: '',
      eventSource: 'aws:sqs',
      eventSourceARN: 'arn:aws:sqs:us-east-1:000000000000:work',
      awsRegion: 'us-east-1',
    })),
  };
}

export function lambdaContext(timeoutMs = 900_000): Context {
  const deadline = Date.now() + timeoutMs;
  return { awsRequestId: randomUUID(), getRemainingTimeInMillis: () => deadline - Date.now() } as Context;
}

/**
 * Feeds a queue to some functions, each one event at a time, until the test ends or the result is called. A message
 * that fails comes again; an invocation that throws fails the test.
 */
export function poll(queue: Queue, functions: Invoke[], { batchSize = 1, hideForMs = 10_000 } = {}) {
  let stopped = false;

  async function feed(invoke: Invoke): Promise<void> {
    while (!stopped) {
      const messages = await queue.receive({ max: batchSize, hideForMs });
      if (messages.length === 0) continue;
      const response = await invoke(sqsEvent(messages.map(({ body }) => body)));
      const failed = response?.batchItemFailures.map(({ itemIdentifier }) => Number(itemIdentifier)) ?? [];
      await queue.remove(messages.filter((_, at) => !failed.includes(at)).map(({ receipt }) => receipt));
    }
  }

  const feeding = Promise.all(functions.map(feed));
  const stop = async () => {
    stopped = true;
    await feeding;
  };
  onTestFinished(stop);
  return stop;
}
