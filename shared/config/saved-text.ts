import { decoderFor, decodeText, lostBytes } from '../base/decode-text.js';
import { messageOf, UsageError } from '../base/errors.js';

/** A longer line belongs to no list, and would have to be held whole. */
export const MAX_LINE_CHARS = 4_000_000;
const LONGEST_BYTE_ORDER_MARK = 3;

function tidy(decoded: string, lost: boolean, name: string, linesBefore = 0): string {
  const text = decoded.replace(/\r+\n|\r/g, '\n');
  // Any other encoding would be a guess, and a wrong guess changes a URL or a selector in silence.
  const fault = lost ? text.indexOf('\ufffd') : text.indexOf('\0');
  if (fault >= 0) {
    const position = positionOf(text, fault, linesBefore);
    throw new UsageError(`${name}:${position}: this is not UTF-8 text; save the file as UTF-8`);
  }
  return text.replace(/^\ufeff+/gm, '');
}

/** The text of a file as an editor, a shell or a spreadsheet saved it, with a line feed at the end of each line. */
export function decodeSaved(bytes: Buffer, name: string): string {
  const text = decodeText(bytes);
  return tidy(text, lostBytes(text, bytes), name);
}

interface Decoded {
  text: string;
  /** Some bytes did not fit the encoding. */
  lost: boolean;
}

async function* decodeChunks(chunks: AsyncIterable<Buffer>): AsyncGenerator<Decoded> {
  let decoders: Record<'strict' | 'lenient', ReturnType<typeof decoderFor>> | undefined;
  function decode(bytes: Buffer, stream: boolean): Decoded {
    decoders ??= { strict: decoderFor(bytes, 'utf-8', true), lenient: decoderFor(bytes) };
    const text = decoders.lenient.decode(bytes, { stream });
    try {
      decoders.strict.decode(bytes, { stream });
      return { text, lost: false };
    } catch {
      return { text, lost: true };
    }
  }
  let waiting = Buffer.alloc(0);
  for await (const chunk of chunks) {
    waiting = Buffer.concat([waiting, chunk]);
    if (waiting.length < LONGEST_BYTE_ORDER_MARK) continue;
    yield decode(waiting, true);
    waiting = Buffer.alloc(0);
  }
  yield decode(waiting, false);
}

/** What `decodeSaved` gives, in blocks of whole lines. Only the last block does not end in a line feed. */
export async function* savedBlocks(chunks: AsyncIterable<Buffer>, name: string): AsyncGenerator<string> {
  let [rest, lines] = ['', 0];
  for await (const { text, lost } of decodeChunks(chunks)) {
    rest += text;
    // Carriage returns at the very end wait, since a line feed may follow them.
    let settled = rest.length;
    while (rest[settled - 1] === '\r') settled--;
    const end = lost ? rest.length : Math.max(rest.lastIndexOf('\n'), rest.slice(0, settled).lastIndexOf('\r')) + 1;
    const block = tidy(rest.slice(0, end), lost, name, lines);
    rest = rest.slice(end);
    lines += block.split('\n').length - 1;
    if (rest.length > MAX_LINE_CHARS)
      throw new UsageError(`${name}:${lines + 1}: the line is over the limit of 4,000,000 characters`);
    if (block) yield block;
  }
  yield tidy(rest, false, name, lines);
}

/** `line:column`, both from 1. */
export function positionOf(text: string, offset: number, linesBefore = 0): string {
  const lines = text.slice(0, offset).split('\n');
  return `${linesBefore + lines.length}:${(lines.at(-1)?.length ?? 0) + 1}`;
}

const READ_FAULTS: Record<string, string> = {
  ENOENT: 'there is no such file',
  ENOTDIR: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'permission is denied',
};

export function unreadable(name: string, error: unknown): UsageError {
  return new UsageError(
    `Cannot read ${name}: ${READ_FAULTS[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error)}`,
  );
}
