// The examples of docs/contributing.md, in the real engine: a new source type that streams and asks for details, and a new paginator.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { eraseKeys } from '../../../shared/app/control/erase.js';
import { showPage } from '../../../shared/app/preview/show-page.js';
import { visit } from '../../../shared/app/preview/visit.js';
import { openingTasks, withVisitor } from '../../../shared/app/preview/visitor.js';
import { loadSource } from '../../../shared/engine/context/source-runtime.js';
import { PIECE_BYTES } from '../../../shared/engine/fetch/step.js';
import { requestRun } from '../../../shared/engine/runs/run-requests.js';
import { listArchive, readObject } from '../../../shared/output/archive/objects.js';
import { refusal, resolve } from '../../support/config.js';
import { testBench } from '../../support/engine.js';
import { redirect, reply, routes, serve } from '../../support/origin.js';
import { collect } from '../../support/stores.js';
import { NO_RETRIES } from '../../support/titled-site.js';
import { replay } from '../../support/upkeep.js';

// Each of these adds the one line that the manual asks for to the real list.
vi.mock('../../../shared/sources/source-types.js', async (real) => {
  const { linesType } = await import('../../sources/examples/lines/type.js');
  return { SOURCE_TYPES: { ...(await real<{ SOURCE_TYPES: object }>()).SOURCE_TYPES, lines: linesType } };
});
vi.mock('../../../shared/sources/api/paging/paginator-types.js', async (real) => {
  const { nextPagePaging } = await import('../../sources/examples/next-page.js');
  return {
    PAGINATOR_TYPES: { ...(await real<{ PAGINATOR_TYPES: object }>()).PAGINATOR_TYPES, nextPage: nextPagePaging },
  };
});

type Bench = ReturnType<typeof testBench>;

const lines = (url: string, more = {}) => ({ type: 'lines', url, rate: 'unlimited', retry: NO_RETRIES, ...more });
const recordsOf = async (bench: Bench) => (await bench.rows()).map(({ _weir, ...record }) => record);
const marking = { hooks: { record: (record: object) => ({ ...record, marked: true }) } };

/** A piece and a half, since each line is staged as a key and as a record. */
const LINE_BYTES = 8_192;
const LONG_LINES = Array.from({ length: (0.75 * PIECE_BYTES) / LINE_BYTES }, (_, n) => `${n} `.padEnd(LINE_BYTES, 'x'));
const LONG_BODY = `${LONG_LINES.join('\n')}\n`;

async function preview(source: object) {
  const config = await resolve({ name: 'test', sources: { s: source } });
  const runtime = await loadSource(config.sources.s, config.redactor);
  return withVisitor({ config, runtime, stored: undefined }, async (visitor) =>
    showPage(visitor, await visit(visitor, (await openingTasks(visitor, undefined, 1))[0])),
  );
}

const isNewlyStaged = (path: string) => path.includes('staging/') && path.includes('/1-');

/** Gives the size of each object that is staged from now on. */
function watchStaging({ store }: Bench) {
  const sizes: number[] = [];
  const put = store.blobs.put.bind(store.blobs);
  store.blobs.put = async (path, content, ...rest) => {
    const result = await put(path, content, ...rest);
    if (isNewlyStaged(path)) sizes.push(content.length);
    return result;
  };
  return sizes;
}

test.for([
  ['lines/type.ts', '../'],
  ['lines/lines.ts', '../'],
  ['next-page.ts', './'],
])('the manual shows %s as it is', ([file, sources]) => {
  const code = readFileSync(`test/sources/examples/${file}`, 'utf8')
    .replace(/(\.\.\/)+shared\/sources\/(api\/paging\/)?/g, sources)
    .replace(/(\.\.\/)+shared\//g, '../../');
  expect(readFileSync('docs/contributing.md', 'utf8')).toContain(code);
});

test("a new type's keys are checked like any others", async () => {
  const config = { name: 'test', sources: { s: lines('http://127.0.0.1:1/', { detials: true }) } };
  expect(await refusal(resolve(config))).toMatch(/detials.*details/s);
});

test('a new paginator reads a list to its end', async () => {
  const origin = await serve((_request, response, url) => {
    const page = Number(url.searchParams.get('p') ?? 1);
    response.writeHead(200, page < 3 ? { 'next-page': page + 1 } : {}).end(JSON.stringify([{ id: page }]));
  });
  const paginate = { type: 'nextPage', param: 'p' };
  const bench = testBench({ type: 'api', request: { url: origin.url }, paginate, rate: 'unlimited' });
  expect(await bench.run()).toMatchObject({ status: 'complete' });
  expect(await bench.changes()).toEqual(['insert 1', 'insert 2', 'insert 3']);
});

test('further requests pass the hook, redirects and credentials, and a replay answers them from the archive', async () => {
  const origin = await serve(
    routes({ '/': reply('/a\n/b'), '/a': reply('A'), '/b': redirect('/c'), '/c': reply('B') }),
  );
  const request = (draft: { url: string }) => ({ ...draft, url: `${draft.url}?signature=a1b2c3d4e5f6a7b8c9` });
  const auth = { type: 'bearer', token: 'a-token-of-some-length' };
  const source = lines(`${origin.url}/`, { details: true, archive: true, auth, hooks: { request } });
  const records = [
    { line: '/a', detail: 'A' },
    { line: '/b', detail: 'B' },
  ];
  const bench = testBench(source);
  expect(await bench.run()).toMatchObject({ status: 'complete', requests: 4 });
  expect(await recordsOf(bench)).toEqual(records);
  expect(origin.hitsOf('/a')).toMatchObject([
    { target: '/a?signature=a1b2c3d4e5f6a7b8c9', headers: { authorization: `Bearer ${auth.token}` } },
  ]);

  bench.source = { ...source, ...marking };
  expect(await replay(bench)).toMatchObject({ updates: 2, failures: { count: 0 }, holes: { keys: { count: 0 } } });
  expect((await recordsOf(bench)).slice(2)).toEqual(records.map((record) => ({ ...record, marked: true })));
  expect(origin.hits).toHaveLength(4);

  expect((await preview(source)).records.map(({ record }) => record)).toEqual(records);

  await eraseKeys(bench.store, 's', ['/a']);
  const [{ path }] = await collect(listArchive(bench.store, 's'));
  expect((await readObject(bench.store, path))?.captures).toMatchObject([{ responses: [] }]);
});

test('a replay that needs a response which was never fetched says so, and sends no request', async () => {
  const origin = await serve(reply('/a'));
  const bench = testBench(lines(origin.url, { archive: true }));
  await bench.run();
  bench.source = { ...bench.source, details: true };
  const { rows, failures } = (await replay(bench)) ?? {};
  expect([rows, failures?.examples]).toEqual([0, [expect.stringContaining(`no response from ${origin.url}/a`)]]);
  expect(origin.hits).toHaveLength(1);
});

test('a piece is staged while the body is still open, and a stream that breaks off repeats no row', async () => {
  let staged: number[] = [];
  const origin = await serve(async (_request, response) => {
    if (origin.hits.length > 1) return response.end(`${LONG_BODY}last`);
    response.write(LONG_BODY);
    await vi.waitUntil(() => staged.length > 0, { timeout: 60_000 });
    return response.destroy();
  });
  const bench = testBench(lines(origin.url, { maxBodySize: '1MB', archive: true }));
  staged = watchStaging(bench);
  expect(await bench.run()).toMatchObject({ status: 'partial' });
  expect((await bench.rows()).length).toBeGreaterThan(0);
  expect(await bench.run()).toMatchObject({ status: 'complete' });
  expect((await recordsOf(bench)).map(({ line }) => line.slice(0, 8))).toEqual(
    [...LONG_LINES, 'last'].map((line) => line.slice(0, 8)),
  );
  expect(staged).toHaveLength(3);
  expect(Math.max(...staged)).toBeLessThan(PIECE_BYTES + 4 * LINE_BYTES);
  expect(await collect(listArchive(bench.store, 's'))).toEqual([]);
});

test('a piece that goes missing from staging is read again', async () => {
  const origin = await serve(reply(LONG_BODY));
  const bench = testBench(lines(origin.url));
  const put = bench.store.blobs.put.bind(bench.store.blobs);
  let lost = 0;
  bench.store.blobs.put = async (path, ...rest) =>
    isNewlyStaged(path) && lost++ === 0 ? undefined : put(path, ...rest);
  expect(await bench.run()).toMatchObject({ status: 'complete', rows: LONG_LINES.length });
  expect(origin.hits).toHaveLength(2);
});

test('a fault of the store while a piece is staged spends no try', async () => {
  const origin = await serve(reply(LONG_BODY));
  const bench = testBench(lines(origin.url));
  const put = bench.store.blobs.put.bind(bench.store.blobs);
  let faults = 0;
  bench.store.blobs.put = async (path, ...rest) => {
    if (isNewlyStaged(path) && faults++ === 0) throw new Error('SlowDown');
    return put(path, ...rest);
  };
  expect(await bench.run()).toMatchObject({ status: 'complete', rows: LONG_LINES.length, errors: 0, failures: 0 });
  expect(origin.hits).toHaveLength(2);
});

test('a source sees that its worker is stopping, and what it has read by then is kept', async () => {
  const origin = await serve(reply('a'));
  const bench = testBench(lines(origin.url));
  let wasStopping: boolean | undefined;
  const { linesType } = await import('../../sources/examples/lines/type.js');
  const { linesSource } = await import('../../sources/examples/lines/lines.js');
  const load = vi.spyOn(linesType, 'load').mockResolvedValueOnce({
    ...linesSource({ url: origin.url, details: false }),
    async read(_task, _response, _walk, { stopping }) {
      wasStopping = stopping.aborted;
      await once(stopping, 'abort');
      return { records: [{ key: 'so far', value: {} }], tasks: [] };
    },
  });
  onTestFinished(() => load.mockRestore());
  const { id } = await requestRun(bench.store, 's', { kind: 'run' });
  await bench.working(() => vi.waitUntil(() => wasStopping !== undefined, { timeout: 60_000 }));
  expect(wasStopping).toBe(false);
  expect(await bench.follow(id)).toMatchObject({ status: 'complete' });
  expect(await bench.changes()).toEqual(['insert so far']);
  expect(origin.hits).toHaveLength(1);
});

test('a preview stops after the first piece, and closes the stream', async () => {
  let isClosed = false;
  const origin = await serve((_request, response) => {
    response.on('close', () => (isClosed = true)).write(LONG_BODY);
  });
  const { records, notes, error } = await preview(lines(origin.url));
  expect({ notes, error }).toEqual({ notes: ['The response has more records than these.'], error: undefined });
  expect(records.length).toBeGreaterThan(0);
  await vi.waitUntil(() => isClosed, { timeout: 60_000 });
});

test("a hook's signature is taken out of a streamed body, even across chunks", async () => {
  const signature = 'a1b2c3d4e5f6a7b8c9';
  const origin = await serve((_request, response) => {
    response.write(`/a?sig=${signature.slice(0, 9)}`, () => response.end(`${signature.slice(9)}\n/b`));
  });
  const request = (draft: { url: string }) => ({ ...draft, url: `${draft.url}?sig=${signature}` });
  const bench = testBench(lines(origin.url, { hooks: { request } }));
  await bench.run();
  expect(await bench.changes()).toEqual(['insert /a', 'insert /b']);
});
