/** Each piece costs zlib a turn of the event loop, and a larger one would be a large object to V8 and to malloc. */
const PIECE_CHARS = 96 * 1024;

/** Encodes a piece at a time, so that the many strings that make up a line are garbage while they are still young. */
export function* utf8Pieces(lines: Iterable<string>): Iterable<Buffer> {
  let text = '';
  for (const line of lines) {
    text += line;
    if (text.length < PIECE_CHARS) continue;
    yield Buffer.from(text);
    text = '';
  }
  yield Buffer.from(text);
}

export function utf8Of(lines: Iterable<string>): Buffer {
  return Buffer.concat([...utf8Pieces(lines)]);
}
