import { afterEach, expect, test, vi } from 'vitest';
import { awsSecrets, SECRET_CACHE_MS } from '../../../shared/store/backends/aws/secrets.js';
import { useEmulators } from '../../support/emulators.js';
import { faultProxy, jsonError } from '../../support/fault-proxy.js';
import { answerSecrets } from '../../support/secret-server.js';

const endpoints = useEmulators();
const TOKEN = { kind: 'ssm', name: '/shop/token' } as const;

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

test('reads each kind from its own place', async () => {
  vi.stubEnv('SHOP_KEY', 'local');
  const values = { '/shop/token': 'one', text: 'two', bytes: Buffer.from('três'), '/weir/env/SHOP_KEY': 'deployed' };
  const { url: endpoint } = answerSecrets(await faultProxy(endpoints), values);
  const lookup = awsSecrets({ endpoint, envPrefix: '/weir/env' });
  expect(await lookup(TOKEN)).toBe('one');
  expect(await lookup({ kind: 'secret', name: 'text' })).toBe('two');
  expect(await lookup({ kind: 'secret', name: 'bytes' })).toBe('três');
  expect(await lookup({ kind: 'secret', name: 'absent' })).toBeUndefined();
  expect(await lookup({ kind: 'env', name: 'SHOP_KEY' })).toBe('deployed');
  expect(await awsSecrets({ endpoint })({ kind: 'env', name: 'SHOP_KEY' })).toBe('local');
});

test('asks once for a secret, until its time is up', async () => {
  const values = { '/shop/token': 'old' };
  const server = answerSecrets(await faultProxy(endpoints), values);
  const lookup = awsSecrets({ endpoint: server.url });
  expect(await Promise.all([lookup(TOKEN), lookup(TOKEN)])).toEqual(['old', 'old']);
  values['/shop/token'] = 'new';
  expect(await lookup(TOKEN)).toBe('old');
  expect(server.calls).toHaveLength(1);
  vi.setSystemTime(Date.now() + SECRET_CACHE_MS);
  expect(await lookup(TOKEN)).toBe('new');
});

test('remembers neither a missing secret nor a failure', async () => {
  const values = {};
  const lookup = awsSecrets({ endpoint: answerSecrets(await faultProxy(endpoints), values).url });
  expect(await lookup(TOKEN)).toBeUndefined();
  values[TOKEN.name] = jsonError('AccessDeniedException');
  await expect(lookup(TOKEN)).rejects.toThrow(/the secret \$\{ssm:\/shop\/token\}.*Grant the permission/);
  values[TOKEN.name] = 'there';
  expect(await lookup(TOKEN)).toBe('there');
});
