import { lookup } from 'node:dns';
import { once } from 'node:events';
import { connect } from 'node:net';
import { expect, test } from 'vitest';
import { redirects } from '../../../shared/net/layers/redirects.js';
import { isPublicAddress, publicLookup } from '../../../shared/net/wire/addresses.js';
import { createTransport } from '../../../shared/net/wire/transport.js';
import { html, redirect, serve } from '../../support/origin.js';
import { failureOf, get, sender } from './sender.js';

const REFUSED = { kind: 'fatal', message: expect.stringContaining('private address') };

test.each([
  ...['127.0.0.1', '10.1.2.3', '172.31.255.255', '192.168.0.1', '169.254.1.1', '100.64.0.1', '0.0.0.0', '224.0.0.1'],
  ...[
    '::1',
    '::',
    'fe80::1',
    'fd12::1',
    '::ffff:10.0.0.1',
    '::ffff:7f00:1',
    '::7f00:1',
    '64:ff9b::a00:1',
    '2002:a00:1::',
  ],
])('%s is not public', (address) => expect(isPublicAddress(address)).toBe(false));

test.each(['93.184.215.14', '172.32.0.1', '2606:4700::1', '::ffff:93.184.215.14', '64:ff9b::5db8:d70e'])(
  '%s is public',
  (address) => expect(isPublicAddress(address)).toBe(true),
);

test.each(['127.0.0.1', '2130706433', '0x7f.1', '[::ffff:127.0.0.1]', 'localhost'])(
  'loopback written as %s is refused',
  async (host) => {
    const origin = await serve(html('inside'));
    const url = origin.url.replace('127.0.0.1', host);
    expect(await failureOf(sender({ isNamed: () => false })(get(url)))).toMatchObject(REFUSED);
    expect(origin.hits).toEqual([]);
  },
);

test('a name that resolves to loopback is refused as the socket connects', async () => {
  const origin = await serve(html('inside'));
  const toLoopback = publicLookup((_name, options, callback) => lookup('127.0.0.1', options, callback));
  const socket = connect({ host: 'shop.test', port: Number(new URL(origin.url).port), lookup: toLoopback });
  expect(await failureOf(once(socket, 'connect'))).toMatchObject(REFUSED);
  expect(origin.openSockets()).toBe(0);
});

test('of a mixed answer, only the public addresses are offered', () => {
  const answer = ['10.0.0.1', '93.184.215.14'].map((address) => ({ address, family: 4 }));
  let offered: unknown;
  publicLookup((_name, _options, callback) => callback(null, answer))('shop.test', { all: true }, (_error, found) => {
    offered = found;
  });
  expect(offered).toEqual([answer[1]]);
});

test('a redirect cannot lead from a named host to one that is not', async () => {
  const inside = await serve(html('inside'), { host: '127.0.0.2' });
  const origin = await serve(redirect(inside.url));
  const send = redirects()(sender({ isNamed: (hostname) => hostname === '127.0.0.1' }));
  expect(await failureOf(send(get(origin.url)))).toMatchObject(REFUSED);
  expect(inside.hits).toEqual([]);
});

test("one source's open socket does not let another in", async () => {
  const origin = await serve(html('inside'));
  const transport = createTransport();
  const send = (named: boolean) =>
    transport.sender({ timeout: 20_000, maxBodySize: 100, isNamed: () => named })(
      get(origin.url.replace('127.0.0.1', 'localhost')),
    );
  await send(true);
  expect(await failureOf(send(false))).toMatchObject(REFUSED);
  await transport.close();
});
