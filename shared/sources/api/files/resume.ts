// Gets back to a position in a file that an earlier try was reading. If the server can send the rest of the very same
// file, only that is asked for. Otherwise the file comes from its start, and a checksum shows whether the part that was
// read is unchanged. If it is, the two tries together have read just what one try would read now.
import { crc32 } from 'node:zlib';
import type { HttpResponse } from '../../../base/http.js';
import type { FilePosition } from '../../../formats/data/rows.js';

export class FileChanged extends Error {}

/** The file's `ETag`, if a range of it can be asked for. Offsets in a packed file are not those of its content. */
export function rangeValidator({ headers }: HttpResponse): string | undefined {
  const isPlain = headers['content-encoding'] === undefined && headers['accept-ranges'] === 'bytes';
  return isPlain && /^"[!-~]{1,200}"$/.test(headers.etag ?? '') ? headers.etag : undefined;
}

/** The range starts one byte early, since a server refuses one that is empty. */
export function rangeHeaders({ bytes }: FilePosition, etag: string): Record<string, string> {
  return { range: `bytes=${bytes - 1}-`, 'if-range': etag, 'accept-encoding': 'identity' };
}

function isRestOfFile({ headers }: HttpResponse, { bytes }: FilePosition, etag: string | undefined): boolean {
  const [, first, last, size] = /^bytes (\d+)-(\d+)\/(\d+)$/.exec(headers['content-range'] ?? '') ?? [];
  const isSameFile = headers.etag === etag && headers['content-encoding'] === undefined;
  return isSameFile && Number(first) === bytes - 1 && Number(last) === Number(size) - 1;
}

/** The bytes after `position`. It throws `FileChanged` before it gives any, if those before it may have changed. */
export async function* bytesAfter(
  chunks: AsyncIterable<Buffer>,
  response: HttpResponse,
  position: FilePosition,
  etag: string | undefined,
): AsyncGenerator<Buffer> {
  const isRange = response.status === 206;
  if (isRange && !isRestOfFile(response, position, etag)) throw new FileChanged();
  let [left, checksum] = [isRange ? 1 : position.bytes, 0];
  for await (const chunk of chunks) {
    const skipped = chunk.subarray(0, left);
    left -= skipped.length;
    if (skipped.length > 0 && !isRange) {
      checksum = crc32(skipped, checksum);
      if (left === 0 && checksum !== position.checksum) throw new FileChanged();
    }
    yield chunk.subarray(skipped.length);
  }
  if (left > 0) throw new FileChanged();
}
