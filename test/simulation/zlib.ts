// Stands in for node:zlib in the simulation's bundle. Its thread pool would let real time decide the order of events.
import { gunzipSync, gzipSync } from 'node:zlib';

export * from 'node:zlib';

function atOnce(convert: typeof gzipSync) {
  return (input: Buffer | string, ...rest: unknown[]) => {
    const done = rest.pop() as (error: null, output: Buffer) => void;
    done(null, convert(input, rest[0] ?? {}));
  };
}

export const gzip = atOnce(gzipSync);
export const gunzip = atOnce(gunzipSync);
