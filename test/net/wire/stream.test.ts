import { randomBytes } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { bodyChunks, type HttpResponse } from '../../../shared/base/http.js';
import { reply, serve, serveBytes } from '../../support/origin.js';
import { failureOf, get, sender } from './sender.js';

const BODY = randomBytes(600_000);
const all = (response: HttpResponse) => buffer(bodyChunks(response));

function streamed(url: string, maxBytes = 2 ** 30, closing = new AbortController()) {
  onTestFinished(() => closing.abort());
  return get(url, { stream: { maxBytes, signal: closing.signal } });
}

describe.each([
  ['identity', (bytes: Buffer) => bytes],
  ['gzip', gzipSync],
  ['br', (bytes: Buffer) => brotliCompressSync(bytes, { params: { 1: 1 } })],
  ['deflate', deflateSync],
  ['Deflate', deflateRawSync],
  ['gzip, deflate', (bytes: Buffer) => deflateSync(gzipSync(bytes))],
])('a stream in %s', (encoding, pack) => {
  const headers = { 'content-encoding': encoding };

  test('gives every byte, beyond maxBodySize, twice in a row', async () => {
    const origin = await serve(reply(pack(BODY), headers));
    const send = sender({ maxBodySize: 10 }, 1);
    for (let time = 0; time < 2; time++) {
      const response = await send(streamed(origin.url));
      expect(response.body).toHaveLength(0);
      expect((await all(response)).equals(BODY)).toBe(true);
    }
  });

  test('that is cut short is an error', async () => {
    const origin = await serve((_request, response) =>
      response.writeHead(200, headers).write(pack(BODY).subarray(0, 400_000), () => response.destroy()),
    );
    expect(await failureOf(sender()(streamed(origin.url)).then(all))).toMatchObject({ kind: 'network' });
  });

  test('cannot swell past its limit', async () => {
    const origin = await serve(reply(pack(Buffer.alloc(100_001)), headers));
    expect(await failureOf(sender()(streamed(origin.url, 100_000)).then(all))).toMatchObject({ kind: 'fatal' });
  });
});

test('an unfinished gzip in a whole response is an error', async () => {
  const origin = await serve(reply(gzipSync(BODY).subarray(0, -4), { 'content-encoding': 'gzip' }));
  expect(await failureOf(sender()(streamed(origin.url)).then(all))).toMatchObject({ kind: 'network' });
});

test('a response that is not a 2xx is buffered', async () => {
  const origin = await serve(reply('no', {}, 403));
  const { body, stream } = await sender()(streamed(origin.url));
  expect([body.toString(), stream]).toEqual(['no', undefined]);
});

test('a reader that waits holds the server back, and is not timed out', async () => {
  const chunk = Buffer.alloc(2 ** 20);
  let sent = 0;
  const origin = await serve(async (_request, response) => {
    for (; sent < 64; sent++) await new Promise((done) => response.write(chunk, done));
    response.end();
  });
  const response = await sender({ timeout: 2000 })(streamed(origin.url));
  await sleep(2200);
  expect(sent).toBeLessThan(48);
  let bytes = 0;
  for await (const { length } of bodyChunks(response)) bytes += length;
  expect(bytes).toBe(64 * 2 ** 20);
});

test.each([
  ['a length', (size: number) => [`Content-Length: ${size}\r\n\r\n`, '']],
  ['chunks', (size: number) => [`Transfer-Encoding: chunked\r\n\r\n${size.toString(16)}\r\n`, '\r\n0\r\n\r\n']],
  ['no framing', () => ['\r\n', '']],
])('a body with %s is whole though the server hangs up before it is read', async (_name, framing) => {
  const body = BODY.subarray(0, 256 * 1024);
  const [before, after] = framing(body.length);
  const answer = Buffer.concat([Buffer.from(`HTTP/1.1 200 OK\r\n${before}`), body, Buffer.from(after)]);
  const origin = await serveBytes((socket) => socket.end(answer));
  const response = await sender()(streamed(origin.url));
  await sleep(50);
  expect((await all(response)).equals(body)).toBe(true);
});

test('a body that stalls is an error', async () => {
  const origin = await serve((_request, response) => response.write('start'));
  const failure = await failureOf(sender({ timeout: 1500 })(streamed(origin.url)).then(all));
  expect(failure).toMatchObject({ kind: 'network', message: expect.stringContaining('stalled') });
});

test.each(['leaving the loop', 'its signal'])('%s closes a stream and frees its socket', async (how) => {
  let closed = 0;
  const origin = await serve((_request, response) => {
    response.on('close', () => closed++).writeHead(200, { 'content-encoding': 'gzip' });
    response.write(gzipSync(BODY));
  });
  const send = sender({}, 1);
  for (const time of [1, 2]) {
    const closing = new AbortController();
    const response = await send(streamed(origin.url, undefined, closing));
    if (how === 'its signal') closing.abort();
    else for await (const _chunk of bodyChunks(response)) break;
    await vi.waitFor(() => expect(closed).toBe(time), 5000);
  }
});
