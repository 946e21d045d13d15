// Loopback servers for tests. Each closes by itself when the test that opened it ends.
import { once } from 'node:events';
import {
  createServer,
  type IncomingHttpHeaders,
  type IncomingMessage,
  type Server,
  type ServerResponse,
} from 'node:http';
import { type AddressInfo, createServer as createTcpServer, type Socket } from 'node:net';
import { onTestFinished } from 'vitest';

export type Handler = (request: IncomingMessage, response: ServerResponse, url: URL) => unknown;

export interface Hit {
  method: string;
  path: string;
  /** The path and query exactly as they were sent. */
  target: string;
  url: URL;
  headers: IncomingHttpHeaders;
  /** `performance.now()` on arrival. */
  at: number;
}

export interface Origin {
  /** With no closing slash. */
  url: string;
  server: Server;
  /** Every request but those for /robots.txt, which are in `robotsHits`. */
  hits: Hit[];
  robotsHits: Hit[];
  hitsOf(path: string): Hit[];
  openSockets(): number;
  close(): Promise<void>;
}

export interface OriginOptions {
  /** Any address in 127.0.0.0/8. */
  host?: string;
  /** The text of /robots.txt, or its handler. Without it, a 404. */
  robots?: string | Handler;
  /** For a server that outlives a test, as one made in `beforeAll` does. Its maker calls `close`. */
  keepOpen?: boolean;
}

export const HTML = { 'content-type': 'text/html; charset=utf-8' };

export function reply(body: string | Buffer, headers: Record<string, string | string[]> = {}, status = 200): Handler {
  return (_request, response) => response.writeHead(status, headers).end(body);
}

export const html = (body: string, status = 200): Handler => reply(body, HTML, status);
export const redirect = (location: string, status = 302): Handler => reply('', { location }, status);
export const links = (hrefs: string[]): string => hrefs.map((href) => `<a href="${href}">link</a>`).join('');

/** Serves a table by path, reading it afresh for each request. A string is an HTML page, and any other path a 404. */
export function routes(table: Record<string, Handler | string>): Handler {
  return (request, response, url) => {
    const route = table[url.pathname] ?? reply('not found', {}, 404);
    return (typeof route === 'string' ? html(route) : route)(request, response, url);
  };
}

export async function serve(
  handle: Handler,
  { host = '127.0.0.1', robots, keepOpen }: OriginOptions = {},
): Promise<Origin> {
  const hits: Hit[] = [];
  const robotsHits: Hit[] = [];
  const handleRobots = typeof robots === 'string' ? reply(robots) : (robots ?? reply('', {}, 404));
  const server = createServer((request, response) => {
    const { method = 'GET', url: target = '/', headers } = request;
    const url = new URL(target.startsWith('/') ? `http://${headers.host}${target}` : target);
    const isRobots = url.pathname === '/robots.txt';
    (isRobots ? robotsHits : hits).push({ method, path: url.pathname, target, url, headers, at: performance.now() });
    (isRobots ? handleRobots : handle)(request, response, url);
  });
  const listening = await listen(server, host);
  if (!keepOpen) onTestFinished(listening.close);
  return { ...listening, server, hits, robotsHits, hitsOf: (path) => hits.filter((hit) => hit.path === path) };
}

/** For answers that Node's own server would refuse to write. `answer` is called with the text of each request. */
export async function serveBytes(answer: (socket: Socket, request: string) => unknown) {
  const server = createTcpServer({ noDelay: true }, (socket) =>
    socket.on('data', (data) => answer(socket, data.toString('latin1'))),
  );
  const listening = await listen(server, '127.0.0.1');
  onTestFinished(listening.close);
  return listening;
}

async function listen(server: ReturnType<typeof createTcpServer>, host: string) {
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => {
    sockets.add(socket);
    socket.on('error', () => socket.destroy()).on('close', () => sockets.delete(socket));
  });
  await once(server.listen(0, host), 'listening');
  return {
    url: `http://${host}:${(server.address() as AddressInfo).port}`,
    openSockets: () => sockets.size,
    close: () =>
      new Promise<void>((resolve) => {
        server.close(() => resolve());
        for (const socket of sockets) socket.destroy();
      }),
  };
}
