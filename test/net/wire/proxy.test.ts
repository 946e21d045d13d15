import type { Duplex } from 'node:stream';
import { describe, expect, test, vi } from 'vitest';
import { ProxyFailure } from '../../../shared/net/wire/proxy-failure.js';
import { type Handler, html, reply, serve } from '../../support/origin.js';
import { failureOf, get, sender } from './sender.js';

async function proxyThat(relay: Handler, tunnel: (client: Duplex) => unknown) {
  const proxy = await serve(relay);
  proxy.server.on('connect', (_request, client) => tunnel(client.resume().on('end', () => client.end())));
  return proxy;
}

test('an http: URL is handed to the proxy whole, with its credentials', async () => {
  const origin = await serve(html('direct'));
  const proxy = await serve(html('relayed'));
  const response = await sender()(get(`${origin.url}/a?b`, { proxy: proxy.url.replace('//', '//me:p%40ss@') }));
  expect(response.body.toString()).toBe('relayed');
  expect(proxy.hits[0]).toMatchObject({
    target: `${origin.url}/a?b`,
    headers: { host: new URL(origin.url).host, 'proxy-authorization': `Basic ${btoa('me:p@ss')}` },
  });
  expect(origin.hits).toEqual([]);
});

describe.each(['http', 'https'])('for an %s: URL', (scheme) => {
  async function failureThrough(proxyUrl: string, timeout = 20_000) {
    const origin = await serve(html('direct'));
    const proxy = proxyUrl.replace('//', '//me:hush@');
    const failure = await failureOf(sender({ timeout })(get(origin.url.replace('http', scheme), { proxy })));
    expect(origin.openSockets()).toBe(0);
    expect(failure.message).not.toContain('hush');
    return failure;
  }

  test('a proxy that refuses the connection is at fault', async () => {
    const proxy = await serve(html(''));
    await proxy.close();
    expect(await failureThrough(proxy.url)).toBeInstanceOf(ProxyFailure);
  });

  test('a proxy that drops the connection is at fault', async () => {
    const proxy = await proxyThat(
      (request) => request.socket.destroy(),
      (client) => client.destroy(),
    );
    expect(await failureThrough(proxy.url)).toBeInstanceOf(ProxyFailure);
  });

  test('a proxy that wants other credentials is at fault', async () => {
    const proxy = await proxyThat(reply('', {}, 407), (client) => client.write('HTTP/1.1 407 No\r\n\r\n'));
    expect(await failureThrough(proxy.url)).toMatchObject({ constructor: ProxyFailure, status: 407 });
    await vi.waitFor(() => expect(proxy.openSockets()).toBe(0), 5000);
  });

  test('a proxy that never answers leaves no socket open', async () => {
    const proxy = await proxyThat(
      () => {},
      () => {},
    );
    const failure = await failureThrough(proxy.url, 200);
    // Only in a tunnel can a silent proxy be told from a slow origin.
    expect([failure.kind, failure instanceof ProxyFailure]).toEqual(['network', scheme === 'https']);
    await vi.waitFor(() => expect(proxy.openSockets()).toBe(0), 5000);
  });

  test('a proxy of another kind is not bypassed', async () => {
    expect(await failureThrough('socks5://127.0.0.1')).toBeInstanceOf(ProxyFailure);
  });
});

test("what fails inside an open tunnel is the origin's fault", async () => {
  const proxy = await proxyThat(html(''), (client) =>
    client.once('data', () => client.end('this is not TLS')).write('HTTP/1.1 200 OK\r\n\r\n'),
  );
  const failure = await failureOf(sender()(get(proxy.url.replace('http', 'https'), { proxy: proxy.url })));
  expect([failure.kind, failure instanceof ProxyFailure]).toEqual(['network', false]);
});

test('a proxy is no way round the ban on private addresses', async () => {
  const proxy = await serve(html('relayed'));
  const failure = await failureOf(sender({ isNamed: () => false })(get(proxy.url, { proxy: proxy.url })));
  expect(failure.message).toContain('private address');
  expect(proxy.hits).toEqual([]);
});
