import {
  type BatchResultErrorEntry,
  DeleteMessageBatchCommand,
  type DeleteMessageBatchRequestEntry,
  ReceiveMessageCommand,
  SendMessageBatchCommand,
  type SendMessageBatchRequestEntry,
  type SQSClient,
} from '@aws-sdk/client-sqs';
import type { Outgoing, Queue } from '../../ports/queue.js';
import { checkMessage } from '../limits.js';
import { callsTo, inChunks, inParallel, sendUntilDone } from './calls.js';
import { decodeBody, encodeBody } from './message-body.js';

const MAX_BATCH_ENTRIES = 10;
const MAX_BATCH_BYTES = 1024 * 1024;
const MAX_VISIBILITY_SECONDS = 12 * 3600;

function toBatches(messages: readonly Outgoing[]): SendMessageBatchRequestEntry[][] {
  const batches: SendMessageBatchRequestEntry[][] = [];
  let batch: SendMessageBatchRequestEntry[] = [];
  let room = 0;
  for (const { body, delayMs } of messages.map(checkMessage)) {
    const MessageBody = encodeBody(body);
    const bytes = Buffer.byteLength(MessageBody);
    if (bytes > room || batch.length === MAX_BATCH_ENTRIES) {
      batch = [];
      room = MAX_BATCH_BYTES;
      batches.push(batch);
    }
    batch.push({ Id: String(batch.length), MessageBody, DelaySeconds: Math.ceil(delayMs / 1000) });
    room -= bytes;
  }
  return batches;
}

/** The entries that failed through no fault of ours, and so may pass if they are sent again. */
function toResend<Entry extends { Id: string | undefined }>(
  entries: Entry[],
  failed: BatchResultErrorEntry[],
): Entry[] {
  return entries.filter(({ Id }) => failed.some((failure) => failure.Id === Id && !failure.SenderFault));
}

export function sqsQueue(client: SQSClient, QueueUrl: string): Queue {
  const call = callsTo(`the SQS queue ${QueueUrl}`);

  async function sendBatch(Entries: SendMessageBatchRequestEntry[]): Promise<SendMessageBatchRequestEntry[]> {
    const { Failed = [] } = await client.send(new SendMessageBatchCommand({ QueueUrl, Entries }));
    const refused = Failed.find(({ SenderFault }) => SenderFault);
    if (refused) throw Object.assign(new Error(refused.Message ?? 'a message was refused'), { name: refused.Code });
    return toResend(Entries, Failed);
  }

  /** SQS refuses only a stale receipt. That error is ignored, since at worst the message is delivered again. */
  async function removeBatch(Entries: DeleteMessageBatchRequestEntry[]): Promise<DeleteMessageBatchRequestEntry[]> {
    const { Failed = [] } = await client.send(new DeleteMessageBatchCommand({ QueueUrl, Entries }));
    return toResend(Entries, Failed);
  }

  return {
    async send(messages) {
      await inParallel(toBatches(messages), (batch) => call(() => sendUntilDone(batch, sendBatch)));
    },

    async receive({ max, hideForMs }) {
      if (max < 1) return [];
      const command = new ReceiveMessageCommand({
        QueueUrl,
        MaxNumberOfMessages: Math.min(max, MAX_BATCH_ENTRIES),
        VisibilityTimeout: Math.min(Math.ceil(hideForMs / 1000), MAX_VISIBILITY_SECONDS),
        // A short poll asks only some of the queue's servers, and can miss what is there.
        WaitTimeSeconds: 1,
      });
      const { Messages = [] } = await call(() => client.send(command));
      return Messages.map(({ Body = '', ReceiptHandle = '' }) => ({ body: decodeBody(Body), receipt: ReceiptHandle }));
    },

    async remove(receipts) {
      const entries = [...new Set(receipts)].map((ReceiptHandle, at) => ({ Id: String(at), ReceiptHandle }));
      await inParallel(inChunks(entries, MAX_BATCH_ENTRIES), (batch) => call(() => sendUntilDone(batch, removeBatch)));
    },
  };
}
