// One request and its response on a borrowed connection, which is always given back.

import type { IncomingHttpHeaders } from 'node:http';
import { withFields } from '../../base/collections.js';
import { Failure } from '../../base/failures.js';
import type { HttpResponse, ResponseHead } from '../../base/http.js';
import type { WireRequest } from './body-room.js';
import { type BodyStream, bodyStream, StreamTooLarge } from './body-stream.js';
import type { Loan } from './connection-pool.js';
import { ACCEPTED_ENCODINGS, BodyTooLarge } from './decompress.js';
import { decompressStream } from './decompress-stream.js';
import { ProxyFailure } from './proxy-failure.js';

export interface Limits {
  timeout: number;
  maxBodySize: number;
}

/** The other side closed the connection without a word of answer. */
export class Unanswered extends Failure {
  constructor(reason: string) {
    super('network', `The connection was closed or reset before any response (${reason}).`);
  }
}

const CLOSED = new Set(['UND_ERR_SOCKET', 'ECONNRESET', 'EPIPE']);
const UNSENDABLE = new Set(['UND_ERR_INVALID_ARG', 'UND_ERR_NOT_SUPPORTED', 'UND_ERR_REQ_CONTENT_LENGTH_MISMATCH']);

/** A buffered body is given as it came, still compressed. A streamed one keeps the connection until it ends. */
export function roundTrip(loan: Loan, request: WireRequest, url: URL, limits: Limits): Promise<HttpResponse> {
  const { connection } = loan;
  const { relayHeaders } = connection;
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    let head: ResponseHead | undefined;
    let streamed: BodyStream | undefined;
    let wanted = true;
    let ended = false;
    let reservedBytes = 0;
    let waitsForRoom = false;

    const end = (reusable: boolean): void => {
      if (ended) return;
      ended = true;
      clearTimeout(timer);
      // undici is in the middle of parsing when it calls us.
      queueMicrotask(() => loan.release(reusable));
    };
    const fail = (error: Error): void => {
      end(false);
      streamed?.chunks.destroy(error);
      reject(error);
    };
    const timeout = Math.min(limits.timeout, 2 ** 31 - 1);
    const timer = setTimeout(() => {
      if (waitsForRoom) return;
      const reason = `${head ? 'The body was unfinished' : 'No response came'} within the timeout (${limits.timeout} ms).`;
      fail(
        request.proxy && !connection.reached ? new ProxyFailure(request.proxy, reason) : new Failure('network', reason),
      );
    }, timeout);

    /** Reserves the declared length, or else twice what has come. Until there is room, the socket is not read. */
    const makeRoom = (controller: { pause(): void; resume(): void }): void => {
      const declaredBytes = Number(head?.headers['content-length']);
      const more = (declaredBytes >= bytes ? declaredBytes : 2 * bytes) - reservedBytes;
      reservedBytes += more;
      // Paused on the very last byte, undici would take the server's closing of the idle socket for a cut body.
      const isWhole = bytes === declaredBytes;
      if (isWhole) request.room?.add(more);
      const wait = isWhole ? undefined : request.room?.reserve(more);
      if (!wait) return;
      waitsForRoom = true;
      controller.pause();
      wait.then(() => {
        waitsForRoom = false;
        if (ended) return;
        // The wait was not the server's doing, so its time starts again.
        timer.refresh();
        controller.resume();
      }, fail);
    };

    connection.client.dispatch(
      {
        method: request.method,
        path: (relayHeaders ? url.origin : '') + requestTarget(url),
        headers: { accept: '*/*', 'accept-encoding': ACCEPTED_ENCODINGS, ...request.headers, ...relayHeaders },
        body: request.body ?? null,
      },
      {
        onRequestStart() {
          connection.expectHead();
          request.onSent?.();
        },
        onResponseStart(controller, status, headers) {
          if (status === 407 && request.proxy && relayHeaders) {
            return fail(new ProxyFailure(request.proxy, 'it wants other credentials (HTTP 407).', status));
          }
          head = { url: request.url, status, headers: joinRepeats(headers) };
          const bodiless = status === 204 || status === 304 || request.method === 'HEAD';
          wanted = !bodiless && (request.wantsBody?.(head) ?? true);
          if (!wanted) {
            resolve(withFields(head, { body: Buffer.alloc(0) }));
            // A body that came with its head costs nothing to skip, and then the socket is kept.
            queueMicrotask(() => end(false));
          } else if (request.stream && status >= 200 && status < 300) {
            const { maxBytes } = request.stream;
            if (Number(head.headers['content-length']) > maxBytes) return fail(new StreamTooLarge(maxBytes));
            clearTimeout(timer);
            const exchange = { pause: () => controller.pause(), resume: () => controller.resume(), fail };
            streamed = bodyStream(head, request.stream, timeout, exchange);
            const stream = decompressStream(streamed.chunks, head.headers['content-encoding'] ?? '', maxBytes);
            resolve({ ...head, body: Buffer.alloc(0), stream });
          } else if (Number(head.headers['content-length']) > limits.maxBodySize) {
            fail(new BodyTooLarge(limits.maxBodySize));
          }
        },
        onResponseData(controller, chunk) {
          if (!wanted || ended) return;
          if (streamed) return streamed.write(chunk);
          bytes += chunk.length;
          if (bytes > limits.maxBodySize) return fail(new BodyTooLarge(limits.maxBodySize));
          chunks.push(chunk);
          if (bytes > reservedBytes && !waitsForRoom) makeRoom(controller);
        },
        onResponseEnd() {
          if (!head || connection.broken) return fail(new Failure('network', 'The body was cut short by a reset.'));
          end(true);
          if (streamed) return streamed.end();
          resolve(
            withFields(head, { body: chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks, bytes) }),
          );
          chunks.length = 0;
        },
        onResponseError: (_controller, error) => fail(asFailure(error, head !== undefined)),
      },
    );
  });
}

/** `pathname + search` would lose a lone question mark. */
function requestTarget({ href, protocol }: URL): string {
  const fragment = href.indexOf('#');
  return href.slice(href.indexOf('/', protocol.length + 2), fragment < 0 ? undefined : fragment);
}

function joinRepeats(headers: IncomingHttpHeaders): ResponseHead['headers'] {
  const joined: ResponseHead['headers'] = {};
  for (const [name, value] of Object.entries(headers)) {
    if (!Array.isArray(value)) joined[name] = value;
    else if (name === 'location') joined[name] = value[0];
    // A comma has its own meaning in these two headers, so their repeats are joined by a line feed.
    else joined[name] = value.join(name === 'set-cookie' || name === 'x-robots-tag' ? '\n' : ', ');
  }
  return joined;
}

function asFailure(error: NodeJS.ErrnoException, answered: boolean): Failure {
  if (error instanceof Failure) return error;
  const code = error.code ?? '';
  // A host with several addresses fails with an AggregateError, which has no message.
  const reason = error.message.trim() || code;
  if (UNSENDABLE.has(code)) return new Failure('fatal', `The request cannot be sent: ${reason}.`);
  if (answered) return new Failure('network', `The body was cut short: ${reason}.`);
  return CLOSED.has(code) ? new Unanswered(reason) : new Failure('network', `The request failed: ${reason}.`);
}
