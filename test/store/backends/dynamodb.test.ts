import { createHmac, hash } from 'node:crypto';
import { expect, test, vi } from 'vitest';
import { WeirError } from '../../../shared/base/errors.js';
import { MAX_OPEN_CALLS } from '../../../shared/store/backends/aws/calls.js';
import { STORE_FORMAT } from '../../../shared/store/backends/format.js';
import { FORMAT_KEY } from '../../../shared/store/layout.js';
import { useEmulators } from '../../support/emulators.js';
import {
  type Fault,
  faultProxy,
  halfReply,
  jsonError,
  jsonOf,
  jsonReply,
  loseReply,
  silence,
} from '../../support/fault-proxy.js';
import { awsStore, collect } from '../../support/stores.js';
import { behindProxy } from './behind-proxy.js';
import { create, key, numbered, row, scanned } from './contract/table.js';

const endpoints = useEmulators();

test('an item has short names, one JSON value, and its expiry in seconds', async () => {
  const { table, proxy } = await behindProxy(endpoints);
  await create(table, [row('a', { listing: { list: 'due', order: '1' }, expiresAt: 4_000_000_000_001 })]);
  await create(table, [row('b')]);
  const [listed, plain] = proxy.callsOf('PutItem').map(({ input }) => input.Item);
  expect(plain).toEqual({ pk: { S: 'p' }, sk: { S: 'b' }, r: { S: 'r1' }, v: { S: '{"sk":"b"}' } });
  expect(listed).toMatchObject({ l: { S: 'due' }, o: { S: '1' }, x: { N: '4000000001' } });
});

test('every read of the table is consistent, and none of the index asks to be', async () => {
  const { table, proxy, location } = await behindProxy(endpoints);
  await table.read([key('a')]);
  await table.read([key('a'), key('b')]);
  await collect(table.scan('p'));
  await collect(table.list('due'));
  const asked = proxy.calls.map(({ input }) => (input.RequestItems?.[location.table] ?? input).ConsistentRead);
  expect(asked).toEqual([true, true, true, undefined]);
});

test.each([
  ['create', { put: row('b', { rev: 'r2' }), over: null }, 'PutItem', ['a', 'b']],
  ['replace', { put: row('a', { rev: 'r2' }), over: 'r1' }, 'PutItem', ['a']],
  ['delete', { delete: key('a'), over: 'r1' }, 'DeleteItem', []],
])('a %s whose reply is lost succeeds, with no further read', async (_, write, operation, left) => {
  const { table, proxy } = await behindProxy(endpoints);
  await create(table, [row('a')]);
  proxy.inject(operation, loseReply);
  expect(await table.write([write])).toEqual([true]);
  expect(proxy.calls.slice(1).map((call) => call.operation)).toEqual([operation, operation]);
  expect(await scanned(table)).toEqual(left);
});

test('a write that is sent again does not undo a later one', async () => {
  const { table, proxy } = await behindProxy(endpoints);
  proxy.inject('PutItem', async ({ forward, response }) => {
    await forward();
    await table.write([{ put: row('a', { rev: 'later' }), over: 'r1' }]);
    response.destroy();
  });
  expect(await create(table, [row('a')])).toEqual([false]);
  expect((await table.read([key('a')]))[0]?.rev).toBe('later');
});

test('unprocessed keys are read again, and never taken for absent', async () => {
  const { table, proxy, location } = await behindProxy(endpoints);
  const rows = numbered(12).map((sk) => row(sk));
  await create(table, rows);
  const onlyOne: Fault = async ({ input, forward }) => {
    const [first, ...rest] = input.RequestItems[location.table].Keys;
    const done = jsonOf(await forward({ RequestItems: { [location.table]: { Keys: [first] } } }));
    return jsonReply({ ...done, UnprocessedKeys: rest.length > 0 ? { [location.table]: { Keys: rest } } : {} });
  };
  proxy.inject('BatchGetItem', onlyOne, Infinity);
  expect(await table.read(rows)).toEqual(rows);
  expect(proxy.callsOf('BatchGetItem')).toHaveLength(12);
});

test('unprocessed removals are sent again', async () => {
  const { table, proxy } = await behindProxy(endpoints);
  const rows = numbered(30).map((sk) => row(sk));
  await create(table, rows);
  proxy.inject('BatchWriteItem', ({ input }) => jsonReply({ UnprocessedItems: input.RequestItems }), 3);
  await table.remove(rows);
  expect(await scanned(table)).toEqual([]);
});

test('keys that stay unprocessed fail the read', async () => {
  const { table, proxy } = await behindProxy(endpoints);
  proxy.inject('BatchGetItem', ({ input }) => jsonReply({ UnprocessedKeys: input.RequestItems }), Infinity);
  await expect(table.read([key('a'), key('b')])).rejects.toThrow(/2 of a batch of 2 stayed unprocessed/);
});

test('an empty page with a continuation ends neither a scan nor a list', async () => {
  const { table, proxy } = await behindProxy(endpoints);
  await create(
    table,
    ['a', 'b', 'c'].map((sk) => row(sk, { listing: { list: 'due', order: sk } })),
  );
  const hideFirst: Fault = async ({ input, forward }) => {
    const { LastEvaluatedKey } = jsonOf(await forward({ ...input, Limit: 1 }));
    return jsonReply({ Items: [], LastEvaluatedKey });
  };
  proxy.inject('Query', hideFirst);
  expect(await scanned(table)).toEqual(['b', 'c']);
  proxy.inject('Query', hideFirst);
  expect(await collect(table.list('due', { limit: 2 }))).toEqual([[key('b'), key('c')]]);
});

test.each([
  ['throttling', jsonError('ProvisionedThroughputExceededException')],
  ['a server error', jsonError('InternalServerError', 500)],
  ['silence', silence],
  ['a reply that stalls', halfReply({ reset: false })],
  ['a reply that breaks off', halfReply({ reset: true })],
])('a write outlasts %s', async (_, fault) => {
  const { table, proxy } = await behindProxy(endpoints, { timeoutMs: 400 });
  proxy.inject('PutItem', fault);
  expect(await create(table, [row('a')])).toEqual([true]);
  expect(proxy.callsOf('PutItem').length).toBeGreaterThan(1);
  expect(await scanned(table)).toEqual(['a']);
});

test('many writes go past the SDK, each signed, and one whose condition fails is sent once', async () => {
  const { table, proxy } = await behindProxy(endpoints);
  const rows = numbered(50).map((sk) => row(sk, { value: 'é' }));
  await create(table, [row(rows[7].sk, { rev: 'earlier' })]);
  expect(await create(table, rows)).toEqual(rows.map((_, at) => at !== 7));
  const [, ...direct] = proxy.callsOf('PutItem');
  expect(direct.map(({ response }) => response.req.headers['amz-sdk-request'])).toEqual(rows.map(() => undefined));

  const { headers } = direct[0].response.req;
  const [, scope, names, signature] =
    /=test\/(.+), SignedHeaders=(.+), Signature=(.+)/.exec(`${headers.authorization}`) ?? [];
  expect(scope).toMatch(/^\d{8}\/us-east-1\/dynamodb\/aws4_request$/);
  expect(names.split(';')).toEqual(expect.arrayContaining(['host', 'x-amz-date', 'x-amz-target']));
  const lines = names.split(';').map((name) => `${name}:${headers[name]}`);
  const request = ['POST', '/', '', ...lines, '', names, hash('sha256', direct[0].body)].join('\n');
  const text = ['AWS4-HMAC-SHA256', headers['x-amz-date'], scope, hash('sha256', request)].join('\n');
  const sign = (secret: Buffer, part: string) => createHmac('sha256', secret).update(part).digest();
  expect([...scope.split('/'), text].reduce(sign, Buffer.from('AWS4test')).toString('hex')).toBe(signature);
});

test.each([
  ['throttling', jsonError('ProvisionedThroughputExceededException')],
  ['a lost reply', loseReply],
  ['a reply that stalls', halfReply({ reset: false })],
])('many writes outlast %s', async (_, fault) => {
  const { table, proxy } = await behindProxy(endpoints, { timeoutMs: 2_000 });
  const rows = numbered(50).map((sk) => row(sk));
  proxy.inject('PutItem', fault);
  expect(await create(table, rows)).toEqual(rows.map(() => true));
  expect(await table.read(rows)).toEqual(rows);
});

const stillProcessing: Fault = ({ response }) => {
  const timer = setInterval(() => response.writeProcessing(), 5);
  response.on('close', () => clearInterval(timer));
};

test.each([
  ['silent', silence],
  ['kept alive', stillProcessing],
])('a call that is %s and never answered throws', async (_, fault) => {
  const proxy = await faultProxy(endpoints);
  const { table } = await awsStore({ endpoint: proxy.url, timeoutMs: 50 });
  proxy.inject('*', fault, Infinity);
  await expect(table.read([key('a')])).rejects.toThrow(/Could not use the DynamoDB table weir-\w+ \(TimeoutError/);
});

test('open calls are bounded across callers', async () => {
  const { table, proxy } = await behindProxy(endpoints);
  let open = 0;
  let most = 0;
  const counted: Fault = async ({ forward }) => {
    most = Math.max(most, ++open);
    await vi.waitUntil(() => most >= MAX_OPEN_CALLS, { timeout: 30_000 });
    return forward().finally(() => open--);
  };
  proxy.inject('PutItem', counted, Infinity);
  await Promise.all(
    ['a', 'b', 'c'].map((pk) =>
      create(
        table,
        numbered(40).map((sk) => row(sk, { pk })),
      ),
    ),
  );
  expect(most).toBe(MAX_OPEN_CALLS);
});

test('a write that fails starts no more, and leaves no call open', async () => {
  const { table, proxy } = await behindProxy(endpoints);
  const rows = numbered(300).map((sk) => row(sk));
  // A put that is refused when sent directly is sent once more, by the SDK.
  proxy.inject('PutItem', jsonError('AccessDeniedException'), 2 * rows.length);
  await expect(create(table, rows)).rejects.toThrow(/AccessDenied.*Grant the permission/);
  expect(proxy.calls.every(({ response }) => response.writableEnded)).toBe(true);
  expect(proxy.calls.length).toBeLessThan(rows.length);
});

test('a missing table is named, with what to do', async () => {
  const { location } = await awsStore();
  const { table } = await awsStore({ ...location, table: 'absent' });
  const error = await table.read([key('a')]).catch((error) => error);
  expect(error).toBeInstanceOf(WeirError);
  expect(error.message).toMatch(/DynamoDB table absent.*run `weir deploy`/);
});

test('the format is read once, stamped by the first write, and asked for again after a failure', async () => {
  const proxy = await faultProxy(endpoints);
  const { table } = await awsStore({ endpoint: proxy.url });
  proxy.inject('GetItem', jsonError('ExpiredTokenException'));
  await expect(scanned(table)).rejects.toThrow(/sign in to AWS again/);
  await Promise.all([scanned(table), scanned(table)]);
  await create(table, [row('a')]);
  await create(table, [row('b')]);
  const operations = proxy.calls.map(({ operation }) => operation);
  expect(operations).toEqual(['GetItem', 'GetItem', 'Query', 'Query', 'PutItem', 'PutItem', 'PutItem']);
  expect((await table.read([FORMAT_KEY]))[0]?.value).toEqual({ format: STORE_FORMAT });
});

test("an earlier format is raised by the stack's first write, and not by a read or by a command", async () => {
  const command = await awsStore({}, false);
  await create(command.table, [{ ...FORMAT_KEY, rev: '1', value: { format: 1 } }]);
  const format = async () => (await command.table.read([FORMAT_KEY]))[0]?.value;
  await create((await awsStore(command.location, false)).table, [row('a')]);
  const functions = [await awsStore(command.location), await awsStore(command.location)];
  for (const { table } of functions) await scanned(table);
  expect(await format()).toEqual({ format: 1 });
  await Promise.all(functions.map(({ table }, at) => create(table, [row(`b${at}`)])));
  expect(await format()).toEqual({ format: STORE_FORMAT });
});

test('a table of a newer format is neither read nor written', async () => {
  const newer = await awsStore();
  const put = { ...FORMAT_KEY, rev: 'newer', value: { format: STORE_FORMAT + 1 } };
  await newer.table.write([{ put, over: String(STORE_FORMAT) }]);
  const { table } = await awsStore(newer.location);
  for (const use of [
    () => table.read([key('a')]),
    () => create(table, [row('a')]),
    () => table.remove([key('a')]),
    () => collect(table.scan('p')),
    () => collect(table.list('due')),
  ]) {
    await expect(use()).rejects.toThrow(/written by a newer version of Weir/);
  }
});
