import { afterEach, expect, test, vi } from 'vitest';
import { createRedactor } from '../../../shared/base/secrets/redactor.js';
import { envProxy } from '../../../shared/net/layers/env-proxy.js';
import { reply, serve } from '../../support/origin.js';
import { workerFor } from '../auth/worker.js';

function setProxies(values: Record<string, string>) {
  for (const name of ['HTTP_PROXY', 'HTTPS_PROXY', 'NO_PROXY']) {
    vi.stubEnv(name, values[name] ?? '');
    vi.stubEnv(name.toLowerCase(), '');
  }
}
afterEach(() => void vi.unstubAllEnvs());

test('only a source with `proxies: env` uses the proxy, and its password is masked', async () => {
  const [origin, proxy] = [await serve(reply('direct')), await serve(reply('relayed'))];
  setProxies({ HTTP_PROXY: proxy.url.replace('http://', 'me:made%40up@') });
  const { send, redactor } = await workerFor(origin.url, { proxies: 'env' });
  expect(`${(await send()).body}`).toBe('relayed');
  expect(proxy.hits[0]).toMatchObject({
    target: `${origin.url}/`,
    headers: { 'proxy-authorization': `Basic ${btoa('me:made@up')}` },
  });
  expect(redactor.text(`made%40up ${btoa('me:made@up')}`)).toBe('[redacted] [redacted]');
  expect(`${(await (await workerFor(origin.url, {})).send()).body}`).toBe('direct');
});

/** The proxy that the layer picks. Nothing is sent. */
async function proxyFor(url: string) {
  const layer = envProxy({ options: { proxies: 'env' }, redactor: createRedactor() } as never);
  return layer?.(async ({ proxy }) => proxy as never)({ url, method: 'GET', headers: {} });
}

test.each([
  ['https://a.example/', '', 'http://secure:1/'],
  ['http://a.example/', '', 'http://plain:1/'],
  ['https://a.example/', '*', undefined],
  ['https://api.a.example/', 'b.example, A.example', undefined],
  ['https://a.example/', '.a.example', undefined],
  ['https://nota.example/', 'a.example', 'http://secure:1/'],
  ['https://a.example/', 'a.example:443', undefined],
  ['https://a.example/', 'a.example:8443', 'http://secure:1/'],
  ['https://127.1.2.3/', '::1/128,127.0.0.0/8', undefined],
  ['https://[::1]/', '::1', undefined],
])('%s with NO_PROXY=%s goes through %s', async (url, NO_PROXY, expected) => {
  setProxies({ HTTP_PROXY: 'plain:1', HTTPS_PROXY: 'http://secure:1', NO_PROXY });
  expect(await proxyFor(url)).toBe(expected);
});

test('a proxy of another kind fails the request, which does not go direct', async () => {
  setProxies({ HTTPS_PROXY: 'socks5://127.0.0.1:1' });
  await expect(proxyFor('https://a.example/')).rejects.toThrow(
    'HTTPS_PROXY is not the URL of an http: or https: proxy.',
  );
});
