// A forward proxy for `http:` URLs that reaches one origin and nothing else. It names itself in `Via`.
import { request as forward } from 'node:http';
import { type Handler, type Origin, serve } from '../../support/origin.js';

export async function proxyTo(origin: Origin, login?: string): Promise<Origin> {
  const { hostname, port } = new URL(origin.url);
  const relay: Handler = (request, response, url) => {
    if (login && request.headers['proxy-authorization'] !== `Basic ${btoa(login)}`)
      return response.writeHead(407).end();
    const options = { hostname, port, method: request.method, path: url.pathname + url.search };
    const upstream = forward({ ...options, headers: { ...request.headers, via: proxy.url } }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers)),
    );
    return request.pipe(upstream.on('error', () => response.destroy()));
  };
  const proxy: Origin = await serve(relay, { robots: relay });
  return proxy;
}
