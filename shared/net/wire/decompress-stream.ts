// Undoes the `Content-Encoding` of a streamed body, chunk by chunk.
import { pipeline, type Readable, type Transform } from 'node:stream';
import { createBrotliDecompress, createInflate, createInflateRaw, type Zlib } from 'node:zlib';
import { StreamTooLarge } from './body-stream.js';
import { byteReader } from './byte-reader.js';
import { checkExpansion, codingsOf, decodingFailure, hasZlibHeader } from './decompress.js';
import { gunzipStream } from './gunzip-stream.js';

const OPTIONS = { chunkSize: 64 * 1024 };

/** Each is shown the start of the body, since `deflate` comes with or without a zlib header. */
const DECODERS = new Map<string, (start: Buffer) => Transform & Zlib>([
  ['deflate', (start) => (hasZlibHeader(start) ? createInflate : createInflateRaw)(OPTIONS)],
  ['br', () => createBrotliDecompress(OPTIONS)],
]);

/** Bytes after a finished stream are ignored, and an unfinished one is an error. */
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
  if (coding === 'gzip' || coding === 'x-gzip') return yield* gunzipStream(encoded);
  const createDecoder = DECODERS.get(coding);
  if (!createDecoder) return yield* encoded;
  const input = byteReader(encoded);
  const start = await input.peek(2);
  if (start.length === 0) return;
  const decoder = createDecoder(start);
  let bytes = 0;
  try {
    // The callback has nothing to do, since an error in either part also ends the iteration.
    for await (const chunk of pipeline(input.rest(), decoder, () => {})) {
      bytes += chunk.length;
      checkExpansion(decoder.bytesWritten, bytes);
      yield chunk;
    }
  } catch (error) {
    throw decodingFailure(coding, error);
  }
}
