// The ways in which editors, shells and spreadsheets save one text.
export const SAVED: Record<string, (text: string) => string | Buffer> = {
  plain: (text) => text,
  'a BOM and CRLF': (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`,
  CR: (text) => text.replaceAll('\n', '\r'),
  'UTF-16': (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  'big-endian UTF-16': (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
  'blank lines and spaces at the ends of lines': (text) => `\n${text.replaceAll('\n', ' \t\n')}\n\n`,
  'CRLF converted twice, and no last line break': (text) => text.trimEnd().replaceAll('\n', '\r\r\n'),
};
