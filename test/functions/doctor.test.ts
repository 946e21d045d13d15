// `weir doctor --aws`, as the fetcher runs it. The proxy stands in for IAM by refusing chosen calls.
import { DynamoDBClient, ScanCommand } from '@aws-sdk/client-dynamodb';
import { expect, test, vi } from 'vitest';
import { withDoctor } from '../../functions/doctor.js';
import type { Diagnosis } from '../../shared/app/doctor/probe.js';
import { changeHead } from '../../shared/engine/state/head.js';
import { ENVIRONMENT } from '../../shared/store/backends/aws/layout.js';
import { pathsIn } from '../store/backends/contract/blobs.js';
import { useEmulators } from '../support/emulators.js';
import { type Fault, jsonReply, xmlReply } from '../support/fault-proxy.js';
import { html, reply, routes, serve } from '../support/origin.js';
import { lambdaContext } from '../support/poller.js';
import { freePort } from '../support/python-emulator.js';
import { answerSecrets } from '../support/secret-server.js';
import { deploy } from './deployment.js';

const endpoints = useEmulators();
const TOKEN = 'hunter2-hunter2';
const site = (url: string, more = {}) => ({ type: 'site', start: [url], rate: 'unlimited', ...more });
const troubles = (diagnoses: Diagnosis[]) => diagnoses.filter(({ status }) => status !== 'ok');

async function doctor(sources: object) {
  const handler = withDoctor({ name: 'test', sources }, () => Promise.reject(new Error('not for the doctor')));
  return handler({ doctor: true }, lambdaContext());
}

/** `deny` comes first among the proxy's faults. */
async function stack(deny?: [operation: string, fault: Fault]) {
  const { store, proxy } = await deploy(endpoints);
  vi.stubEnv(ENVIRONMENT.eventBus, 'default');
  if (deny) proxy.inject(...deny, Infinity);
  const malformed = { ErrorCode: 'MalformedDetail' };
  proxy.inject('PutEvents', () => jsonReply({ Entries: [malformed, malformed] }), Infinity);
  answerSecrets(proxy, { '/token': TOKEN });
  const origin = await serve(html('<h1>Shop</h1>'));
  const sources = { shop: site(origin.url, { auth: { type: 'bearer', token: '${ssm:/token}' } }) };
  return { store, proxy, origin, sources };
}

test('a sound stack passes every check, and is left with no row, object or dead letter of the doctor', async () => {
  const { store, origin, sources } = await stack();
  const diagnoses = await doctor(sources);
  expect(diagnoses.map(({ check }) => check).join(' ')).toBe('table index bucket queue queue bus secret origin');
  expect(troubles(diagnoses)).toEqual([]);
  expect(origin.hits).toMatchObject([{ path: '/', headers: { authorization: `Bearer ${TOKEN}` } }]);

  const { Items = [] } = await new DynamoDBClient().send(new ScanCommand({ TableName: store.location.table }));
  expect(Items.map(({ pk }) => pk.S).filter((pk) => !/^#(weir$|host#)/.test(pk ?? ''))).toEqual([]);
  expect(await pathsIn(store.blobs, 'staging/')).toEqual([]);
  expect(await store.deadLetters.receive({ max: 1, hideForMs: 0 })).toEqual([]);
});

const denial =
  (message = 'not authorized'): Fault =>
  () =>
    jsonReply({ __type: 'AccessDeniedException', message }, 400);
const s3Denial =
  (message = 'not authorized'): Fault =>
  () =>
    xmlReply(`<Error><Code>AccessDenied</Code><Message>${message}</Message></Error>`, 403);
const when =
  (part: string, fault: Fault): Fault =>
  (call) =>
    `${call.url}${call.body}`.includes(part) ? fault(call) : call.forward();

test.for<[string, Fault, string, string, string]>([
  ['BatchGetItem', denial(), 'table', 'dynamodb:BatchGetItem', "Allow the fetcher's role"],
  [
    'PutItem',
    denial('because no permissions boundary allows it'),
    'table',
    'dynamodb:PutItem',
    'aws.permissionsBoundary',
  ],
  ['DeleteItem', denial('with an explicit deny in a service control policy'), 'table', 'DeleteItem', 'administrator'],
  ['Query', when('IndexName', denial()), 'index', 'dynamodb:Query', "Allow the fetcher's role"],
  ['PutObject', s3Denial('may not perform: kms:GenerateDataKey'), 'bucket', 's3:PutObject', 'aws.bucketKmsKey'],
  ['CopyObject', s3Denial('explicit deny in a resource-based policy'), 'bucket', 'CopyObject', "resource's own policy"],
  ['DeleteObjects', s3Denial(), 'bucket', 's3:DeleteObject', "Allow the fetcher's role"],
  ['SendMessageBatch', when('-dead', denial()), 'queue', 'sqs:SendMessage', "Allow the fetcher's role"],
  ['PutEvents', () => jsonReply({ Entries: [{ ErrorCode: 'AccessDeniedException' }] }), 'bus', 'PutEvents', 'Allow'],
  ['GetParameter', denial('may not perform: kms:Decrypt'), 'secret', 'kms:Decrypt', 'aws.kmsKey'],
])('a denied %s is named, with its remedy, and leaves no object', async ([operation, fault, check, action, remedy]) => {
  const { store, sources } = await stack([operation, fault]);
  expect((await doctor(sources)).filter(({ status }) => status === 'failed')).toMatchObject([
    { check, message: expect.stringContaining(action), remedy: expect.stringContaining(remedy) },
  ]);
  expect(await pathsIn(store.blobs, 'staging/')).toEqual([]);
});

test('each origin is judged by its first request, which obeys robots.txt and a pause, and shows no secret', async () => {
  const { store } = await stack();
  const refusing = await serve(html('Who are you?', 403));
  const busy = await serve(reply('', { 'retry-after': '600' }, 429));
  const closed = await serve(routes({ '/': 'Never read' }), { robots: 'User-agent: *\nDisallow: /' });
  const resting = await serve(html('Resting'));
  const api = await serve(reply('[]'));
  await changeHead(store, 'paused', (head) => ({ ...head, paused: true }));
  const sources = {
    refused: site(refusing.url),
    busy: site(busy.url),
    forbidden: site(closed.url),
    paused: site(resting.url),
    down: { type: 'api', request: { url: `http://127.0.0.1:${await freePort()}/?key=\${ssm:/token}` }, key: 'id' },
    parent: { type: 'api', request: { url: `${api.url}/all` }, key: 'id' },
    child: { type: 'api', parent: 'parent', request: { url: `${api.url}/all/{parent.id}` }, key: 'id' },
  };
  const origins = (await doctor(sources)).filter(({ check }) => check === 'origin');
  expect(origins.map(({ subject, status, message }) => `${subject.split(' ')[0]} ${status} ${message}`)).toEqual([
    'refused failed Its first request got HTTP 403.',
    'busy warning It asked for a pause (HTTP 429).',
    'forbidden warning A run would skip its first request: robots.',
    'paused warning Not tried, as the source is paused.',
    expect.stringMatching(/^down failed .*ECONNREFUSED/),
    'parent ok Its first request got HTTP 200.',
    expect.stringMatching(/^child ok It can be reached/),
  ]);
  expect(JSON.stringify(origins)).not.toContain(TOKEN);
  expect([...closed.hits, ...resting.hits]).toEqual([]);

  expect(await doctor({ busy: sources.busy })).toContainEqual(expect.objectContaining({ status: 'warning' }));
  expect(busy.hits).toHaveLength(1);
});
