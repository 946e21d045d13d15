// The Lambda function that takes the work queue's messages.

import type { Context, SQSBatchItemFailure, SQSBatchResponse, SQSEvent, SQSRecord } from 'aws-lambda';
import { messageOf } from '../shared/base/errors.js';
import type { Engine } from '../shared/engine/worker/engine.js';
import { handleMessage } from '../shared/engine/worker/handle-message.js';
import { decodeBody } from '../shared/store/backends/aws/message-body.js';
import { logUnder } from './environment.js';
import { metered, publishHealthIfScheduled } from './metrics.js';
import { warmEngine } from './warm-engine.js';
import { workingTime } from './working-time.js';

async function handleRecord(engine: Engine, record: SQSRecord, signal: AbortSignal): Promise<SQSBatchItemFailure[]> {
  const { messageId, body } = record;
  try {
    await publishHealthIfScheduled(engine, decodeBody(body));
    await handleMessage(engine, decodeBody(body), signal);
    return [];
  } catch (error) {
    engine.log('error', 'A message failed, and will come again.', { messageId, error: messageOf(error) });
    return [{ itemIdentifier: messageId }];
  }
}

export function fetcherHandler(
  rawConfig: unknown,
  hookDigests?: Record<string, string>,
): (event: SQSEvent, context: Context) => Promise<SQSBatchResponse> {
  const currentEngine = warmEngine({ raw: rawConfig, hookDigests });

  return async ({ Records }, context) => {
    logUnder(context);
    const engine = await currentEngine();
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), workingTime(engine, context.getRemainingTimeInMillis()));
    const failures = await metered(engine, () =>
      Promise.all(Records.map((record) => handleRecord(engine, record, deadline.signal))),
    );
    clearTimeout(timer);
    return { batchItemFailures: failures.flat() };
  };
}
