import dns from 'node:dns';
import { GetParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { expect, onTestFinished, test, vi } from 'vitest';
import { CLIENT_TIMEOUTS } from '../../../shared/store/backends/aws/account.js';
import { clientConfig } from '../../../shared/store/backends/aws/calls.js';
import { serve } from '../../support/origin.js';
import { get, sender } from './sender.js';

const throughSdk = (config: object) => async (endpoint: string) => {
  const credentials = { accessKeyId: 'test', secretAccessKey: 'test' };
  const client = new SSMClient({ ...config, endpoint, region: 'us-east-1', credentials });
  await client.send(new GetParameterCommand({ Name: 'a' })).finally(() => client.destroy());
};

test.each([
  ['a page', (url: string) => sender()(get(url))],
  ["a store's call", throughSdk(clientConfig({}))],
  ["a command's call", throughSdk(CLIENT_TIMEOUTS)],
])('%s keeps to the first address, though the process pauses while it connects', async (_, call) => {
  const { server, url } = await serve((_request, response) => response.end('{}'));
  let connections = 0;
  server.on('connection', () => connections++);
  // Both are this server's address, so a second attempt shows as a second connection.
  const addresses = [
    { address: '127.0.0.1', family: 4 },
    { address: '::ffff:127.0.0.1', family: 6 },
  ];
  const lookup = vi.spyOn(dns, 'lookup').mockImplementation((_name, _options, found) => {
    setImmediate(() => {
      found(null, addresses);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300);
    });
  });
  onTestFinished(() => lookup.mockRestore());
  await call(url.replace('127.0.0.1', 'localhost'));
  expect([lookup.mock.calls.length, connections]).toEqual([1, 1]);
});
