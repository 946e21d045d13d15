const PIECE_CHARS = 32 * 1024;

/** Encodes a piece at a time, so that the many strings that make up a line are garbage while they are still young. */
export function utf8Of(lines: Iterable<string>): Buffer {
  const pieces: Buffer[] = [];
  let text = '';
  for (const line of lines) {
    text += line;
    if (text.length < PIECE_CHARS) continue;
    pieces.push(Buffer.from(text));
    text = '';
  }
  return Buffer.concat([...pieces, Buffer.from(text)]);
}
