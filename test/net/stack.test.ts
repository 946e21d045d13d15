import { createHmac } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { bodyChunks } from '../../shared/base/http.js';
import { createStack, LAYERS } from '../../shared/net/stack.js';
import { redirect, reply, routes, serve } from '../support/origin.js';
import { embeddedStore } from '../support/stores.js';
import { hmac } from './examples/hmac.js';
import { requestId } from './examples/request-id.js';
import { get, sender } from './wire/sender.js';

/** One attempt's sender, for a source with no rate limit. */
function stackFor(origin: string, layers = LAYERS) {
  const auth = { type: 'bearer', token: 'hush' };
  const context = {
    options: { name: 'shop', headers: {}, robots: true, cookies: true, auth },
    origins: [origin],
    store: embeddedStore(),
    pacerOf: () => ({ acquire: async () => () => {}, observe: () => {} }),
    rateClientOf: () => ({}),
    onCrawlDelay: () => {},
  };
  const attempt = { walk: Date.now(), beforeRequest: async () => {}, onRequest: () => {} };
  return createStack(context as never, sender(), layers)(attempt as never);
}

test('a streamed body comes through every layer', async () => {
  const origin = await serve(
    routes({ '/old': redirect('/new'), '/new': reply(gzipSync('rows'), { 'content-encoding': 'gzip' }) }),
  );
  const closing = new AbortController();
  onTestFinished(() => closing.abort());
  const request = get(`${origin.url}/old`, { stream: { maxBytes: 100, signal: closing.signal } });
  const response = await stackFor(origin.url)(request);
  expect([response.body.length, String(await buffer(bodyChunks(response)))]).toEqual([0, 'rows']);
  expect([origin.robotsHits.length, origin.hits[1].headers.authorization]).toEqual([1, 'Bearer hush']);
});

test("a new layer sees a task's requests, and those of the layers above it", async () => {
  const origin = await serve(reply('ok'));
  await stackFor(origin.url, [...LAYERS, requestId])(get(origin.url));
  const ids = [...origin.robotsHits, ...origin.hits].map(({ headers }) => headers['x-request-id']);
  expect(ids).toEqual([expect.stringMatching(/^shop-/), expect.stringMatching(/^shop-/)]);
});

test('a new auth type checks its keys and signs a request', async () => {
  const origin = await serve(reply('ok'));
  expect(hmac.schema.safeParse({ type: 'hmac' }).success).toBe(false);
  await hmac.layer(hmac.schema.parse({ type: 'hmac', secret: 'hush' }), {} as never)(sender())(get(origin.url));
  expect(origin.hits[0].headers['x-signature']).toBe(createHmac('sha256', 'hush').update(origin.url).digest('hex'));
});

test.each([
  ['request-id', '../../../shared/net/', '../'],
  ['hmac', '../../../shared/net/auth/', './'],
])('the manual shows the example %s as it is run here', (name, here, there) => {
  const code = readFileSync(`test/net/examples/${name}.ts`, 'utf8').replace(here, there);
  expect(readFileSync('docs/contributing.md', 'utf8')).toContain(code);
});
