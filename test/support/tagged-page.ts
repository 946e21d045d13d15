import { hash } from 'node:crypto';
import { type Handler, HTML } from './origin.js';

/** An HTML page with an ETag, which answers 304 to it. */
export function tagged(body: string): Handler {
  const etag = `"${hash('sha1', body)}"`;
  return (request, response) =>
    request.headers['if-none-match'] === etag
      ? response.writeHead(304).end()
      : response.writeHead(200, { ...HTML, etag }).end(body);
}
