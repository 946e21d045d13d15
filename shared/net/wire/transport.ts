import { LRUCache } from 'lru-cache';
import { Failure } from '../../base/failures.js';
import type { HttpResponse, Send } from '../../base/http.js';
import type { TlsOptions } from '../../base/options/source-options.js';
import { refusePrivateLiteral } from './addresses.js';
import type { WireRequest } from './body-room.js';
import { connectionPool, MAX_SOCKETS } from './connection-pool.js';
import { connectorsFor } from './connectors.js';
import { decompress } from './decompress.js';
import { parsedUrl } from './parsed-url.js';
import { ProxyDrop } from './proxy-failure.js';
import { type Limits, roundTrip, Unanswered } from './round-trip.js';

export interface SenderOptions extends Limits {
  /** Whether the user named this host (a URL's `hostname`), which may then be a private address. */
  isNamed(hostname: string): boolean;
  tls?: TlsOptions | undefined;
  /** The origins that are shown the certificate in `tls`. */
  ownOrigins?: readonly string[];
}

type Sender = SenderOptions & { connectorsOf: ReturnType<typeof connectorsFor> };

export interface Transport {
  /** Sends one hop: a redirect is a response like any other. */
  sender(options: SenderOptions): Send;
  close(): Promise<void>;
}

/**
 * If a socket idled this long and then closed, the server timed it out and never saw the request, which is sent again at
 * once. After a shorter idle time the server may have seen it, so a retry has to wait its turn in the host's rate.
 */
const STALE_AFTER_MS = 900;

export function createTransport({ maxSockets = MAX_SOCKETS }: { maxSockets?: number } = {}): Transport {
  const pool = connectionPool(maxSockets);
  /** URLs that got no answer. Their next try gets a new socket, in case the server drops every socket that is used twice. */
  const unanswered = new LRUCache<string, true>({ max: 1000 });

  async function send(request: WireRequest, options: Sender): Promise<HttpResponse> {
    const url = parsedUrl(request.url);
    if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
      throw new Failure('fatal', `${request.url} is not an http: or https: URL.`);
    }
    const named = options.isNamed(url.hostname);
    if (!named) refusePrivateLiteral(url, request.proxy !== undefined);
    const limits = {
      timeout: Math.max(options.timeout, request.leastTimeout ?? 0),
      maxBodySize: request.maxBodySize ?? options.maxBodySize,
    };
    const route = { url, proxy: request.proxy, named, connectors: options.connectorsOf(url) };
    const loan = await pool.borrow(route, unanswered.delete(request.url));
    try {
      const response = await roundTrip(loan, request, url, limits);
      const encoding = response.headers['content-encoding'];
      if (!encoding) return response;
      // Nothing tells the unpacked size beforehand, so a body is unpacked only while the budget is not overdrawn.
      for (let wait = request.room?.reserve(0); wait; wait = request.room?.reserve(0)) await wait;
      const body = decompress(response.body, encoding, limits.maxBodySize);
      request.room?.add(body.length);
      return { ...response, body };
    } catch (error) {
      if (!(error instanceof Unanswered)) throw error;
      unanswered.set(request.url, true);
      if (request.method === 'GET' && (loan.idleMs ?? 0) >= STALE_AFTER_MS) return send(request, options);
      throw request.proxy && loan.connection.relayHeaders ? new ProxyDrop(request.proxy, error.message) : error;
    }
  }

  return {
    sender(options) {
      const sender = { ...options, connectorsOf: connectorsFor(options.tls, options.ownOrigins) };
      return (request) => send(request, sender);
    },
    close: async () => pool.close(),
  };
}
