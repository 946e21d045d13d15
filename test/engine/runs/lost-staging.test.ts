import { expect, test } from 'vitest';
import { sealOnce } from '../../../shared/output/sealer.js';
import { decodeEntries, type Entry, encodeEntries } from '../../../shared/output/staging.js';
import type { Store } from '../../../shared/store/ports/store.js';
import { testBench } from '../../support/engine.js';
import { HTML, serve } from '../../support/origin.js';
import { NO_RETRIES, titledSite, titlesOf } from '../../support/titled-site.js';
import { faultsOf, listBench, memoryStore, numbered } from '../../support/upkeep.js';

type Harm = (content: Buffer) => Buffer | undefined;

const lost: Harm = () => undefined;
const HARMS: [string, Harm][] = [
  ['missing', lost],
  ['cut within a line', (content) => content.subarray(0, content.length / 2)],
  ['cut after a line', (content) => content.subarray(0, content.indexOf('\n') + 1)],
  ['changed', (content) => Buffer.from(content.toString().replace('"title":"', '"title":"X'))],
];

/** Harms so many of the next staged objects whose text matches. */
function harmStaged({ blobs }: Store, harm: Harm, { times = 1, matching = /./ } = {}) {
  const { put } = blobs;
  blobs.put = async (path, content, ...rest) => {
    const isHit = path.startsWith('staging/') && matching.test(content.toString()) && times-- > 0;
    const written = isHit ? harm(content) : content;
    if (written) await put(path, written, ...rest);
  };
}

test.each(HARMS)('pages whose staged object is %s are read again, without their validators', async (_name, harm) => {
  const page = (title: string) => (request, response) =>
    request.headers['if-none-match']
      ? response.writeHead(304).end()
      : response.writeHead(200, { ...HTML, etag: '"1"' }).end(`<h1>${title}</h1>`);
  const site = await titledSite({ a: page('a'), b: page('b'), c: page('c') });
  const bench = testBench(site.source);
  harmStaged(bench.store, harm);
  expect(await bench.run()).toMatchObject({ status: 'complete', rows: 3 });
  expect(titlesOf(await bench.rows())).toEqual(['a', 'b', 'c']);
  expect([site.hitsOf('/').length, site.hitsOf('/t/a').length]).toEqual([1, 2]);
  expect(await faultsOf(bench.store)).toEqual([]);
});

test('a list is walked again from its start, since it may have shifted', async () => {
  const { url, hits } = await serve((_request, response, { searchParams }) => {
    // From the fourth request on, a new record pushes the last of the first page onto the second.
    const ids = hits.length > 3 ? [1, 2, 3, 4, 5, 6] : [1, 3, 4, 5, 6];
    const data = ids.filter((id) => id > Number(searchParams.get('after'))).slice(0, 2);
    response.end(JSON.stringify({ data: data.map((id) => ({ id })), next: data.at(-1) === 6 ? null : data.at(-1) }));
  });
  const paginate = { type: 'token', path: 'next', param: 'after' };
  const source = { type: 'api', request: { url }, records: 'data', paginate, rate: 'unlimited', retry: NO_RETRIES };
  const bench = testBench(source);
  harmStaged(bench.store, lost);
  expect(await bench.run()).toMatchObject({ status: 'complete' });
  expect((await bench.rows()).map(({ id }) => id).sort()).toEqual([1, 2, 3, 4, 5, 6]);
});

test('storage that keeps losing objects ends the command, and the run goes on once it is mended', async () => {
  const bench = await listBench(numbered(2));
  harmStaged(bench.store, lost, { times: 5 });
  await expect(bench.run()).rejects.toThrow(/went missing from staging/);
  expect(await bench.run()).toMatchObject({ status: 'complete', rows: 2 });
});

test.each([
  ['deletions', {}, {}, ['delete 2']],
  [
    'rows of a --rekey',
    { key: 'note' },
    { rekey: true },
    ['delete 1', 'delete 2', 'delete note-2.', 'insert note-1.', 'insert note-2.'],
  ],
])('lost %s end the command, and the next makes them anew', async (_name, change, request, changes) => {
  const records = numbered(2);
  const bench = await listBench(records, { deletes: true });
  await bench.run();
  bench.source = { ...bench.source, ...change };
  records.pop();
  harmStaged(bench.store, lost, { matching: /"kind":"delete"/ });
  await expect(bench.run(request)).rejects.toThrow(/went missing from staging/);
  expect(await bench.run(request)).toMatchObject({ status: 'complete' });
  expect((await bench.changes()).slice(2).sort()).toEqual(changes);
});

test('an object cut at any byte gives no entry', () => {
  const content = encodeEntries(['a', 'b'].map((key): Entry => ({ kind: 'seen', key, walk: 1, receipt: 'abcdefgh' })));
  for (let bytes = 0; bytes < content.length; bytes++) expect(decodeEntries(content.subarray(0, bytes))).toEqual([]);
});

test('an object of 0.1.0, which has no checksum, seals if it is whole, and is named if it is cut', async () => {
  const store = memoryStore();
  const path = 'staging/s/1-0000000000001-2-abc.tsv';
  const line = '{"kind":"seen","key":"a","walk":1}\t\n';
  const job = { source: 's', run: 'r', options: { rows: 10, maxAge: 0 }, flush: true };
  await store.blobs.put(path, Buffer.from(line));
  await expect(sealOnce(store, job)).rejects.toThrow(/abc.tsv is cut short.*weir run s --full/);
  await store.blobs.put(path, Buffer.from(line + line));
  expect([await sealOnce(store, job), await store.blobs.get(path)]).toEqual([true, undefined]);
});
