import type { Context, SQSBatchItemFailure, SQSBatchResponse, SQSEvent, SQSRecord } from 'aws-lambda';
import { messageOf } from '../shared/base/errors.js';
import { parseMessage } from '../shared/engine/state/messages.js';
import type { Engine } from '../shared/engine/worker/engine.js';
import { handleMessage } from '../shared/engine/worker/handle-message.js';
import { decodeBody } from '../shared/store/backends/aws/message-body.js';
import { logUnder } from './environment.js';
import { metered, publishHealth } from './metrics.js';
import { warmEngine } from './warm-engine.js';

/** For staging a batch's records, creating its links and marking its tasks done. */
const COMMIT_MS = 60_000;
/** However short the function's time, this much of it is for work, or nothing would ever be fetched. */
const LEAST_WORKING_SHARE = 0.2;

/** How long new requests may start, so that even the slowest ends and is stored before Lambda stops the function. */
export function workingTime({ config }: Pick<Engine, 'config'>, remainingMs: number): number {
  const slowest = Math.max(0, ...Object.values(config.sources).map(({ timeout }) => timeout));
  return Math.max(remainingMs - slowest - COMMIT_MS, remainingMs * LEAST_WORKING_SHARE);
}

/** On the five-minute schedule's message, health is published before the keepers run, since they may take long. */
async function checkHealth(engine: Engine, body: string): Promise<void> {
  const message = parseMessage(body);
  if (message === undefined || message.source !== undefined) return;
  await publishHealth(engine).catch((error: unknown) =>
    engine.log('error', 'The health of the sources could not be read.', { error: messageOf(error) }),
  );
}

async function handleRecord(engine: Engine, record: SQSRecord, signal: AbortSignal): Promise<SQSBatchItemFailure[]> {
  const { messageId, body } = record;
  try {
    await checkHealth(engine, decodeBody(body));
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
