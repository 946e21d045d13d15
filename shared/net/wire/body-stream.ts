// A response body that is read as it arrives. While the reader is behind, the socket is not read, so memory stays flat.
import { Readable } from 'node:stream';
import { Failure } from '../../base/failures.js';
import type { HttpRequest, ResponseHead } from '../../base/http.js';

/** How much may wait for the reader before the socket is paused. */
const BUFFER_BYTES = 256 * 1024;

export class StreamTooLarge extends Failure {
  constructor(limit: number) {
    super('fatal', `The body is larger than the limit for a streamed body (${limit} bytes).`);
  }
}

/** The exchange that delivers the body. */
interface Exchange {
  pause(): void;
  resume(): void;
  /** Ends the exchange and closes its socket, unless it has ended already. */
  fail(error: Failure): void;
}

export interface BodyStream {
  /** The bytes as they came, still compressed. */
  readonly chunks: Readable;
  write(chunk: Buffer): void;
  end(): void;
}

/** `stallMs` is the longest wait for the next bytes. Time spent waiting for the reader does not count. */
export function bodyStream(
  { headers }: ResponseHead,
  { maxBytes, signal }: NonNullable<HttpRequest['stream']>,
  stallMs: number,
  exchange: Exchange,
): BodyStream {
  const declaredBytes = Number(headers['content-length']);
  let bytes = 0;
  let paused = false;
  let ended = false;

  const stallTimer = setTimeout(() => {
    if (!paused) exchange.fail(new Failure('network', `The body stalled for longer than the timeout (${stallMs} ms).`));
  }, stallMs);
  const close = (): void => exchange.fail(new Failure('network', 'The body was closed before its end.'));
  const chunks = new Readable({
    highWaterMark: BUFFER_BYTES,
    read() {
      if (!paused || ended) return;
      paused = false;
      stallTimer.refresh();
      exchange.resume();
    },
    destroy(error, done) {
      ended = true;
      clearTimeout(stallTimer);
      signal.removeEventListener('abort', close);
      close();
      done(error);
    },
  });
  // The reader gets the error when it iterates. Without a listener, one that came sooner would end the process.
  chunks.on('error', () => {});
  signal.addEventListener('abort', close);
  if (signal.aborted) queueMicrotask(close);

  return {
    chunks,
    write(chunk) {
      bytes += chunk.length;
      if (bytes > maxBytes) return exchange.fail(new StreamTooLarge(maxBytes));
      stallTimer.refresh();
      // Paused on the very last byte, undici would take the server's closing of the idle socket for a cut body.
      if (chunks.push(chunk) || bytes === declaredBytes) return;
      paused = true;
      exchange.pause();
    },
    end() {
      ended = true;
      clearTimeout(stallTimer);
      chunks.push(null);
    },
  };
}
