/** Each piece costs zlib a turn of the event loop, and a larger one would be a large object to malloc. */
const PIECE_BYTES = 96 * 1024;
const MOST_BYTES_PER_CHAR = 3;

/** Text, or text that is UTF-8 already. */
export type Part = string | Buffer;

const isInsideCharacter = (byte = 0): boolean => (byte & 0xc0) === 0x80;

function* slicesOf(bytes: Buffer): Iterable<Buffer> {
  for (let start = 0, end = 0; start < bytes.length; start = end) {
    end = start + PIECE_BYTES;
    while (isInsideCharacter(bytes[end])) end++;
    yield bytes.subarray(start, end);
  }
}

/** Joins the parts into pieces of about one size, each of whole characters. A long part's bytes are not copied. */
export function* utf8Pieces(parts: Iterable<Part>): Iterable<Buffer> {
  let piece = Buffer.allocUnsafe(PIECE_BYTES);
  let [start, end] = [0, 0];
  for (const part of parts) {
    const most = typeof part === 'string' ? MOST_BYTES_PER_CHAR * part.length : part.length;
    if (end + most > PIECE_BYTES) {
      if (end > start) yield piece.subarray(start, end);
      start = end;
      if (most > PIECE_BYTES) {
        yield* slicesOf(typeof part === 'string' ? Buffer.from(part) : part);
        continue;
      }
      [piece, start, end] = [Buffer.allocUnsafe(PIECE_BYTES), 0, 0];
    }
    if (typeof part === 'string') end += piece.write(part, end);
    else {
      piece.set(part, end);
      end += most;
    }
  }
  yield piece.subarray(start, end);
}

export function utf8Of(parts: Iterable<Part>): Buffer {
  return Buffer.concat([...utf8Pieces(parts)]);
}
