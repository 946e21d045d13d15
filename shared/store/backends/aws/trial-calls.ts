// Calls that show whether a role is allowed an action whose effect could not be taken back through a port. The fetcher
// may not delete a dead letter, and nobody can recall an event. So each is sent an entry that the service refuses as
// invalid, which it does only for a caller that it has authorised.
import { EventBridgeClient, PutEventsCommand } from '@aws-sdk/client-eventbridge';
import { AbortMultipartUploadCommand, CreateMultipartUploadCommand, S3Client } from '@aws-sdk/client-s3';
import { SendMessageBatchCommand, SQSClient } from '@aws-sdk/client-sqs';
import { EVENT_SOURCE, SENT } from '../../ports/events.js';
import { clientConfig } from './calls.js';
import { nameOf } from './faults.js';

const refusal = (name: string, message: string | undefined): Error => Object.assign(new Error(message), { name });

export async function trySending(QueueUrl: string): Promise<void> {
  const sqs = new SQSClient({ ...clientConfig({}), useQueueUrlAsEndpoint: false });
  try {
    // SQS takes no message that holds a NUL.
    const Entries = [{ Id: '0', MessageBody: 'weir doctor \0' }];
    const { Failed: [failed] = [] } = await sqs.send(new SendMessageBatchCommand({ QueueUrl, Entries }));
    if (failed?.Code) throw refusal(failed.Code, failed.Message);
  } catch (error) {
    if (nameOf(error) !== 'InvalidMessageContents') throw error;
  } finally {
    sqs.destroy();
  }
}

/** Tries each type of event, since a policy may allow one and not another. */
export async function tryPublishing(EventBusName: string): Promise<void> {
  const bridge = new EventBridgeClient(clientConfig({}));
  const entry = { EventBusName, Source: EVENT_SOURCE, Detail: 'weir doctor: not JSON' };
  const command = new PutEventsCommand({
    Entries: Object.values(SENT).map((DetailType) => ({ ...entry, DetailType })),
  });
  const { Entries = [] } = await bridge.send(command).finally(() => bridge.destroy());
  const failed = Entries.find(({ ErrorCode }) => ErrorCode && ErrorCode !== 'MalformedDetail');
  if (failed?.ErrorCode) throw refusal(failed.ErrorCode, failed.ErrorMessage);
}

/** Starts an upload in parts and abandons it. Through the port that would take 8 MiB. `url` is from `Blobs.locate`. */
export async function tryAbortingUpload(url: string): Promise<void> {
  const [Bucket, ...path] = url.slice('s3://'.length).split('/');
  const object = { Bucket, Key: path.join('/') };
  const s3 = new S3Client(clientConfig({}));
  try {
    const { UploadId } = await s3.send(new CreateMultipartUploadCommand(object));
    await s3.send(new AbortMultipartUploadCommand({ ...object, UploadId }));
  } finally {
    s3.destroy();
  }
}
