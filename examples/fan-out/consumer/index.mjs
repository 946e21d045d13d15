import { gunzipSync } from 'node:zlib';
import { GetObjectCommand, S3Client } from '@aws-sdk/client-s3';

const s3 = new S3Client();

/** @param {import('@weir-data/weir').ShardSealed} shard */
async function readRows({ location }) {
  const { host: Bucket, pathname } = new URL(location);
  const { Body } = await s3.send(new GetObjectCommand({ Bucket, Key: pathname.slice(1) }));
  const lines = String(gunzipSync(await Body.transformToByteArray())).split('\n');
  return lines.filter(Boolean).map((line) => JSON.parse(line));
}

export async function handler({ Records }) {
  for (const { body } of Records) {
    // Shards may come twice and in any order. To keep a copy, store a row only if its seq is its key's highest yet.
    for (const { title, _weir } of await readRows(JSON.parse(body).detail)) {
      console.log(JSON.stringify({ key: _weir.key, seq: _weir.seq, op: _weir.op, title }));
    }
  }
}
