// Undoes the `Content-Encoding` of a streamed body, chunk by chunk.
import { pipeline, type Readable, type Transform } from 'node:stream';
import { createBrotliDecompress, createGunzip, createInflate, createInflateRaw } from 'node:zlib';
import { StreamTooLarge } from './body-stream.js';
import { codingsOf, decodingFailure, hasZlibHeader } from './decompress.js';

const OPTIONS = { chunkSize: 64 * 1024 };

/** Each is shown the start of the body, since `deflate` comes with or without a zlib header. */
const DECODERS = new Map<string, (start: Buffer) => Transform>([
  ['gzip', () => createGunzip(OPTIONS)],
  ['x-gzip', () => createGunzip(OPTIONS)],
  ['deflate', (start) => (hasZlibHeader(start) ? createInflate : createInflateRaw)(OPTIONS)],
  ['br', () => createBrotliDecompress(OPTIONS)],
]);

/**
 * An unfinished stream is an error. So is junk after a gzip, unlike in a buffered body: zlib reports it as a damaged
 * further member, and the bytes that would tell the two apart are gone by then.
 */
export async function* decompressStream(
  raw: Readable,
  contentEncoding: string,
  maxBytes: number,
): AsyncGenerator<Buffer> {
  try {
    let bytes = 0;
    for await (const chunk of codingsOf(contentEncoding).reduceRight<AsyncIterable<Buffer>>(undo, raw)) {
      bytes += chunk.length;
      if (bytes > maxBytes) throw new StreamTooLarge(maxBytes);
      yield chunk;
    }
  } finally {
    raw.destroy();
  }
}

async function* undo(encoded: AsyncIterable<Buffer>, coding: string): AsyncGenerator<Buffer> {
  const createDecoder = DECODERS.get(coding);
  if (!createDecoder) return yield* encoded;
  const rest = encoded[Symbol.asyncIterator]();
  let start = Buffer.alloc(0);
  while (start.length < 2) {
    const next = await rest.next();
    if (next.done) break;
    start = Buffer.concat([start, next.value]);
  }
  if (start.length === 0) return;
  async function* whole(): AsyncGenerator<Buffer> {
    yield start;
    yield* { [Symbol.asyncIterator]: () => rest };
  }
  try {
    // The callback has nothing to do, since an error in either part also ends the iteration.
    yield* pipeline(whole(), createDecoder(start), () => {});
  } catch (error) {
    throw decodingFailure(coding, error);
  }
}
