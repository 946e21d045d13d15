/** Each piece costs zlib a turn of the event loop, and a larger one would be a large object to V8 and to malloc. */
export const PIECE_CHARS = 96 * 1024;

/** Slices share their text's memory. None ends between the two halves of a surrogate pair. */
function* slicesOf(text: string): Iterable<string> {
  for (let start = 0, end = 0; start < text.length; start = end) {
    end = start + PIECE_CHARS;
    if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end++;
    yield text.slice(start, end);
  }
}

/** Encodes a piece at a time, so that the many strings that make up a line are garbage while they are still young. */
export function* utf8Pieces(lines: Iterable<string>): Iterable<Buffer> {
  let text = '';
  for (const line of lines) {
    if (line.length > PIECE_CHARS) {
      yield Buffer.from(text);
      text = '';
      for (const slice of slicesOf(line)) yield Buffer.from(slice);
      continue;
    }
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
