const MOST_BYTES_PER_CHAR = 3;
/** Room for most staged objects. */
const SCRATCH_BYTES = 2 ** 20;

/** Text, or text that is UTF-8 already. */
export type Part = string | Buffer;

const isInsideCharacter = (byte = 0): boolean => (byte & 0xc0) === 0x80;

/** Cuts UTF-8 into slices of about `size` bytes, each of whole characters. */
export function* slicesOf(bytes: Buffer, size: number): Iterable<Buffer> {
  for (let start = 0, end = 0; start < bytes.length; start = end) {
    end = start + size;
    while (isInsideCharacter(bytes[end])) end++;
    yield bytes.subarray(start, end);
  }
}

/**
 * Joins the parts into pieces, each of whole characters. The pieces are written into `room`, so each one is overwritten
 * once the next is asked for. A part that is too long for `room` is a piece of its own.
 */
export function* utf8Pieces(parts: Iterable<Part>, room: Buffer): Iterable<Buffer> {
  let end = 0;
  for (const part of parts) {
    const most = typeof part === 'string' ? MOST_BYTES_PER_CHAR * part.length : part.length;
    if (end > 0 && end + most > room.length) {
      yield room.subarray(0, end);
      end = 0;
    }
    if (most > room.length) yield typeof part === 'string' ? Buffer.from(part) : part;
    else if (typeof part === 'string') end += room.write(part, end);
    else {
      room.set(part, end);
      end += most;
    }
  }
  yield room.subarray(0, end);
}

let scratch: Buffer | undefined;

/** Copies the pieces into one buffer. Those that lie in `room` may be overwritten as soon as they are copied. */
export function joinPieces(pieces: Iterable<Buffer>, room: Buffer): Buffer {
  const kept = Array.from(pieces, (piece) => (piece.buffer === room.buffer ? Buffer.from(piece) : piece));
  return kept.length === 1 ? (kept[0] as Buffer) : Buffer.concat(kept);
}

export function utf8Of(parts: Iterable<Part>): Buffer {
  scratch ??= Buffer.allocUnsafeSlow(SCRATCH_BYTES);
  return joinPieces(utf8Pieces(parts, scratch), scratch);
}
