import { brotliDecompressSync, constants, crc32, gunzipSync, inflateRawSync, inflateSync } from 'node:zlib';
import { messageOf } from '../../base/errors.js';
import { Failure } from '../../base/failures.js';

export const ACCEPTED_ENCODINGS = 'gzip, deflate, br';

/** More layers than any server applies, which only multiply the work. */
const MAX_LAYERS = 4;
const MAX_EXPANSION = 600;
const HARMLESS_BYTES = 4 * 2 ** 20;

type Decoder = (body: Buffer, options: { maxOutputLength: number }) => Buffer;

const DECODERS = new Map<string, Decoder>([
  ['gzip', gunzip],
  ['x-gzip', gunzip],
  ['deflate', (body, options) => (hasZlibHeader(body) ? inflateSync : inflateRawSync)(body, options)],
  ['br', brotliDecompressSync],
]);

export class BodyTooLarge extends Failure {
  constructor(limit: number) {
    const size = limit % 2 ** 20 === 0 ? `${limit / 2 ** 20} MB` : `${limit} bytes`;
    super('fatal', `The body is larger than maxBodySize (${size}).`);
  }
}

export function isGzip(body: Buffer): boolean {
  return body[0] === 0x1f && body[1] === 0x8b && body[2] === 8;
}

/** Undoes a `Content-Encoding`. Bytes after a finished stream are ignored, and an unfinished one is an error. */
export function decompress(body: Buffer, contentEncoding: string, limit: number): Buffer {
  if (body.length === 0) return body;
  const undoUnlessEmpty = (bytes: Buffer, coding: string): Buffer =>
    bytes.length ? undo(coding, bytes, limit) : bytes;
  return codingsOf(contentEncoding).reduceRight(undoUnlessEmpty, body);
}

/** The codings that a `Content-Encoding` lists, in the order in which they were applied. */
export function codingsOf(contentEncoding: string): string[] {
  const codings = contentEncoding.toLowerCase().split(/\s*,\s*/);
  if (codings.length > MAX_LAYERS) throw new Failure('fatal', `The body has more than ${MAX_LAYERS} encodings.`);
  const unread = codings.find((coding) => coding === 'zstd' || coding === 'compress');
  if (unread) throw new Failure('fatal', `The body is in ${unread}, and Weir reads only ${ACCEPTED_ENCODINGS}.`);
  return codings;
}

export function cutShort(coding: string): Failure {
  return new Failure('network', `The body was cut short: its ${coding} is unfinished.`);
}

/** Refuses a stream that swells as only one repeated pattern can. Real exports swell 3 to 50 times, and gzip 1,032 at most. */
export function checkExpansion(packedBytes: number, unpackedBytes: number): void {
  if (unpackedBytes <= Math.max(HARMLESS_BYTES, MAX_EXPANSION * packedBytes)) return;
  throw new Failure(
    'fatal',
    `The body unpacks to over ${MAX_EXPANSION} times its size, so it is taken for a zip bomb.`,
  );
}

export function decodingFailure(coding: string, error: unknown): Failure {
  if (error instanceof Failure) return error;
  return (error as NodeJS.ErrnoException).code === 'Z_BUF_ERROR'
    ? cutShort(coding)
    : new Failure('parse', `The body is not valid ${coding}: ${messageOf(error)}.`);
}

function undo(coding: string, body: Buffer, limit: number): Buffer {
  try {
    // Servers put "none", "binary" or a charset here, and browsers take those bodies as they are.
    return DECODERS.get(coding)?.(body, { maxOutputLength: limit }) ?? body;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE') throw new BodyTooLarge(limit);
    throw decodingFailure(coding, error);
  }
}

export function hasZlibHeader(body: Buffer): boolean {
  return body.length >= 2 && ((body[0] as number) & 0x8f) === 8 && body.readUInt16BE(0) % 31 === 0;
}

function gunzip(body: Buffer, options: { maxOutputLength: number }): Buffer {
  try {
    return gunzipSync(body, { maxOutputLength: options.maxOutputLength, chunkSize: chunkSizeFor(body) });
  } catch (error) {
    if (!isGzip(body) || (error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE') throw error;
    return gunzipMembers(body, options.maxOutputLength);
  }
}

/** A gzip ends with its unpacked size. With room for all that, zlib needs one buffer and no copy. */
function chunkSizeFor(body: Buffer): number {
  const stated = body.length >= 4 ? body.readUInt32LE(body.length - 4) : 0;
  // Junk after the stream would state any size.
  const isLikely = stated <= Math.min(HARMLESS_BYTES, 30 * body.length);
  return Math.max(constants.Z_DEFAULT_CHUNK, isLikely ? stated + 1 : 0);
}

/** zlib takes trailing junk for a broken second member, so this finds where each real member ends. */
function gunzipMembers(body: Buffer, limit: number): Buffer {
  const members: Buffer[] = [];
  let bytes = 0;
  for (let rest = body; isGzip(rest); ) {
    const start = gzipHeaderLength(rest);
    const { buffer, engine } = inflateRawSync(rest.subarray(start), {
      maxOutputLength: limit,
      info: true,
    }) as unknown as {
      buffer: Buffer;
      engine: { bytesWritten: number };
    };
    const end = start + engine.bytesWritten;
    if (rest.length >= end + 4 && rest.readUInt32LE(end) !== crc32(buffer)) throw new Error('its checksum is wrong');
    bytes += buffer.length;
    if (bytes > limit) throw new BodyTooLarge(limit);
    // A copy, since a small result is a view of a 16 kB buffer.
    members.push(Buffer.from(buffer));
    rest = rest.subarray(end + 8);
  }
  return Buffer.concat(members);
}

/** RFC 1952, section 2.3. */
export function gzipHeaderLength(member: Buffer): number {
  const [HEADER_CRC, EXTRA, NAME, COMMENT] = [2, 4, 8, 16];
  const flags = member[3] ?? 0;
  let length = 10;
  if (flags & EXTRA) length += 2 + (member[10] ?? 0) + 256 * (member[11] ?? 0);
  for (const text of [NAME, COMMENT]) if (flags & text) length = member.indexOf(0, length) + 1 || member.length;
  return flags & HEADER_CRC ? length + 2 : length;
}
