import { hash } from 'node:crypto';
import { promisify } from 'node:util';
import { createGunzip, createGzip, gunzip, type ZlibOptions } from 'node:zlib';
import { quoted } from '../base/records/quoted.js';
import type { Resolution } from './key-state.js';
import { joinPieces, type Part, slicesOf, utf8Pieces } from './utf8-lines.js';

/** A third of the time of zlib's default, for files a tenth to a fifth larger. */
const GZIP_LEVEL = 2;
/** zlib waits for a turn of the event loop after each chunk, and the loop is busy. */
const GZIP_CHUNK_BYTES = 2 ** 20;
/** It waits after each piece of its input too. One piece holds a shard of 10,000 small rows. */
const PIECE_BYTES = 6 * 2 ** 20;
/** Short enough for its text to die young. */
const ESCAPED_SLICE_BYTES = 48 * 1024;
const LINE_FEED = 0x0a;

export type Change = NonNullable<Resolution['change']>;

const urlOf = (entry: Change['entry']): string | null => (entry.kind === 'record' ? entry.url : null);

/** The end of a line, which the rows of one response share. */
function lineEnd(entry: Change['entry']): Buffer {
  const shared = { url: urlOf(entry), run: entry.run, fetchedAt: new Date(entry.at).toISOString() };
  return Buffer.from(`,${JSON.stringify(shared).slice(1)}}\n`);
}

/** Each line has the record's own fields, as the bytes that were staged, and then `_weir`. */
export function* shardLines(changes: readonly Change[], firstSeq: number): Iterable<Part> {
  let seq = firstSeq;
  let last: { entry: Change['entry']; end: Buffer } | undefined;
  for (const { op, entry } of changes) {
    const hasFields = entry.kind === 'record' && entry.json.length > '{}'.length;
    if (hasFields) yield entry.json.subarray(0, -1);
    const start = hasFields ? ',"_weir":{"key":' : '{"_weir":{"key":';
    const hash = entry.kind === 'record' ? `"${entry.hash}"` : 'null';
    yield `${start}${quoted(entry.key)},"op":"${op}","seq":${seq++},"hash":${hash}`;
    if (last?.entry.at !== entry.at || last.entry.run !== entry.run || urlOf(last.entry) !== urlOf(entry))
      last = { entry, end: lineEnd(entry) };
    yield last.end;
  }
}

/**
 * The `_weir` field of a row.
 *
 * @example
 * ```ts
 * import type { RowFacts } from '@weir-data/weir';
 *
 * const isLive = ({ op }: RowFacts) => op !== 'delete';
 * ```
 */
export interface RowFacts {
  /** The record's key. */
  key: string;
  /** What happened to the key. */
  op: 'insert' | 'update' | 'delete';
  /** The row's place in its source's output. A later row has a higher one. */
  seq: number;
  /** The record's fingerprint. Null in a delete. */
  hash: string | null;
  /** The URL that the record came from, if there is one. */
  url: string | null;
  /** The run's id. */
  run: string;
  /** When the record was fetched, in ISO 8601. */
  fetchedAt: string;
}

/**
 * A line's `_weir`, read without parsing the record. Weir writes that field last, and the same text inside a string
 * would have its quotes escaped.
 */
export function weirOf(line: string): RowFacts {
  return JSON.parse(line.slice(line.lastIndexOf('"_weir":{"key":') + '"_weir":'.length, -1));
}

/** JSON allows these in a string, but Python's `splitlines`, editors and other readers end a line at them. */
const LINE_SEPARATORS = ['\u0085', '\u2028', '\u2029'];
const ANY_SEPARATOR = new RegExp(LINE_SEPARATORS.join('|'), 'g');

const asEscape = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Few pieces hold a separator, and searching their bytes is quicker than searching each line's text. */
function* withSeparatorsEscaped(pieces: Iterable<Buffer>): Iterable<Buffer> {
  for (const piece of pieces) {
    if (!LINE_SEPARATORS.some((separator) => piece.includes(separator))) yield piece;
    else
      for (const slice of slicesOf(piece, ESCAPED_SLICE_BYTES))
        yield Buffer.from(slice.toString().replace(ANY_SEPARATOR, asEscape));
  }
}

async function gzipPieces(pieces: Iterable<Buffer>): Promise<Buffer> {
  const gzip = createGzip({ level: GZIP_LEVEL, chunkSize: GZIP_CHUNK_BYTES });
  const write = promisify<Buffer, void>(gzip.write.bind(gzip));
  async function feed(): Promise<void> {
    for (const piece of pieces) await write(piece);
    gzip.end();
  }
  const [packed] = await Promise.all([gzip.toArray(), feed()]);
  return Buffer.concat(packed);
}

/** The allocator keeps buffers of this size long after they are freed, so one serves shard after shard. */
let spareRoom: Buffer | undefined;

export async function packShard(path: string, rows: Iterable<Part>): Promise<Buffer> {
  const room = spareRoom ?? Buffer.allocUnsafeSlow(PIECE_BYTES);
  spareRoom = undefined;
  const pieces = withSeparatorsEscaped(utf8Pieces(rows, room));
  const content = path.endsWith('.gz') ? await gzipPieces(pieces) : joinPieces(pieces, room);
  spareRoom = room;
  return content;
}

/** Each chunk costs a turn of the event loop, which is slow to come while the same thread is fetching. */
const gunzipOptions = ({ length }: Buffer): ZlibOptions => ({
  chunkSize: Math.min(2 ** 20, Math.max(2 ** 14, 4 * length)),
});

/** The lines of a shard, without their line feeds. */
export async function unpackShard(path: string, content: Buffer): Promise<string[]> {
  const text = path.endsWith('.gz') ? await promisify(gunzip)(content, gunzipOptions(content)) : content;
  return text.toString().split('\n').slice(0, -1);
}

/** The same lines, some at a time. A shard's whole text would outlive the young heap, and cost full collections. */
export async function* unpackInPieces(path: string, content: Buffer): AsyncIterable<string[]> {
  const chunks = path.endsWith('.gz') ? createGunzip(gunzipOptions(content)).end(content) : [content];
  const unended: Buffer[] = [];
  for await (const chunk of chunks as AsyncIterable<Buffer>) {
    const lines: string[] = [];
    let start = 0;
    for (let end = chunk.indexOf(LINE_FEED); end >= 0; start = end + 1, end = chunk.indexOf(LINE_FEED, start)) {
      if (start > 0) lines.push(chunk.toString('utf8', start, end));
      else lines.push(Buffer.concat([...unended.splice(0), chunk.subarray(0, end)]).toString());
    }
    unended.push(chunk.subarray(start));
    yield lines;
  }
}

export function checksumOf(content: Buffer): string {
  return `sha256:${hash('sha256', content)}`;
}
