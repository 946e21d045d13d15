// The bucket through which the fetcher and the renderer function talk.
import { DeleteObjectCommand, GetObjectCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { callsTo, clientConfig } from './calls.js';
import { nameOf } from './faults.js';

/** Neither function may list the bucket, and S3 tells such a reader that access to an absent key is denied. */
const isAbsent = (error: unknown): boolean => ['NoSuchKey', 'AccessDenied'].includes(nameOf(error) ?? '');

export function mailBucket(Bucket: string) {
  const client = new S3Client(clientConfig({}));
  const call = callsTo(`the S3 bucket ${Bucket}`);

  async function download(Key: string): Promise<string | undefined> {
    try {
      return await (await client.send(new GetObjectCommand({ Bucket, Key }))).Body?.transformToString();
    } catch (error) {
      if (isAbsent(error)) return undefined;
      throw error;
    }
  }

  return {
    get: (key: string): Promise<string | undefined> => call(() => download(key)),
    async put(Key: string, text: string): Promise<void> {
      await call(() => client.send(new PutObjectCommand({ Bucket, Key, Body: Buffer.from(text) })));
    },
    async remove(Key: string): Promise<void> {
      await call(() => client.send(new DeleteObjectCommand({ Bucket, Key })));
    },
  };
}
