import type { Socket } from 'node:net';
import { unescape as percentDecode } from 'node:querystring';
import { messageOf } from '../../base/errors.js';
import { bareHostname } from './addresses.js';
import type { Connectors } from './connectors.js';
import { MAX_HEAD_BYTES } from './mend-head.js';
import { ProxyFailure } from './proxy-failure.js';
import { type buildConnector, Client, mendHeads, requestTunnel } from './undici-internals.js';

/** Where a connection leads. Requests share one only if all of this is the same. */
export interface Route {
  url: URL;
  proxy: string | undefined;
  /** Whether the host may be a private address. */
  named: boolean;
  connectors: Connectors;
}

/** One socket at a time, carrying one request at a time. */
export interface Connection {
  readonly client: Client;
  /** Set if the proxy is sent whole URLs, as it is for `http:`, with the headers that it needs. */
  readonly relayHeaders: Record<string, string> | undefined;
  /** Whether the proxy took the connection or opened its tunnel. A time-out before that is the proxy's fault. */
  readonly reached: boolean;
  /** Whether the socket ended in an error. A body with no stated length is then unfinished. */
  readonly broken: boolean;
  expectHead(): void;
  destroy(): void;
}

/** Under the five seconds after which many servers close an idle socket. */
export const KEEP_ALIVE_MS = 4000;

// The transport keeps one clock for the whole exchange, so undici's own time-outs are off.
const CLIENT_OPTIONS = {
  headersTimeout: 0,
  bodyTimeout: 0,
  maxHeaderSize: MAX_HEAD_BYTES,
  keepAliveTimeout: KEEP_ALIVE_MS,
  keepAliveMaxTimeout: KEEP_ALIVE_MS,
};

export function openConnection({ url, proxy, named, connectors }: Route): Connection {
  const { anyAddress, publicAddress, toProxy } = connectors;
  const proxyUrl = proxy === undefined ? undefined : parseProxy(proxy);
  const relayed = proxyUrl !== undefined && url.protocol === 'http:';
  // A client that is destroyed while it connects would leave these open.
  let opening: { destroy(): unknown }[] = [];
  let expectHead = (): void => {};

  const dial = (connector: buildConnector.connector, to: URL, httpSocket?: Socket): Promise<Socket> =>
    new Promise((resolve, reject) => {
      const options = { hostname: bareHostname(to), host: to.host, protocol: to.protocol, port: to.port };
      const socket: unknown = connector(httpSocket ? { ...options, httpSocket } : options, (error, ready) =>
        error ? reject(error) : resolve(ready),
      );
      opening.push(socket as Socket);
    });

  async function tunnel(through: URL): Promise<Socket> {
    const client = new Client(through.origin, {
      ...CLIENT_OPTIONS,
      connect: asConnector(() => dial(toProxy, through)),
    });
    opening.push({ destroy: () => client.destroy(() => {}) });
    const path = `${url.hostname}:${url.port || 443}`;
    const headers = { host: path, ...proxyHeaders(through) };
    const { socket, statusCode } = await requestTunnel.call(client, { path, headers });
    // The TLS socket that is laid over this one reports its errors.
    socket.on('error', () => {});
    if (statusCode === 200) return socket as Socket;
    throw new ProxyFailure(proxy as string, `it answered CONNECT with HTTP ${statusCode}.`, statusCode);
  }

  async function connect(): Promise<Socket> {
    opening = [];
    connection.reached = false;
    connection.broken = false;
    let socket: Socket;
    if (proxyUrl) {
      socket = await (relayed ? dial(toProxy, proxyUrl) : tunnel(proxyUrl)).catch((error: unknown) => {
        throw error instanceof ProxyFailure ? error : new ProxyFailure(proxy as string, messageOf(error));
      });
      connection.reached = true;
      if (!relayed) socket = await dial(anyAddress, url, socket);
    } else {
      socket = await dial(named ? anyAddress : publicAddress, url);
    }
    socket.on('error', () => {
      connection.broken = true;
    });
    expectHead = mendHeads(socket);
    return socket;
  }

  const connection = {
    client: new Client(relayed ? proxyUrl.origin : url.origin, { ...CLIENT_OPTIONS, connect: asConnector(connect) }),
    relayHeaders: relayed ? { host: url.host, ...proxyHeaders(proxyUrl) } : undefined,
    reached: false,
    broken: false,
    expectHead: (): void => expectHead(),
    destroy(): void {
      connection.client.destroy(() => {});
      for (const part of opening) part.destroy();
    },
  };
  return connection;
}

function asConnector(connect: () => Promise<Socket>): buildConnector.connector {
  return (_options, callback) => {
    connect().then(
      (socket) => callback(null, socket),
      (error) => callback(error, null),
    );
  };
}

function parseProxy(proxy: string): URL {
  const url = URL.parse(proxy);
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url;
  throw new ProxyFailure(proxy, 'it is not an http: or https: URL.');
}

function proxyHeaders({ username, password }: URL): Record<string, string> {
  if (!username && !password) return {};
  const pair = `${percentDecode(username)}:${percentDecode(password)}`;
  return { 'proxy-authorization': `Basic ${Buffer.from(pair).toString('base64')}` };
}
