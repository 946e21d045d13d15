// Unpacks a body that is itself a gzip or zip file. Such a file is known by its first bytes, whatever its name or type.
import { bodyChunks, type HttpResponse } from '../../base/http.js';
import { StreamTooLarge } from './body-stream.js';
import { byteReader } from './byte-reader.js';
import { BodyTooLarge, isGzip } from './decompress.js';
import { gunzipStream } from './gunzip-stream.js';

const SIGNATURE_BYTES = 4;
/** How a zip starts: with a file or, if it has none, with its end. */
const ZIP_SIGNATURES = ['PK\x03\x04', 'PK\x05\x06'];

export interface UnpackOptions {
  /** The most that the file may hold. */
  maxBytes: number;
  /** The endings, without a dot, by which the wanted file is told from others in a zip. */
  extensions: readonly string[];
}

function packingOf(start: Buffer): 'gzip' | 'zip' | undefined {
  if (isGzip(start)) return 'gzip';
  return ZIP_SIGNATURES.includes(start.toString('latin1', 0, SIGNATURE_BYTES)) ? 'zip' : undefined;
}

/**
 * The response with the file's content as its body, streamed or whole as it was. The packing is added to
 * `content-encoding`, which says for any response what has been undone. Only a 2xx body that is no range is unpacked.
 */
export async function unpack(response: HttpResponse, { maxBytes, extensions }: UnpackOptions): Promise<HttpResponse> {
  const { status, headers } = response;
  if (status < 200 || status >= 300 || status === 206) return response;
  const input = response.stream && byteReader(response.stream);
  const packing = packingOf(input ? await input.peek(SIGNATURE_BYTES) : response.body);
  if (packing === undefined) return input ? { ...response, stream: input.rest() } : response;

  async function* content(): AsyncGenerator<Buffer> {
    const packed = input?.rest() ?? bodyChunks(response);
    const chunks = packing === 'gzip' ? gunzipStream(packed) : (await import('./unzip.js')).unzip(packed, extensions);
    let bytes = 0;
    for await (const chunk of chunks) {
      bytes += chunk.length;
      if (bytes > maxBytes) throw new (input ? StreamTooLarge : BodyTooLarge)(maxBytes);
      yield chunk;
    }
  }
  const codings = [packing, headers['content-encoding'] ?? []].flat().join(', ');
  const unpacked = { ...response, headers: { ...headers, 'content-encoding': codings } };
  if (input) return { ...unpacked, stream: content() };
  const parts: Buffer[] = [];
  for await (const chunk of content()) parts.push(chunk);
  return { ...unpacked, body: Buffer.concat(parts) };
}
