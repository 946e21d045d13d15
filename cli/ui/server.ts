// Serves the page's files to anyone on this machine, since they hold no data, and its calls only to who has the token.
//
// The token is in the fragment of the printed address, which a browser sends to no server. The page then sends it as a
// header. A cookie would not do: browsers send cookies to every port of a host, and so to other users' servers.
import { hash, randomBytes, timingSafeEqual } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import type { FolderFollower } from '../../shared/app/workspace/follow-folder.js';
import { messageOf, UsageError } from '../../shared/base/errors.js';
import { answerCall, isCallName, type Session } from './handlers.js';

const MAX_BODY_BYTES = 2 ** 20;

const ASSETS = new Map([
  ['/', ['index.html', 'text/html']],
  ['/main.js', ['main.js', 'text/javascript']],
  ['/style.css', ['style.css', 'text/css']],
  ['/icon.svg', ['icon.svg', 'image/svg+xml']],
]);

const HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; " +
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cache-control': 'no-store',
};

/**
 * Any port is allowed, for a tunnel. Any other host name that resolves to this machine belongs to someone else's site.
 */
const OWN_HOST = /^(?:127\.0\.0\.1|localhost)(?::\d+)?$/i;

const OPEN_THE_ADDRESS = 'Open the whole address that `weir ui` printed. It is new each time the command starts.';

function isFromOwnPage({ headers }: IncomingMessage): boolean {
  const { host = '', origin = `http://${host}`, 'sec-fetch-site': site = 'none' } = headers;
  return OWN_HOST.test(host) && origin === `http://${host}` && (site === 'none' || site === 'same-origin');
}

function send(response: ServerResponse, status: number, type: string, body: string | Buffer): void {
  response.writeHead(status, { 'content-type': `${type}; charset=utf-8` }).end(body);
}

const refuse = (response: ServerResponse, status: number, error: string): void =>
  send(response, status, 'application/json', JSON.stringify({ error }));

export function uiServer(folder: FolderFollower, session: Session): { server: Server; token: string } {
  const token = randomBytes(24).toString('base64url');
  const digestOf = (text: string): Buffer => hash('sha256', text, 'buffer');
  const hasToken = ({ headers }: IncomingMessage): boolean =>
    timingSafeEqual(digestOf(headers.authorization ?? ''), digestOf(`Bearer ${token}`));

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (!isFromOwnPage(request)) return refuse(response, 403, `Only the page itself may ask. ${OPEN_THE_ADDRESS}`);
    const [path = ''] = (request.url ?? '').split('?');
    if (request.method === 'GET') {
      const [file, type] = ASSETS.get(path) ?? [];
      if (type) return send(response, 200, type, await readFile(new URL(`page/${file}`, import.meta.url)));
      if (await session.downloads.serve(path, response)) return;
    }
    if (!hasToken(request)) return refuse(response, 401, OPEN_THE_ADDRESS);
    const name = request.method === 'POST' && path.startsWith('/api/') ? path.slice('/api/'.length) : '';
    if (!isCallName(name)) return refuse(response, 404, 'There is nothing here.');
    if (!(Number(request.headers['content-length']) <= MAX_BODY_BYTES))
      return refuse(response, 413, 'A call needs a Content-Length of at most 1 MB.');
    const input = await json(request).catch((error: unknown) => {
      throw new UsageError(`The body is not JSON: ${messageOf(error)}`);
    });
    const result = await folder.use((app) => answerCall(app, session, name, input));
    send(response, 200, 'application/json', JSON.stringify(result));
  }

  const server = createServer((request, response) => {
    response.setHeaders(new Map(Object.entries(HEADERS)));
    answer(request, response).catch((error: unknown) => {
      if (!response.headersSent) return refuse(response, error instanceof UsageError ? 400 : 500, messageOf(error));
      // A download that is cut off fails in the browser, and so cannot pass for a whole one.
      session.log('warn', `A download failed: ${messageOf(error)}`);
      response.destroy();
    });
  });
  return { server, token };
}
