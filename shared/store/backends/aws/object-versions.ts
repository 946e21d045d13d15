// Removes objects from S3. A versioned bucket only hides a removed or replaced object, and keeps it as an old version.
import {
  DeleteObjectsCommand,
  ListObjectVersionsCommand,
  type ObjectIdentifier,
  type S3Client,
} from '@aws-sdk/client-s3';
import { inChunks, sendUntilDone } from './calls.js';

export const KEYS_PER_REMOVAL = 1000;
const PASSING_REMOVAL_FAULT = /^(InternalError|ServiceUnavailable|SlowDown|OperationAborted)$/;

/** Gives the keys that S3 hid behind a delete marker, which it does only in a versioned bucket. */
export async function removeObjects(client: S3Client, Bucket: string, objects: ObjectIdentifier[]): Promise<string[]> {
  const hidden: string[] = [];
  async function removeBatch(Objects: ObjectIdentifier[]): Promise<ObjectIdentifier[]> {
    const { Deleted = [], Errors = [] } = await client.send(new DeleteObjectsCommand({ Bucket, Delete: { Objects } }));
    const refused = Errors.find(({ Code = '' }) => !PASSING_REMOVAL_FAULT.test(Code));
    if (refused) throw Object.assign(new Error(`${refused.Key} was not removed`), { name: refused.Code });
    for (const { Key = '', DeleteMarker } of Deleted) if (DeleteMarker) hidden.push(Key);
    const failed = new Set(Errors.map(({ Key }) => Key));
    return Objects.filter(({ Key }) => failed.has(Key));
  }
  for (const batch of inChunks(objects, KEYS_PER_REMOVAL)) await sendUntilDone(batch, removeBatch);
  return hidden;
}

/** Removes every version but the current one, of each object whose key starts with `Prefix`. */
export async function removeOldVersions(client: S3Client, Bucket: string, Prefix: string): Promise<void> {
  const old: ObjectIdentifier[] = [];
  const markers: ObjectIdentifier[] = [];
  let after = {};
  for (let hasMore = true; hasMore; ) {
    const page = await client.send(new ListObjectVersionsCommand({ Bucket, Prefix, ...after }));
    for (const { Key, VersionId, IsLatest } of page.Versions ?? []) if (!IsLatest) old.push({ Key, VersionId });
    for (const { Key, VersionId } of page.DeleteMarkers ?? []) markers.push({ Key, VersionId });
    after = { KeyMarker: page.NextKeyMarker, VersionIdMarker: page.NextVersionIdMarker };
    hasMore = page.IsTruncated === true;
  }
  await removeObjects(client, Bucket, old);
  // The markers go last, since an object comes back if its marker is removed while it still has a version.
  await removeObjects(client, Bucket, markers);
}
