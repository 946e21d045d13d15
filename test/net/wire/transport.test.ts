import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { type Handler, html, reply, routes, serve, serveBytes } from '../../support/origin.js';
import { failureOf, get, sender } from './sender.js';

const TEXT = 'The quick brown fox. '.repeat(200);
const JUNK = Buffer.from('\n<!-- served in 3 ms -->');

async function fetchEncoded(encoding: string, body: Buffer) {
  const origin = await serve(reply(body, { 'content-encoding': encoding }));
  return sender()(get(origin.url));
}

async function fetchBytes(answer: string) {
  const origin = await serveBytes((socket) => socket.end(answer, 'latin1'));
  return sender()(get(origin.url));
}

const keepSending =
  (chunk: string, everyMs: number): Handler =>
  (_request, response) => {
    response.writeHead(200).write('start');
    const timer = setInterval(() => response.write(chunk), everyMs);
    response.on('close', () => clearInterval(timer));
  };

describe('requests', () => {
  test.each(['/a%2fb/%7E?b=2&a=%252f', '/list?', '//double', '/q?x=a+b&x=[1]'])(
    'sends %s as it stands',
    async (target) => {
      const origin = await serve(html(''));
      await sender()(get(`${origin.url}${target}#fragment`));
      expect(origin.hits[0].target).toBe(target);
    },
  );

  test('sends a method, headers and a body', async () => {
    const origin = await serve((request, response) => request.pipe(response));
    const response = await sender()({ url: origin.url, method: 'POST', headers: { 'x-a': 'b' }, body: 'héllo' });
    expect(response.body.toString()).toBe('héllo');
    expect(origin.hits[0]).toMatchObject({
      method: 'POST',
      headers: { 'x-a': 'b', 'accept-encoding': 'gzip, deflate, br' },
    });
  });

  test('a header that would split the request is refused for good', async () => {
    const origin = await serve(html(''));
    expect(await failureOf(sender()(get(origin.url, { headers: { 'x-a': 'b\r\nx-b: c' } })))).toMatchObject({
      kind: 'fatal',
    });
    expect(origin.hits).toEqual([]);
  });

  test('a closed port is a network failure that says so', async () => {
    const origin = await serve(html(''));
    await origin.close();
    expect(await failureOf(sender()(get(origin.url)))).toMatchObject({
      kind: 'network',
      message: expect.stringContaining('ECONNREFUSED'),
    });
  });
});

describe.each([
  ['gzip', gzipSync],
  ['br', brotliCompressSync],
  ['deflate', deflateSync],
  ['Deflate', deflateRawSync],
  ['gzip, br', (text: string | Buffer) => brotliCompressSync(gzipSync(text))],
])('%s', (encoding, pack) => {
  test('is undone, with or without junk after it', async () => {
    for (const tail of [Buffer.alloc(0), JUNK, Buffer.alloc(3)]) {
      expect((await fetchEncoded(encoding, Buffer.concat([pack(TEXT), tail]))).body.toString()).toBe(TEXT);
    }
  });

  test('cut short is an error', async () => {
    expect(await failureOf(fetchEncoded(encoding, pack(TEXT).subarray(0, 20)))).toMatchObject({ kind: 'network' });
  });

  test('cannot swell past maxBodySize', async () => {
    const failure = await failureOf(fetchEncoded(encoding, pack(Buffer.alloc(2 ** 20 + 1))));
    expect(failure).toMatchObject({ kind: 'fatal', message: expect.stringContaining('maxBodySize') });
  });
});

describe('odd encodings', () => {
  test('every member of a gzip is read, also before junk', async () => {
    const { body } = await fetchEncoded('gzip', Buffer.concat([gzipSync('one '), gzipSync('two'), JUNK]));
    expect(body.toString()).toBe('one two');
  });

  test('a gzip with a wrong checksum is refused', async () => {
    const packed = gzipSync(TEXT);
    packed[packed.length - 6] ^= 1;
    expect(await failureOf(fetchEncoded('gzip', packed))).toMatchObject({ kind: 'parse' });
  });

  test('a label that is no encoding is passed over', async () => {
    expect((await fetchEncoded('UTF-8', Buffer.from(TEXT))).body.toString()).toBe(TEXT);
  });
});

describe('heads that browsers accept', () => {
  test.each([
    ['bare line feeds', 'HTTP/1.1 200 OK\nx-a: b\nContent-Length: 2\n\nok'],
    ['control bytes', 'HTTP/1.1 200 OK\r\nx-odd: \x01\x7f\x00\r\nx-a: b\r\nContent-Length: 2\r\n\r\nok'],
    [
      'high bytes',
      'HTTP/1.1 200 Tr\xe8s bien\r\nx-odd: \xff\xfe\r\nx-\xe9: 1\r\nx-a: b\r\nContent-Length: 2\r\n\r\nok',
    ],
    ['a space before a colon', 'HTTP/1.1 200 OK\r\nx-a : b\r\nContent-Length : 2\r\n\r\nok'],
    ['a line that is no header', 'HTTP/1.1 200 OK\r\nPHP Warning here\r\nx-a: b\r\n\r\nok'],
    ['a folded line', 'HTTP/1.1 200 OK\r\nx-a:\r\n  b\r\n\r\nok'],
    ['a length given twice', 'HTTP/1.1 200 OK\r\nContent-Length: 2\r\nx-a: b\r\ncontent-length: 2\r\n\r\nok'],
    [
      'a length beside chunks',
      'HTTP/1.1 200 OK\r\nContent-Length: 9\r\nx-a: b\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n',
    ],
    ['no reason phrase', 'HTTP/1.0 200\r\nx-a: b\r\n\r\nok'],
    [
      'interim responses',
      'HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Hints\r\nx-a: c\r\n\r\nHTTP/1.1 200 OK\r\nx-a: b\r\n\r\nok',
    ],
    ['blank lines first', '\r\n\r\n\r\nHTTP/1.1 200 OK\r\nx-a: b\r\n\r\nok'],
    ['a large header', `HTTP/1.1 200 OK\r\nx-big: ${'x'.repeat(100_000)}\r\nx-a: b\r\n\r\nok`],
    ['bytes past the length', 'HTTP/1.1 200 OK\r\nx-a: b\r\nContent-Length: 2\r\n\r\nok and more'],
  ])('%s', async (_name, answer) => {
    const { status, headers, body } = await fetchBytes(answer);
    expect([status, headers['x-a'], body.toString()]).toEqual([200, 'b', 'ok']);
  });

  test('a head is the same wherever packets split it, on a socket that is used again', async () => {
    const answer = 'HTTP/1.1 200 OK\nx-a : b\r\nContent-Length: 6\n\r\nok\n\nok';
    let cut = 1;
    const origin = await serveBytes((socket) =>
      socket.write(answer.slice(0, cut), () => setTimeout(() => socket.write(answer.slice(cut)), 2)),
    );
    const send = sender();
    for (; cut < answer.length; cut++) expect((await send(get(origin.url))).body.toString()).toBe('ok\n\nok');
    expect(origin.openSockets()).toBe(1);
  });

  test('any bytes in a header give a response', async () => {
    let value = '';
    const origin = await serveBytes((socket) =>
      socket.write(`HTTP/1.1 200 OK\r\nx-odd: ${value}\r\nContent-Length: 2\r\n\r\nok`, 'latin1'),
    );
    const send = sender();
    const property = fc.asyncProperty(fc.uint8Array({ maxLength: 30 }), async (bytes) => {
      value = Buffer.from(bytes).toString('latin1').replaceAll('\n', '');
      expect((await send(get(origin.url))).body.toString()).toBe('ok');
    });
    await fc.assert(property, { seed: 1, numRuns: 200 });
  });

  test('junk after one response does not spoil the next', async () => {
    const origin = await serveBytes((socket) =>
      socket.write('HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok and more'),
    );
    const send = sender();
    for (let turn = 0; turn < 5; turn++) expect((await send(get(origin.url))).body.toString()).toBe('ok');
  });

  test('repeated headers are joined', async () => {
    const { headers } = await fetchBytes(
      'HTTP/1.1 200 OK\r\nVary: a\r\nVary: b\r\nSet-Cookie: a=1\r\nSet-Cookie: b=2\r\n\r\n',
    );
    expect(headers).toEqual({ vary: 'a, b', 'set-cookie': 'a=1\nb=2' });
  });
});

describe('bodies that are not whole', () => {
  test.each([
    ['short of its length', 'HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\npart'],
    [
      'short of its length, on a closing connection',
      'HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 100\r\n\r\npart',
    ],
    ['without its last chunk', 'HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\npart\r\n'],
    [
      'without its last chunk, on a closing connection',
      'HTTP/1.1 200 OK\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n\r\n4\r\npart\r\n',
    ],
    ['of two lengths', 'HTTP/1.1 200 OK\r\nContent-Length: 2\r\nContent-Length: 4\r\n\r\npart'],
    ['cut off in its head', 'HTTP/1.1 200 OK\r\nContent-'],
    ['with an endless head', `HTTP/1.1 200 OK\r\nx-big: ${'x'.repeat(300_000)}`],
    ['in another protocol', '220 mail ready\r\n\r\n'],
  ])('%s', async (_name, answer) => {
    expect(await failureOf(fetchBytes(answer))).toMatchObject({ kind: 'network' });
  });

  test('one that runs to the close, and is reset', async () => {
    let reset = () => {};
    const origin = await serveBytes((socket) => {
      reset = () => socket.resetAndDestroy();
      socket.write('HTTP/1.0 200 OK\r\n\r\npart');
    });
    const wantsBody = () => Boolean(setImmediate(reset));
    expect(await failureOf(sender()(get(origin.url, { wantsBody })))).toMatchObject({ kind: 'network' });
  });

  test.each([
    ['endless', keepSending('x'.repeat(2 ** 18), 1), 20_000, 'fatal', 'maxBodySize'],
    [
      'announced as too large',
      (_request, response) => response.writeHead(200, { 'content-length': 2 ** 30 }).write('x'),
      20_000,
      'fatal',
      'maxBodySize',
    ],
    ['dripping', keepSending('x', 10), 200, 'network', 'timeout'],
    ['silent', () => {}, 200, 'network', 'timeout'],
  ] as [string, Handler, number, string, string][])(
    '%s: the error names the limit, and the socket is closed',
    async (_name, handle, timeout, kind, key) => {
      const origin = await serve(handle);
      expect(await failureOf(sender({ timeout })(get(origin.url)))).toMatchObject({
        kind,
        message: expect.stringContaining(key),
      });
      await vi.waitFor(() => expect(origin.openSockets()).toBe(0), 5000);
    },
  );

  test("a request's own limit replaces the source's", async () => {
    const origin = await serve(html('12345'));
    const send = sender({ maxBodySize: 2 });
    expect((await send(get(origin.url, { maxBodySize: 5 }))).body).toHaveLength(5);
    expect((await failureOf(send(get(origin.url, { maxBodySize: 4 })))).message).toContain('maxBodySize');
  });
});

describe('sockets', () => {
  const unread = { wantsBody: () => false };

  test('unread bodies hold none open', async () => {
    const origin = await serve(routes({ '/large': reply(Buffer.alloc(4 * 2 ** 20)), '/endless': keepSending('x', 5) }));
    const send = sender({}, 4);
    const responses = await Promise.all(
      Array.from({ length: 30 }, (_, n) => send(get(`${origin.url}/${n % 2 ? 'large' : 'endless'}`, unread))),
    );
    expect(responses.map(({ status, body }) => [status, body.length])).toEqual(Array(30).fill([200, 0]));
    await vi.waitFor(() => expect(origin.openSockets()).toBe(0), 5000);
  });

  test('one serves requests in a row, small unread bodies and 304s among them', async () => {
    const origin = await serve(routes({ '/': 'page', '/same': reply('', {}, 304) }));
    const ports = new Set();
    origin.server.on('request', (request) => ports.add(request.socket.remotePort));
    const send = sender();
    for (const request of [get(origin.url), get(origin.url, unread), get(`${origin.url}/same`), get(origin.url)])
      await send(request);
    expect(ports.size).toBe(1);
  });

  test('they are bounded across hosts', async () => {
    const origins = await Promise.all(Array.from({ length: 20 }, () => serve(html('page'))));
    const send = sender({}, 5);
    await Promise.all(origins.flatMap(({ url }) => [send(get(url)), send(get(url))]));
    await vi.waitFor(
      () => expect(origins.reduce((sum, origin) => sum + origin.openSockets(), 0)).toBeLessThanOrEqual(5),
      2000,
    );
  });

  async function serveOncePerSocket() {
    const used = new WeakSet();
    return serve((request, response) => {
      if (used.has(request.socket)) return request.socket.destroy();
      used.add(request.socket);
      response.end('page');
    });
  }

  function idleFor(ms: number) {
    vi.setSystemTime(Date.now() + ms);
    onTestFinished(() => void vi.useRealTimers());
  }

  test('one that went stale while idle is replaced at once', async () => {
    const origin = await serveOncePerSocket();
    const send = sender();
    await send(get(origin.url));
    idleFor(2000);
    expect((await send(get(origin.url))).body.toString()).toBe('page');
  });

  test('a POST is never sent again unasked, and its next try gets a new socket', async () => {
    const origin = await serveOncePerSocket();
    const send = sender();
    await Promise.all([send(get(origin.url)), send(get(origin.url))]);
    idleFor(2000);
    const post = get(origin.url, { method: 'POST', body: '{}' });
    expect(await failureOf(send(post))).toMatchObject({ kind: 'network' });
    expect(origin.hits).toHaveLength(3);
    expect((await send(post)).status).toBe(200);
  });

  test('one that sat through a freeze is not tried', async () => {
    const origin = await serveOncePerSocket();
    const send = sender();
    await send(get(origin.url));
    idleFor(600_000);
    await send(get(origin.url));
    expect(origin.hits).toHaveLength(2);
  });
});
