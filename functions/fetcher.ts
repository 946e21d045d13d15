// The Lambda function that takes the work queue's messages.

import type { Context, SQSBatchResponse, SQSEvent } from 'aws-lambda';
import { messageOf } from '../shared/base/errors.js';
import type { Engine } from '../shared/engine/worker/engine.js';
import { handleMessage } from '../shared/engine/worker/handle-message.js';
import { type Delivered, runInvocation } from '../shared/engine/worker/invocation.js';
import { decodeBody } from '../shared/store/backends/aws/message-body.js';
import { logUnder } from './environment.js';
import { metered, publishHealthIfScheduled } from './metrics.js';
import { notifyIfKeeper } from './notify.js';
import { warmEngine } from './warm-engine.js';
import { workingTime } from './working-time.js';

/** False if the message failed. */
async function tryMessage(
  engine: Engine,
  { messageId, body, usage }: Delivered,
  signal: AbortSignal,
  handle: typeof handleMessage,
): Promise<boolean> {
  try {
    await publishHealthIfScheduled(engine, body);
    await handle(engine, body, signal, usage);
    await notifyIfKeeper(engine, body, signal);
    return true;
  } catch (error) {
    engine.log('error', 'A message failed, and will come again.', { messageId, error: messageOf(error) });
    return false;
  }
}

type QueueHandler = (event: SQSEvent, context: Context) => Promise<SQSBatchResponse>;

export function queueHandler(currentEngine: () => Promise<Engine>, handle: typeof handleMessage): QueueHandler {
  return async ({ Records }, context) => {
    logUnder(context);
    const engine = await currentEngine();
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), workingTime(engine, context.getRemainingTimeInMillis()));
    const given = Records.map(({ messageId, body }) => ({ messageId, body: decodeBody(body) }));
    const handled = await metered(engine, () =>
      runInvocation(engine, given, deadline.signal, (message) => tryMessage(engine, message, deadline.signal, handle)),
    );
    clearTimeout(timer);
    const failed = given.filter((_, at) => !handled[at]);
    return { batchItemFailures: failed.map(({ messageId }) => ({ itemIdentifier: messageId })) };
  };
}

export function fetcherHandler(rawConfig: unknown, hookDigests?: Record<string, string>): QueueHandler {
  return queueHandler(warmEngine({ raw: rawConfig, hookDigests }), handleMessage);
}
