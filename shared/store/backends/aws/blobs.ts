import {
  CopyObjectCommand,
  DeleteObjectsCommand,
  GetObjectCommand,
  ListObjectsV2Command,
  PutObjectCommand,
  type S3Client,
} from '@aws-sdk/client-s3';
import type { Blobs } from '../../ports/blobs.js';
import { checkFolder, checkPath } from '../limits.js';
import { callsTo, inChunks, inParallel, retrying, sendUntilDone } from './calls.js';
import { nameOf, statusOf } from './faults.js';

const KEYS_PER_REMOVAL = 1000;
const PASSING_REMOVAL_FAULT = /^(InternalError|ServiceUnavailable|SlowDown|OperationAborted)$/;

/** A 403 is never taken for absence, though S3 gives one for a missing key to a role that may not list. */
const isAbsent = (error: unknown): boolean => nameOf(error) === 'NoSuchKey';
const lostRace = (error: unknown): boolean => statusOf(error) === 409;

/** The SDK's own retries end when the headers arrive. */
class BrokenDownload extends Error {}

export function s3Blobs(client: S3Client, Bucket: string, prefix: string): Blobs {
  const call = callsTo(`the S3 bucket ${Bucket}`);
  const root = prefix.replace(/^\/+|\/+$/g, '').replace(/.+/, '$&/');
  const keyOf = (path: string): string => root + checkPath(path);

  async function download(Key: string): Promise<Buffer | undefined> {
    try {
      const { Body } = await client.send(new GetObjectCommand({ Bucket, Key }));
      const bytes = await Body?.transformToByteArray().catch((cause) => {
        throw new BrokenDownload(`the download of ${Key} broke off`, { cause });
      });
      return bytes ? Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength) : Buffer.alloc(0);
    } catch (error) {
      if (isAbsent(error)) return undefined;
      throw error;
    }
  }

  async function copyUnlessThere(from: string, Key: string): Promise<boolean> {
    const CopySource = `${Bucket}/${from}`.split('/').map(encodeURIComponent).join('/');
    try {
      await client.send(new CopyObjectCommand({ Bucket, Key, CopySource, IfNoneMatch: '*' }));
    } catch (error) {
      if (isAbsent(error)) return false;
      // It is there: by another worker's copy, or by our own, whose reply was lost.
      if (statusOf(error) !== 412) throw error;
    }
    return true;
  }

  async function removeBatch(keys: string[]): Promise<string[]> {
    const Delete = { Objects: keys.map((Key) => ({ Key })), Quiet: true };
    const { Errors = [] } = await client.send(new DeleteObjectsCommand({ Bucket, Delete }));
    const refused = Errors.find(({ Code = '' }) => !PASSING_REMOVAL_FAULT.test(Code));
    if (refused) throw Object.assign(new Error(`${refused.Key} was not removed`), { name: refused.Code });
    const failed = new Set(Errors.map(({ Key }) => Key));
    return keys.filter((key) => failed.has(key));
  }

  return {
    async put(path, content, options) {
      // The body is a Buffer because the SDK cannot send a stream twice.
      const input = { Bucket, Key: keyOf(path), Body: content, IfNoneMatch: options?.ifAbsent ? '*' : undefined };
      const upload = (): Promise<unknown> =>
        client.send(new PutObjectCommand(input)).catch((error: unknown) => {
          if (!options?.ifAbsent || statusOf(error) !== 412) throw error;
        });
      await call(() => retrying(lostRace, upload));
    },

    async get(path) {
      const brokeOff = (error: unknown): boolean => error instanceof BrokenDownload;
      return call(() => retrying(brokeOff, () => download(keyOf(path))));
    },

    copy: (from, to) => call(() => retrying(lostRace, () => copyUnlessThere(keyOf(from), keyOf(to)))),

    async *list(folder) {
      const Prefix = root + checkFolder(folder);
      let ContinuationToken: string | undefined;
      do {
        const page = await call(() => client.send(new ListObjectsV2Command({ Bucket, Prefix, ContinuationToken })));
        for (const { Key = '', Size = 0 } of page.Contents ?? []) {
          // The console's "Create folder" leaves an object that ends in a slash.
          if (!Key.endsWith('/')) yield { path: Key.slice(root.length), bytes: Size };
        }
        ContinuationToken = page.NextContinuationToken;
      } while (ContinuationToken);
    },

    async remove(paths) {
      const batches = inChunks([...new Set(paths)].map(keyOf), KEYS_PER_REMOVAL);
      await inParallel(batches, (batch) => call(() => sendUntilDone(batch, removeBatch)));
    },

    locate: (path) => `s3://${Bucket}/${root}${path}`,
  };
}
