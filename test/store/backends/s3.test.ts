import { expect, test } from 'vitest';
import { useEmulators } from '../../support/emulators.js';
import { type Fault, halfReply, loseReply, s3Error, silence, xmlReply } from '../../support/fault-proxy.js';
import { awsStore } from '../../support/stores.js';
import { behindProxy } from './behind-proxy.js';
import { pathsIn, putAll, textAt } from './contract/blobs.js';
import { numbered } from './contract/table.js';

const endpoints = useEmulators();

const removalError =
  (key: string, code: string): Fault =>
  () =>
    xmlReply(`<DeleteResult><Error><Key>lake/weir/${key}</Key><Code>${code}</Code></Error></DeleteResult>`);

test.each([
  ['a lost reply', loseReply],
  ['a race', s3Error('ConditionalRequestConflict', 409)],
  ['throttling', s3Error('SlowDown', 503)],
  ['silence', silence],
])('a put and a copy outlast %s', async (_, fault) => {
  const { blobs, proxy } = await behindProxy(endpoints, { timeoutMs: 400 });
  proxy.inject('PutObject', fault);
  proxy.inject('CopyObject', fault);
  await putAll(blobs, ['pending/a']);
  expect(await blobs.copy('pending/a', 'data/a')).toBe(true);
  expect(await textAt(blobs, 'data/a')).toBe('pending/a');
  expect(proxy.callsOf('CopyObject').length).toBeGreaterThan(1);
});

test('a copy that fails inside a 200 is not taken for done', async () => {
  const { blobs, proxy } = await behindProxy(endpoints);
  await putAll(blobs, ['pending/a']);
  proxy.inject('CopyObject', s3Error('InternalError', 200));
  expect(await blobs.copy('pending/a', 'data/a')).toBe(true);
  expect(await textAt(blobs, 'data/a')).toBe('pending/a');
});

test.each([
  ['breaks off', true],
  ['stalls', false],
])('a download that %s starts again', async (_, reset) => {
  const { blobs, proxy } = await behindProxy(endpoints, { timeoutMs: 400 });
  await putAll(blobs, ['staging/whole']);
  proxy.inject('GetObject', halfReply({ reset }));
  expect(await textAt(blobs, 'staging/whole')).toBe('staging/whole');
});

test('neither a refusal nor a missing bucket is taken for an absent object', async () => {
  const { blobs, proxy, location } = await behindProxy(endpoints);
  proxy.inject('*', s3Error('AccessDenied', 403), 2);
  await expect(blobs.get('a/b')).rejects.toThrow(/S3 bucket weir-.*Grant the permission/);
  await expect(blobs.copy('a/b', 'a/c')).rejects.toThrow(/Grant the permission/);
  const astray = await awsStore({ ...location, bucket: 'absent' });
  await expect(astray.blobs.get('a/b')).rejects.toThrow(/S3 bucket absent.*run `weir deploy`/);
});

test('a key that a removal failed on is sent again, or named', async () => {
  const { blobs, proxy } = await behindProxy(endpoints);
  await putAll(blobs, ['s/a', 's/b']);
  proxy.inject('DeleteObjects', removalError('s/a', 'InternalError'));
  await blobs.remove(['s/a', 's/b']);
  expect(await pathsIn(blobs, 's/')).toEqual(['s/b']);
  proxy.inject('DeleteObjects', removalError('s/b', 'AccessDenied'));
  await expect(blobs.remove(['s/b'])).rejects.toThrow('AccessDenied: lake/weir/s/b was not removed');
});

test('a removal names a thousand keys at most', async () => {
  const { blobs, proxy } = await behindProxy(endpoints);
  await blobs.remove(numbered(1001));
  expect(proxy.calls.map(({ body }) => body.toString().split('<Key>').length - 1).sort()).toEqual([1, 1000]);
});

test('a listing goes on past short and empty pages, and leaves out folder markers', async () => {
  const { blobs, proxy } = await behindProxy(endpoints);
  const pages = [['s/a'], [], ['s/folder/', 's/z']];
  const paged: Fault = ({ url }) => {
    const at = Number(url.searchParams.get('continuation-token'));
    const contents = pages[at].map((path) => `<Contents><Key>lake/weir/${path}</Key><Size>1</Size></Contents>`);
    const next = at < pages.length - 1 ? `<NextContinuationToken>${at + 1}</NextContinuationToken>` : '';
    return xmlReply(`<ListBucketResult>${contents.join('')}${next}</ListBucketResult>`);
  };
  proxy.inject('ListObjectsV2', paged, Infinity);
  expect(await pathsIn(blobs, 's/')).toEqual(['s/a', 's/z']);
});

test.each([
  ['', 'data/a'],
  ['lake', 'lake/data/a'],
  ['/lake/weir/', 'lake/weir/data/a'],
])('under the prefix %j an object is at %s', async (prefix, key) => {
  const { blobs, location } = await awsStore({ prefix });
  await putAll(blobs, ['data/a']);
  expect(blobs.locate('data/a')).toBe(`s3://${location.bucket}/${key}`);
  expect(await textAt((await awsStore({ ...location, prefix: '' })).blobs, key)).toBe('data/a');
  expect(await pathsIn(blobs, 'data/')).toEqual(['data/a']);
});
