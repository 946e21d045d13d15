// Unpacks a gzip stream one member at a time (RFC 1952). zlib's own gunzip takes junk after the last member for a
// damaged further one, and drops the output that it had at hand.
import { crc32, createInflateRaw } from 'node:zlib';
import { Failure } from '../../base/failures.js';
import { type ByteReader, byteReader } from './byte-reader.js';
import { checkExpansion, cutShort, decodingFailure, gzipHeaderLength, isGzip } from './decompress.js';

const MAGIC = Buffer.from([0x1f, 0x8b, 8]);
const TRAILER_BYTES = 8;
/** Room for the longest extra field, and for a name and a comment. */
const MAX_HEADER_BYTES = 2 ** 17;

interface Totals {
  packed: number;
  unpacked: number;
}

async function skipHeader(input: ByteReader): Promise<void> {
  for (let wanted = 16; wanted <= MAX_HEADER_BYTES; wanted *= 2) {
    const start = await input.peek(wanted);
    const length = gzipHeaderLength(start);
    if (length < start.length) return input.skip(length);
    if (start.length < wanted) throw cutShort('gzip');
  }
  throw new Error('its header does not end');
}

async function* inflateMember(input: ByteReader, totals: Totals): AsyncGenerator<Buffer> {
  await skipHeader(input);
  const inflate = createInflateRaw({ chunkSize: 64 * 1024 });
  let last: Buffer = Buffer.alloc(0);
  let [given, checksum] = [0, 0];

  /** zlib leaves part of a chunk unused when the member ends within it. */
  async function feed(): Promise<void> {
    while (inflate.bytesWritten === given && !inflate.destroyed) {
      const chunk = await input.next();
      if (chunk === undefined) return void inflate.end();
      [last, given] = [chunk, given + chunk.length];
      await new Promise((resolve) => inflate.write(chunk, resolve));
    }
  }
  feed().catch((error: Error) => inflate.destroy(error));

  for await (const chunk of inflate) {
    totals.unpacked += chunk.length;
    checkExpansion(totals.packed + inflate.bytesWritten, totals.unpacked);
    checksum = crc32(chunk, checksum);
    yield chunk;
  }
  totals.packed += inflate.bytesWritten;
  input.unread(last.subarray(last.length - (given - inflate.bytesWritten)));
  const trailer = await input.peek(TRAILER_BYTES);
  if (trailer.length < TRAILER_BYTES) throw cutShort('gzip');
  if (trailer.readUInt32LE(0) !== checksum) throw new Error('its checksum is wrong');
  input.skip(TRAILER_BYTES);
}

/** An unfinished member is an error. Bytes after the last member are ignored. */
export async function* gunzipStream(packed: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const input = byteReader(packed);
  const totals = { packed: 0, unpacked: 0 };
  let members = 0;
  try {
    for (; isGzip(await input.peek(MAGIC.length)); members++) yield* inflateMember(input, totals);
    const after = await input.peek(MAGIC.length);
    if (after.length > 0 && after.equals(MAGIC.subarray(0, after.length))) throw cutShort('gzip');
    if (after.length > 0 && members === 0) throw new Failure('parse', 'The body is not valid gzip: it has no header.');
    // Only a body that is read to its end is known not to be cut short.
    for await (const _junk of input.rest());
  } catch (error) {
    throw decodingFailure('gzip', error);
  }
}
