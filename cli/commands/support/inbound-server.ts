// The HTTP server of `weir serve --listen`, through which other systems ask for runs and add URLs.
import { createHash, timingSafeEqual } from 'node:crypto';
import { createServer, type IncomingMessage, type Server } from 'node:http';
import type { App } from '../../../shared/app/app.js';
import { messageOf, UsageError } from '../../../shared/base/errors.js';

/** So that whatever is posted here could also be sent as an event. */
const MAX_BODY_BYTES = 256 * 1024;
const ROUTE = /^\/sources\/([^/?]+)\/(runs|urls)(?:\?|$)/;

export interface InboundOptions {
  app: Pick<App, 'receiveRun' | 'receiveUrls'>;
  /** These two are asked for at each request, since they follow the config and its env files. */
  token(): string | undefined;
  sources(): readonly string[];
  /** A request could not be stored, through no fault of its sender. */
  onFault(message: string): void;
}

interface Reply {
  status: number;
  body: object;
  headers?: Record<string, string>;
}

const refusal = (status: number, error: string, headers = {}): Reply => ({ status, body: { error }, headers });

/** Digests have one length, so the time of the comparison tells nothing about the token. */
function hasToken({ headers }: IncomingMessage, token: string | undefined): boolean {
  const [, given] = /^Bearer +(\S.*)$/i.exec(headers.authorization ?? '') ?? [];
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  return token !== undefined && given !== undefined && timingSafeEqual(digest(given), digest(token));
}

/** Nothing if the body is too large. The rest of it is then dropped as it comes, so that the sender gets the reply. */
async function readBody(request: IncomingMessage): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    bytes += chunk.length;
    if (bytes > MAX_BODY_BYTES) break;
    chunks.push(chunk);
  }
  request.resume();
  return bytes > MAX_BODY_BYTES ? undefined : Buffer.concat(chunks);
}

function parseBody(bytes: Buffer): unknown {
  try {
    return bytes.length === 0 ? {} : JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes));
  } catch {
    // The parser's own message would quote the body.
    throw new UsageError('The body is not JSON in UTF-8.');
  }
}

async function answer(request: IncomingMessage, { app, token, sources }: InboundOptions): Promise<Reply> {
  if (!hasToken(request, token()))
    return refusal(401, 'Send WEIR_TOKEN as `Authorization: Bearer`.', { 'www-authenticate': 'Bearer' });
  const [, source, kind] = ROUTE.exec(request.url ?? '') ?? [];
  if (source === undefined) return refusal(404, 'The paths are /sources/<name>/runs and /sources/<name>/urls.');
  if (request.method !== 'POST') return refusal(405, 'Use POST.', { allow: 'POST' });
  if (!sources().includes(source)) return refusal(404, `The sources served here are: ${sources().join(', ')}.`);
  // A sender that wrote `?full=true` must not get an ordinary run in silence.
  if (/\?./.test(request.url ?? '')) return refusal(400, 'Put the options in the body, and not in the query.');
  const bytes = await readBody(request);
  if (bytes === undefined) return refusal(413, 'A body is at most 256 KB. Send the URLs in parts.');
  const receive = kind === 'runs' ? app.receiveRun : app.receiveUrls;
  return { status: 202, body: { source, ...(await receive(source, parseBody(bytes))) } };
}

export function inboundServer(options: InboundOptions): Server {
  return createServer(async (request, response) => {
    const { status, body, headers } = await answer(request, options).catch((error: unknown) => {
      if (error instanceof UsageError) return refusal(400, error.message.slice(0, 1_000));
      if (request.complete) options.onFault(messageOf(error));
      return refusal(503, 'The request was not stored. Send it again later.');
    });
    response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(`${JSON.stringify(body)}\n`);
  });
}
