// All that depends on how undici works inside. package.json pins its version for this file's sake: after an upgrade,
// run `test/net/wire/`.
//
// - Its main module also loads fetch, WebSocket, caches and mocks, which takes longer than all that Weir uses. So three
//   of its inner files are imported by path. `undici-parts.d.ts` gives them their public types.
// - It has no lenient mode, and no hook before its parser. It takes its bytes with `socket.read()`, so that is where a
//   response's head is mended.
import type { Socket } from 'node:net';
import { endOfHead, MAX_HEAD_BYTES, mendedHead } from './mend-head.js';

export { default as requestTunnel } from 'undici/lib/api/api-connect.js';
export { default as buildConnector } from 'undici/lib/core/connect.js';
export { default as Client } from 'undici/lib/dispatcher/client.js';

/**
 * Call the returned function as each request starts, and the next head on the socket is mended. A socket carries one
 * request at a time, so no reading of a head can mix up two responses.
 */
export function mendHeads(socket: Socket): () => void {
  const read = socket.read.bind(socket);
  let held: Buffer | undefined;
  const NOTHING = Buffer.alloc(0);

  socket.read = (size?: number): Buffer | null => {
    const chunk: Buffer | null = read(size);
    if (!held || !chunk) return chunk;
    let bytes = held.length > 0 ? Buffer.concat([held, chunk]) : chunk;
    for (let end = endOfHead(bytes); end > 0; end = endOfHead(bytes)) {
      const head = bytes.toString('latin1', 0, end);
      const mended = mendedHead(head);
      if (mended !== '') {
        held = undefined;
        return mended === head ? bytes : Buffer.concat([Buffer.from(mended, 'latin1'), bytes.subarray(end)]);
      }
      bytes = bytes.subarray(end);
    }
    held = bytes.length > MAX_HEAD_BYTES ? undefined : bytes;
    // undici reads until it gets null, and only an empty read makes the socket announce more.
    return held ? socket.read(size) : bytes;
  };
  return () => {
    held = NOTHING;
  };
}
