// Reads CSV or NDJSON as it streams in, a block of whole lines at a time. Each block is decoded by itself and ends with
// a row, so the `FilePosition` after it is all that another worker needs to go on from there.
import { crc32 } from 'node:zlib';
import { decoderFor, decodeText, lostBytes } from '../../base/decode-text.js';
import { Failure } from '../../base/failures.js';
import type { ResponseHead } from '../../base/http.js';
import type { JsonValue } from '../../base/records/json.js';
import type { CsvLayout } from './csv-cells.js';
import { encodingOf, type FormatOptions, misfit, type RowFormat } from './formats.js';
import { countOf, type Lines, type ParsedLines } from './lines.js';
import { parseNdjson } from './ndjson.js';

const BLOCK_BYTES = 64 * 1024;
const MAX_ROW_MB = 15;
const MAX_ROW_BYTES = MAX_ROW_MB * 2 ** 20;
const [LINE_FEED, CARRIAGE_RETURN] = [0x0a, 0x0d];

/** A place between two rows of a file. It is plain JSON. */
export interface FilePosition {
  bytes: number;
  /** The CRC-32 of the bytes before it. */
  checksum: number;
  /** The number of the line that starts here. */
  line: number;
  /** Set for UTF-16, since only the start of the file says so. */
  encoding?: string | undefined;
  layout?: CsvLayout | undefined;
}

export interface RowBlock {
  rows: JsonValue[];
  after: FilePosition;
}

type Options = FormatOptions & { format: RowFormat };

/** The offset just after the `nth` line end from the back, or 0. In every encoding but UTF-16, a line end is one byte. */
function afterLineEnd(bytes: Buffer, nth: number, encoding: string | undefined): number {
  const width = encoding ? 2 : 1;
  const unitAt = (at: number): number | undefined =>
    width === 1 ? bytes[at] : encoding === 'utf-16le' ? bytes.readUInt16LE(at) : bytes.readUInt16BE(at);
  for (let [end, left] = [bytes.length - (bytes.length % width), nth]; end > 0; end -= width) {
    const unit = unitAt(end - width);
    if ((unit === LINE_FEED || unit === CARRIAGE_RETURN) && --left === 0) return end;
  }
  return 0;
}

function utf16In(start: Buffer, headers: ResponseHead['headers'], options: Options): string | undefined {
  const { encoding } = decoderFor(start, encodingOf({ headers, body: start }, options));
  return encoding.startsWith('utf-16') ? encoding : undefined;
}

/** Whether only the closing of the connection ended the body, so that nothing shows that all of it came. */
function isUnframed(headers: ResponseHead['headers']): boolean {
  return !headers['content-length'] && !headers['transfer-encoding'] && !headers['content-encoding'];
}

/**
 * `chunks` start at `from`. The last block may have no rows. It throws a `Failure` for a row that cannot be read, and
 * for a file that ends within a row.
 */
export async function* readRows(
  chunks: AsyncIterable<Buffer>,
  headers: ResponseHead['headers'],
  options: Options,
  from: FilePosition = { bytes: 0, checksum: 0, line: 1 },
): AsyncGenerator<RowBlock> {
  const parse: (lines: Lines, options: Options, layout: CsvLayout | undefined) => ParsedLines =
    options.format === 'csv' ? (await import('./csv.js')).parseCsv : parseNdjson;
  let position = from;
  let waiting: Buffer = Buffer.alloc(0);

  /** Reads the whole rows among the first `length` of the waiting bytes. */
  function takeRows(length: number, isLast: boolean): RowBlock {
    const utf16 = position.bytes === 0 ? utf16In(waiting, headers, options) : position.encoding;
    const block = waiting.subarray(0, isLast ? length : afterLineEnd(waiting.subarray(0, length), 1, utf16));
    const encoding = utf16 ?? encodingOf({ headers, body: block }, options);
    const text = decodeText(block, encoding).replace(/^\ufeff+/, '');
    if (lostBytes(text, block, encoding)) throw misfit(encoding);
    const lines = { text, line: position.line, isLast, mayBeCut: isUnframed(headers) };
    const { rows, used, layout } = parse(lines, options, position.layout);
    const left = text.slice(used);
    const bytes = isLast ? length : afterLineEnd(block, countOf('\n', left) + countOf('\r', left) + 1, utf16);
    position = {
      bytes: position.bytes + bytes,
      checksum: bytes > 0 ? crc32(block.subarray(0, bytes), position.checksum) : position.checksum,
      line: position.line + countOf(layout?.newline ?? '\n', text.slice(0, used)),
      encoding: utf16,
      layout,
    };
    waiting = waiting.subarray(bytes);
    return { rows, after: position };
  }

  // A block that gives no row is tried again at twice the size, so that a long row costs linear time.
  let wanted = BLOCK_BYTES;
  let arrived: Buffer[] = [];
  let arrivedBytes = 0;
  function gather(): void {
    [waiting, arrived, arrivedBytes] = [Buffer.concat([waiting, ...arrived]), [], 0];
  }
  for await (const chunk of chunks) {
    arrived.push(chunk);
    arrivedBytes += chunk.length;
    if (waiting.length + arrivedBytes <= wanted) continue;
    for (gather(); waiting.length > wanted; ) {
      const before = position.bytes;
      const block = takeRows(wanted, false);
      if (position.bytes > before) {
        wanted = BLOCK_BYTES;
        yield block;
      } else if (wanted < MAX_ROW_BYTES) wanted = Math.min(2 * wanted, MAX_ROW_BYTES);
      else {
        const advice = options.format === 'csv' ? 'Is a quotation mark left open?' : 'Check `format`.';
        throw new Failure('fatal', `The row at line ${position.line} is over the limit of ${MAX_ROW_MB} MB. ${advice}`);
      }
    }
  }
  gather();
  yield takeRows(waiting.length, true);
}
