// The emulator of this suite has no versions, so these tests bring a small bucket of their own.
import { text } from 'node:stream/consumers';
import { S3Client } from '@aws-sdk/client-s3';
import { expect, test } from 'vitest';
import { eraseKeys } from '../../../shared/app/control/erase.js';
import { s3Blobs } from '../../../shared/store/backends/aws/blobs.js';
import { serve } from '../../support/origin.js';
import { memoryStore } from '../../support/upkeep.js';

const tag = (name: string, content: unknown) => `<${name}>${content}</${name}>`;

/** `keys` has a key once for each of its versions. A listing gives one version to a page. */
async function bucket(keys: string[], { isVersioned = true, mayList = true } = {}) {
  let versions = keys.map((key, id) => ({ key, id, isMarker: false }));
  let lastId = keys.length;

  function remove(key: string, id: string | undefined) {
    const isMarker = isVersioned && id === undefined;
    if (isMarker) versions.push({ key, id: ++lastId, isMarker });
    else versions = versions.filter((version) => version.key !== key || (isVersioned && `${version.id}` !== id));
    return tag('Deleted', tag('Key', key) + (isMarker ? tag('DeleteMarker', true) : ''));
  }

  function list(query: URLSearchParams) {
    const after = Number(query.get('version-id-marker') ?? -1);
    const [first, next] = versions.filter(({ key, id }) => key.startsWith(query.get('prefix') ?? '') && id > after);
    if (!first) return '';
    const isLatest = versions.findLast(({ key }) => key === first.key) === first;
    const facts = tag('Key', first.key) + tag('VersionId', first.id) + tag('IsLatest', isLatest);
    const more = tag('IsTruncated', true) + tag('NextKeyMarker', first.key) + tag('NextVersionIdMarker', first.id);
    return tag(first.isMarker ? 'DeleteMarker' : 'Version', facts) + (next ? more : '');
  }

  const { url, hits } = await serve(async (request, response, { searchParams }) => {
    const body = await text(request);
    if (request.method === 'PUT') return response.end(tag('CopyObjectResult', ''));
    if (request.method === 'POST') {
      const objects = [...body.matchAll(/<Key>(.*?)<\/Key>(?:<VersionId>(\d+))?/g)];
      return response.end(tag('DeleteResult', objects.map(([, key, id]) => remove(key, id)).join('')));
    }
    if (!mayList) return response.writeHead(403).end(tag('Error', tag('Code', 'AccessDenied')));
    return response.end(tag('ListVersionsResult', list(searchParams)));
  });
  const credentials = { accessKeyId: 'test', secretAccessKey: 'test' };
  const blobs = s3Blobs(new S3Client({ endpoint: url, region: 'us-east-1', credentials }), 'lake', 'p');
  return { blobs, hits, kept: () => versions.map(({ key, isMarker }) => (isMarker ? `${key} hidden` : key)) };
}

function erase({ removeOldVersions }: ReturnType<typeof s3Blobs>) {
  const store = memoryStore();
  const clock = { ...store.clock, sleep: async () => {} };
  return eraseKeys({ ...store, clock, blobs: { ...store.blobs, removeOldVersions } }, 's', ['a']);
}

test('a working file is removed with its versions, and a shard is only hidden', async () => {
  const { blobs, kept } = await bucket(['p/staging/s/a', 'p/staging/s/a', 'p/staging/s/ab', 'p/data/s/a']);
  await blobs.remove(['staging/s/a', 'data/s/a']);
  expect(kept()).toEqual(['p/staging/s/ab', 'p/data/s/a', 'p/data/s/a hidden']);
});

test("`erase` leaves only the current version of each of the source's files", async () => {
  const others = ['p/data/s2/a', 'p/data/s2/a'];
  const { blobs, kept } = await bucket(['p/data/s/gone', 'p/archive/s/a', 'p/archive/s/a', 'p/data/s/live', ...others]);
  await blobs.remove(['data/s/gone']);
  await erase(blobs);
  expect(kept()).toEqual(['p/archive/s/a', 'p/data/s/live', ...others]);
});

test('where versions may not be removed, the work goes on but `erase` fails', async () => {
  const { blobs, kept } = await bucket(['p/staging/s/a'], { mayList: false });
  await blobs.remove(['staging/s/a']);
  expect(kept()).toEqual(['p/staging/s/a', 'p/staging/s/a hidden']);
  await expect(erase(blobs)).rejects.toThrow(/AccessDenied.*Grant/);
});

test('a bucket without versions is never asked for them', async () => {
  const { blobs, hits } = await bucket(['p/staging/s/a'], { isVersioned: false });
  await blobs.remove(['staging/s/a']);
  await erase(blobs);
  expect(hits.filter(({ method }) => method !== 'POST')).toEqual([]);
});

test('a copy takes neither tags nor annotations, for which the role has no right', async () => {
  const { blobs, hits } = await bucket([]);
  await blobs.copy('pending/s/a', 'data/s/a');
  const [{ headers }] = hits;
  expect(headers).toMatchObject({
    'x-amz-tagging-directive': 'REPLACE',
    'x-amz-object-annotation-directive': 'EXCLUDE',
  });
  expect(headers['x-amz-tagging']).toBeUndefined();
});
