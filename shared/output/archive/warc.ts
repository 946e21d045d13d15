// WARC 1.1 (ISO 28500), with each record a gzip member of its own, as readers that seek expect.
//
// warcio 2.4.11 is not used because it reads a file that is cut short, or has a wrong checksum, as a shorter file with
// no error. A replay would then miss records, and an erase would write the shorter file back.
import { hash, randomUUID } from 'node:crypto';
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import pMap from 'p-map';

export interface WarcRecord {
  /** Without `Content-Length`, which is the block's. */
  fields: Record<string, string>;
  block: Buffer;
}

export const BLANK_LINE = '\r\n\r\n';
const VERSION_LINE = 'WARC/1.1';
const BASE32 = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567';

/** SHA-1 in base 32 is the one form that every WARC tool checks. */
export function warcDigest(content: Buffer): string {
  const digits = BigInt(`0x${hash('sha1', content)}`).toString(32);
  return `sha1:${digits.padStart(32, '0').replace(/./g, (digit) => BASE32.charAt(Number.parseInt(digit, 32)))}`;
}

export function warcRecord(type: string, at: number, fields: Record<string, string>, block: Buffer): WarcRecord {
  const ours = {
    'WARC-Type': type,
    'WARC-Record-ID': `<urn:uuid:${randomUUID()}>`,
    'WARC-Date': new Date(at).toISOString(),
  };
  return { fields: { ...ours, ...fields, 'WARC-Block-Digest': warcDigest(block) }, block };
}

export function headerLines(first: string, fields: Iterable<readonly [string, string | number]>): string {
  const lines = [...fields].map(([name, value]) => `${name}: ${String(value).replace(/[\r\n]+/g, ' ')}`);
  return [first, ...lines].join('\r\n') + BLANK_LINE;
}

export function parseHeaderLines(text: string): { first: string; fields: [string, string][] } {
  const [first = '', ...lines] = text.split('\r\n');
  return {
    first,
    fields: lines.map((line) => [line.slice(0, line.indexOf(': ')), line.slice(line.indexOf(': ') + 2)]),
  };
}

export async function packWarc(records: readonly WarcRecord[]): Promise<Buffer> {
  const member = ({ fields, block }: WarcRecord): Promise<Buffer> => {
    const head = headerLines(VERSION_LINE, Object.entries({ ...fields, 'Content-Length': block.length }));
    return promisify(gzip)(Buffer.concat([Buffer.from(head), block, Buffer.from(BLANK_LINE)]));
  };
  return Buffer.concat(await pMap(records, member, { concurrency: 4 }));
}

/** Reads what `packWarc` wrote, and throws if that is damaged. */
export async function unpackWarc(content: Buffer): Promise<WarcRecord[]> {
  const bytes = await promisify(gunzip)(content);
  const records: WarcRecord[] = [];
  for (let at = 0; at < bytes.length; ) {
    const headEnd = bytes.indexOf(BLANK_LINE, at);
    const head = parseHeaderLines(bytes.toString('utf8', at, Math.max(at, headEnd)));
    const { 'Content-Length': length, ...fields } = Object.fromEntries(head.fields);
    const start = headEnd + BLANK_LINE.length;
    const end = start + Number(length);
    if (head.first !== VERSION_LINE || !(start <= end && end <= bytes.length))
      throw new Error(`no WARC record at byte ${at}`);
    records.push({ fields, block: bytes.subarray(start, end) });
    at = end + BLANK_LINE.length;
  }
  return records;
}
