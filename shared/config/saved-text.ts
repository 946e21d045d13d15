import { decodeText, lostBytes } from '../base/decode-text.js';
import { messageOf, UsageError } from '../base/errors.js';

/** The text of a file as an editor, a shell or a spreadsheet saved it, with a line feed at the end of each line. */
export function decodeSaved(bytes: Buffer, name: string): string {
  const text = decodeText(bytes).replace(/\r+\n|\r/g, '\n');
  // Any other encoding would be a guess, and a wrong guess changes a URL or a selector in silence.
  const fault = lostBytes(text, bytes) ? text.indexOf('\ufffd') : text.indexOf('\0');
  if (fault >= 0)
    throw new UsageError(`${name}:${positionOf(text, fault)}: this is not UTF-8 text; save the file as UTF-8`);
  return text.replace(/^\ufeff+/gm, '');
}

/** `line:column`, both from 1. */
export function positionOf(text: string, offset: number): string {
  const lines = text.slice(0, offset).split('\n');
  return `${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}`;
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
