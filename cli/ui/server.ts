import { readFile } from 'node:fs/promises';
import { createServer, type IncomingMessage, type Server } from 'node:http';
import type { Detail } from '../../shared/app/read/detail-types.js';
import { messageOf } from '../../shared/base/errors.js';
import type { Overview } from './overview.js';

export interface Backend {
  sources: readonly string[];
  overview(): Promise<Overview>;
  detail(source: string): Promise<Detail>;
  retry(source: string): void;
}

interface Reply {
  status: number;
  type: string;
  body: string | Buffer;
}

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
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'same-origin',
  'cache-control': 'no-store',
};

/**
 * Any port is allowed, for a tunnel. Any other host name that resolves to this machine belongs to someone else's site.
 */
const OWN_HOST = /^(?:127\.0\.0\.1|localhost)(?::\d+)?$/i;

const json = (status: number, value: object): Reply => ({
  status,
  type: 'application/json',
  body: JSON.stringify(value),
});

function isOurs({ method, headers }: IncomingMessage): boolean {
  const { host = '', origin, 'sec-fetch-site': site = 'none' } = headers;
  if (!OWN_HOST.test(host) || (site !== 'none' && site !== 'same-origin')) return false;
  return origin === undefined ? method === 'GET' : origin === `http://${host}`;
}

async function answer(backend: Backend, request: IncomingMessage): Promise<Reply> {
  if (!isOurs(request))
    return json(403, { error: 'Only the page itself may ask. Open the address that `weir ui` printed.' });
  const [path = ''] = (request.url ?? '').split('?');
  const isGet = request.method === 'GET';
  const [file, type] = ASSETS.get(path) ?? [];
  if (isGet && type) return { status: 200, type, body: await readFile(new URL(`page/${file}`, import.meta.url)) };
  if (isGet && path === '/api/overview') return json(200, await backend.overview());
  for (const source of backend.sources) {
    if (isGet && path === `/api/sources/${source}`) return json(200, await backend.detail(source));
    if (request.method === 'POST' && path === `/api/sources/${source}/retry`) {
      backend.retry(source);
      return json(202, {});
    }
  }
  return json(404, { error: 'There is nothing here.' });
}

export function uiServer(backend: Backend): Server {
  return createServer(async (request, response) => {
    const { status, type, body } = await answer(backend, request).catch((error: unknown) =>
      json(500, { error: messageOf(error) }),
    );
    response.writeHead(status, { ...HEADERS, 'content-type': `${type}; charset=utf-8` }).end(body);
  });
}
