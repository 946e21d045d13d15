import { Readable } from 'node:stream';
import {
  CopyObjectCommand,
  GetObjectCommand,
  type GetObjectCommandInput,
  ListObjectsV2Command,
  PutObjectCommand,
  type S3Client,
} from '@aws-sdk/client-s3';
import { Upload } from '@aws-sdk/lib-storage';
import { WeirError } from '../../../base/errors.js';
import { WORKING_FOLDERS } from '../../layout.js';
import { BlobMissing, type Blobs } from '../../ports/blobs.js';
import { checkFolder, checkPath } from '../limits.js';
import { keepingSourceError } from '../source-error.js';
import { callsTo, inChunks, inParallel, retrying } from './calls.js';
import { explainFault, nameOf, statusOf } from './faults.js';
import { KEYS_PER_REMOVAL, removeObjects, removeOldVersions } from './object-versions.js';

/**
 * A stream is read and written in parts of this size, one request each. So every request can be sent again, and none
 * stays open while the other end of the stream is slow. S3 takes 10,000 parts, which makes 78 GiB.
 */
export const PART_BYTES = 8 * 2 ** 20;
/** A copy would otherwise take its source's tags and annotations, such as a malware scanner's, and need rights for that. */
const CONTENT_ONLY = { TaggingDirective: 'REPLACE', AnnotationDirective: 'EXCLUDE' } as const;

/** A 403 is never taken for absence, though S3 gives one for a missing key to a role that may not list. */
const isAbsent = (error: unknown): boolean => nameOf(error) === 'NoSuchKey';
const lostRace = (error: unknown): boolean => statusOf(error) === 409;

/** The SDK's own retries end when the headers arrive. */
class BrokenDownload extends Error {}

interface Download {
  content: Buffer;
  etag?: string | undefined;
  /** The size of the whole object, if a range was asked for. */
  size: number;
}

export function s3Blobs(client: S3Client, Bucket: string, prefix: string): Blobs {
  const resource = `the S3 bucket ${Bucket}`;
  const call = callsTo(resource);
  const root = prefix.replace(/^\/+|\/+$/g, '').replace(/.+/, '$&/');
  const keyOf = (path: string): string => root + checkPath(path);
  const locate = (path: string): string => `s3://${Bucket}/${root}${path}`;

  type Part = Pick<GetObjectCommandInput, 'Range' | 'IfMatch'>;

  async function downloadOnce(path: string, part: Part): Promise<Download | undefined> {
    const Key = keyOf(path);
    try {
      const { Body, ETag, ContentRange } = await client.send(new GetObjectCommand({ Bucket, Key, ...part }));
      const bytes = await Body?.transformToByteArray().catch((cause) => {
        throw new BrokenDownload(`the download of ${Key} broke off`, { cause });
      });
      const content = bytes ? Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength) : Buffer.alloc(0);
      return { content, etag: ETag, size: Number(ContentRange?.split('/')[1] ?? 0) };
    } catch (error) {
      if (isAbsent(error)) return undefined;
      // The range starts at or after the end.
      if (statusOf(error) === 416) return { content: Buffer.alloc(0), size: 0 };
      if (statusOf(error) === 412) throw new WeirError(`${locate(path)} was replaced while it was being read.`);
      throw error;
    }
  }

  function download(path: string, part: Part = {}): Promise<Download | undefined> {
    const brokeOff = (error: unknown): boolean => error instanceof BrokenDownload;
    return call(() => retrying(brokeOff, () => downloadOnce(path, part)));
  }

  /** It takes no slot of `call`, which it would hold for as long as `chunks` takes. */
  async function uploadInParts(Key: string, chunks: AsyncIterable<Buffer>): Promise<void> {
    const Body = Readable.from(chunks, { objectMode: false });
    try {
      await new Upload({ client, params: { Bucket, Key, Body }, partSize: PART_BYTES, queueSize: 1 }).done();
    } catch (error) {
      throw explainFault(error, resource);
    }
  }

  async function copyUnlessThere(from: string, Key: string): Promise<boolean> {
    const CopySource = `${Bucket}/${from}`.split('/').map(encodeURIComponent).join('/');
    try {
      await client.send(new CopyObjectCommand({ Bucket, Key, CopySource, IfNoneMatch: '*', ...CONTENT_ONLY }));
    } catch (error) {
      if (isAbsent(error)) return false;
      // It is there: by another worker's copy, or by our own, whose reply was lost.
      if (statusOf(error) !== 412) throw error;
    }
    return true;
  }

  const removeKeys = (keys: string[]): Promise<string[]> =>
    call(() =>
      removeObjects(
        client,
        Bucket,
        keys.map((Key) => ({ Key })),
      ),
    );

  const isWorkingFile = (key: string): boolean => WORKING_FOLDERS.some((name) => key.startsWith(`${root}${name}/`));
  let mayRemoveVersions = true;

  /** A bucket's owner may forbid this, by a policy or by Object Lock. The versions then stay, and the work goes on. */
  async function removeVersionsIfAllowed(key: string): Promise<void> {
    try {
      if (mayRemoveVersions) await removeOldVersions(client, Bucket, key);
    } catch (error) {
      if (nameOf(error) !== 'AccessDenied') throw error;
      mayRemoveVersions = false;
    }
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

    get: async (path) => (await download(path))?.content,

    putStream: (path, chunks) => keepingSourceError(chunks, (content) => uploadInParts(keyOf(path), content)),

    async *getStream(path, { start = 0 } = {}) {
      let IfMatch: string | undefined;
      for (let at = start; ; at += PART_BYTES) {
        const part = await download(path, { Range: `bytes=${at}-${at + PART_BYTES - 1}`, IfMatch });
        if (part === undefined) throw new BlobMissing(locate(path));
        if (part.content.length > 0) yield part.content;
        if (at + PART_BYTES >= part.size) return;
        IfMatch = part.etag;
      }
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
      const hidden = (await inParallel(batches, removeKeys)).flat();
      await inParallel(hidden.filter(isWorkingFile), (key) => call(() => removeVersionsIfAllowed(key)));
    },

    async removeOldVersions(folder) {
      const Prefix = root + checkFolder(folder);
      // Removing a key that is not there shows whether the bucket is versioned, and needs no further permission.
      const isVersioned = (await removeKeys([`${Prefix}.probe`])).length > 0;
      if (isVersioned) await call(() => removeOldVersions(client, Bucket, Prefix));
    },

    locate,
  };
}
