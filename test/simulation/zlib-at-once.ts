// zlib's thread pool would let real time decide the order of events, and a virtual clock would not wait for it.
import type { ZlibOptions } from 'node:zlib';

// An import would be answered by the stand-in that is made of this file.
const { gunzipSync, gzipSync } = process.getBuiltinModule('node:zlib');

function atOnce(convert: typeof gzipSync) {
  return (input: Buffer | string, ...rest: unknown[]) => {
    const done = rest.pop() as (error: null, output: Buffer) => void;
    done(null, convert(input, rest[0] ?? {}));
  };
}

export const gzip = atOnce(gzipSync);
export const gunzip = atOnce(gunzipSync);

/** As much of the stream as a shard's packer uses. A real one would move on ticks, and so let virtual time pass. */
export function createGzip(options: ZlibOptions) {
  const pieces: Buffer[] = [];
  let finish: (packed: Buffer[]) => void;
  const packed = new Promise<Buffer[]>((resolve) => {
    finish = resolve;
  });
  return {
    write(piece: Buffer, done: () => void) {
      pieces.push(Buffer.from(piece));
      done();
    },
    end: () => finish([gzipSync(Buffer.concat(pieces), options)]),
    toArray: () => packed,
  };
}
