// CSV, NDJSON and XML sources in the real engine, and above all files that are too large for one piece.

import type { ServerResponse } from 'node:http';
import { gzipSync } from 'node:zlib';
import { expect, test, vi } from 'vitest';
import { eraseKeys } from '../../../shared/app/control/erase.js';
import { listFailed } from '../../../shared/app/control/failed-tasks.js';
import { requestRun } from '../../../shared/engine/runs/run-requests.js';
import type { Task } from '../../../shared/engine/state/task.js';
import { changeTasks, type TaskRow } from '../../../shared/engine/state/task-table.js';
import { listArchive, readObject } from '../../../shared/output/archive/objects.js';
import { changeRow } from '../../../shared/store/change-row.js';
import { bookmarkKey, partition, taskKey } from '../../../shared/store/layout.js';
import { testBench } from '../../support/engine.js';
import { type Handler, reply, serve } from '../../support/origin.js';
import { collect } from '../../support/stores.js';
import { NO_RETRIES } from '../../support/titled-site.js';
import { replay } from '../../support/upkeep.js';
import { problemsOf, range } from '../../support/walk.js';
import { zipOf } from '../../support/zip.js';

type Bench = ReturnType<typeof testBench>;

const RETRY_ONCE = { ...NO_RETRIES, network: ['1ms'] };
const source = (url: string, more = {}) => ({
  type: 'api',
  request: { url },
  format: 'csv',
  rate: 'unlimited',
  retry: NO_RETRIES,
  ...more,
});
const PAD = range(1, 2_000).join(' ');
/** A row of 9 kB, so that 400 of them fill a piece. */
const row = (id: number, day = 1) => `${id},2026-01-0${day},${PAD}\n`;
const file = (...rows: string[][]) => Buffer.from(`id,at,text\n${rows.flat().join('')}`);
const rows = (first: number, last: number) => range(first, last).map((id) => row(id));
const inserts = (count: number) => range(1, count).map((id) => `insert ${id}`);
const bookmarks = async ({ store }: Bench) =>
  (await collect(store.table.scan(partition('s', 'state'), { prefix: bookmarkKey('s', '').sk }))).flat();
const BODY = file(rows(1, 600));

/** Serves `first` to the first request and `later` to the others. */
function inTurn(first: Handler, later: Handler): Handler {
  let asked = 0;
  return (...args) => (asked++ === 0 ? first : later)(...args);
}
const RANGES = { etag: '"v1"', 'accept-ranges': 'bytes' };
function cutOff(body: Buffer, headers = {}): Handler {
  return (_request, response) =>
    response
      .writeHead(200, { 'content-length': body.length, ...headers })
      .write(body.subarray(0, 0.8 * body.length), () => response.socket?.end());
}
const ranged: Handler = ({ headers }, response) => {
  const from = Number(/\d+/.exec(headers.range ?? '')?.[0]);
  const range = `bytes ${from}-${BODY.length - 1}/${BODY.length}`;
  response.writeHead(206, { ...RANGES, 'content-range': range }).end(BODY.subarray(from));
};
function countingHook() {
  const hooks = { record: vi.fn((record: object) => record) };
  return { hooks, calls: () => hooks.record.mock.calls.length };
}

test('keys that do not go together are refused', () => {
  expect(problemsOf({ ...source('http://a.example/'), records: 'data' }).join()).toMatch(/each row is a record/);
  expect(problemsOf(source('http://a.example/', { format: 'xml', csv: {} })).join()).toMatch(/format: csv/);
});

test('pages of CSV, a zip of JSON, and a rule for a CSV source that answers in JSON', async () => {
  const { url } = await serve((_request, response, { pathname, searchParams }) => {
    if (pathname === '/zip') return response.end(zipOf({ 'a.json': '[{"id":1}]' }));
    if (pathname === '/later') return response.end('{"state":"closed"}');
    const page = Number(searchParams.get('page'));
    response.end(`id;n\n${page < 3 ? `${page};x\n` : ''}`);
  });
  const paged = testBench(source(url, { paginate: { type: 'page', param: 'page', stable: true } }));
  expect(await paged.run()).toMatchObject({ status: 'complete', inserts: 2 });
  expect(await testBench(source(`${url}/zip`, { format: undefined })).run()).toMatchObject({ inserts: 1 });
  const refused = testBench(source(`${url}/later`, { responses: [{ path: 'state', means: 'error' }] }));
  await refused.run();
  expect(await refused.failed()).toMatchObject([{ error: expect.stringMatching(/responses\[0\].*closed/) }]);
});

test('pages of XML, up to one with no element, and a rule on an error in XML', async () => {
  const { url } = await serve((_request, response, { pathname, searchParams }) => {
    if (pathname === '/gone') return response.writeHead(400).end('<Error><Code>NoList</Code></Error>');
    const page = searchParams.get('page');
    response.end(`<List>${page === '1' ? '<Item><id>01</id></Item>' : ''}</List>`);
  });
  const xml = {
    format: 'xml',
    records: 'List.Item',
    responses: [{ path: 'Error.Code', equals: 'NoList', means: 'end' }],
  };
  const bench = testBench(source(url, { ...xml, paginate: { type: 'page', param: 'page', stable: true } }));
  expect([(await bench.run()).status, await bench.changes()]).toEqual(['complete', ['insert 01']]);
  expect(await testBench(source(`${url}/gone`, xml)).run()).toMatchObject({ status: 'complete', rows: 0 });
});

test.for([
  ['by a range', cutOff(BODY, RANGES), ranged],
  ['past what it has read', cutOff(gzipSync(BODY, { level: 1 })), reply(gzipSync(BODY, { level: 2 }))],
] as const)('a download that breaks goes on %s, and keeps its cursor', async ([, first, later]) => {
  const { hooks, calls } = countingHook();
  const origin = await serve(inTurn(first, later));
  const incremental = { type: 'id', param: 'after' };
  const bench = testBench(source(origin.url, { hooks, incremental, retry: RETRY_ONCE }));
  expect(await bench.run()).toMatchObject({ status: 'complete' });
  expect(await bench.changes()).toEqual(inserts(600));
  expect([calls(), origin.hits.length, await bookmarks(bench)]).toEqual([600, 2, []]);
  expect(origin.hits[1]?.headers['if-range']).toBe(later === ranged ? '"v1"' : undefined);
});

test('a worker that must stop leaves the rest to the next, and spends no try', async () => {
  const { hooks, calls } = countingHook();
  let trickle: NodeJS.Timeout | undefined;
  function slowly(_request: unknown, response: ServerResponse) {
    let sent = 2 ** 20;
    response.write(BODY.subarray(0, sent));
    trickle = setInterval(() => response.write(BODY.subarray(sent, ++sent)), 5);
  }
  const bench = testBench(source((await serve(inTurn(slowly, reply(BODY)))).url, { hooks }));
  const { id } = await requestRun(bench.store, 's', { kind: 'run' });
  await bench.working(() => vi.waitUntil(() => calls() > 50, 20_000));
  clearInterval(trickle);
  expect(await bookmarks(bench)).toHaveLength(1);
  expect(await bench.follow(id)).toMatchObject({ status: 'complete' });
  expect([calls(), await bench.changes()]).toEqual([600, inserts(600)]);
});

test('a task whose workers died five times goes on if the last of them got further', async () => {
  const origin = await serve(inTurn(cutOff(BODY), reply(BODY)));
  const bench = testBench(source(origin.url, { retry: { ...NO_RETRIES, tiers: ['1h'] } }));
  await bench.run();
  const [mark] = await bookmarks(bench);
  await changeRow<object>(bench.store, mark, (value) => ({ ...value, lost: 4 }));
  const task = taskKey('s', mark.sk.slice(bookmarkKey('s', '').sk.length));
  const [old] = await bench.store.table.read<Task>([task]);
  const owner = { name: 's', source: { traits: { origins: [] } } };
  const { id } = await requestRun(bench.store, 's', { kind: 'run' });
  await changeTasks(bench.store, owner, [old as TaskRow], (value) => ({ ...value, due: 1, lost: 5 }) as Task);
  expect(await bench.follow(id)).toMatchObject({ status: 'complete' });
  expect(await bench.changes()).toEqual(inserts(600));
});

test('a file that changed between two tries is read again from its start', async () => {
  const changed = file([row(1, 2)], rows(2, 600));
  const origin = await serve(inTurn(cutOff(BODY, RANGES), reply(changed, { etag: '"v2"' })));
  const bench = testBench(source(origin.url, { retry: { ...NO_RETRIES, network: ['1ms', '1ms'] } }));
  expect(await bench.run()).toMatchObject({ status: 'complete', inserts: 600 });
  expect((await bench.rows()).findLast(({ id }) => id === '1').at).toBe('2026-01-02');
});

test('a file that is cut short deletes nothing', async () => {
  const origin = await serve(inTurn(reply(file(rows(1, 20))), reply(file(rows(1, 18), ['19,2026-0']))));
  const bench = testBench(source(origin.url, { deletes: true }));
  await bench.run();
  expect(await bench.run()).toMatchObject({ status: 'partial', deletes: 0 });
  expect(await bench.failed()).toMatchObject([{ error: expect.stringMatching(/Line 20 .*cut short/) }]);
});

test('an empty file is a fault, unless a rule says that it means no rows', async () => {
  const { url } = await serve(reply(''));
  expect(await testBench(source(url)).run()).toMatchObject({ status: 'partial' });
  const responses = [{ status: 200, means: 'end' }];
  expect(await testBench(source(url, { responses })).run()).toMatchObject({ status: 'complete' });
});

test('different records with one key are a doubt, however far apart, and across two tries', async () => {
  const body = file(rows(1, 600), [row(1, 2), row(2)]);
  const origin = await serve(inTurn(cutOff(body), reply(body)));
  const bench = testBench(source(origin.url, { retry: RETRY_ONCE }));
  const doubts = [{ kind: 'shared-key', message: expect.stringMatching(/"1" in one response.*`at`/) }];
  expect(await bench.run()).toMatchObject({ status: 'partial', counts: { conflicts: 1 }, doubts });
  expect(await bench.run()).toMatchObject({ status: 'partial', rows: 0, doubts });
  expect((await bench.rows())[0]).toMatchObject({ id: '1', at: '2026-01-01' });
});

test('of versions that are far apart, the newest is kept', async () => {
  const { url } = await serve(reply(file(rows(1, 400), [row(1, 3), row(2, 2)], rows(401, 800), [row(1, 2)])));
  const bench = testBench(source(url, { incremental: { field: 'at', param: 'since' } }));
  expect(await bench.run()).toMatchObject({ status: 'complete', inserts: 800 });
  const live = Object.fromEntries((await bench.rows()).map(({ id, at }) => [id, at]));
  expect([live[1], live[2], live[3]]).toEqual(['2026-01-03', '2026-01-02', '2026-01-01']);
});

test('the archive holds a packed file unpacked and masked, which can be replayed and erased', async () => {
  const body = gzipSync(file(rows(1, 40), ['41,2026-01-01,a-secret-token\n']));
  const origin = await serve(inTurn(cutOff(body), reply(body)));
  const auth = { type: 'bearer', token: 'a-secret-token' };
  const bench = testBench(source(origin.url, { archive: true, auth, retry: RETRY_ONCE }));
  async function archived() {
    const files = await collect(listArchive(bench.store, 's'));
    const objects = await Promise.all(files.map(({ path }) => readObject(bench.store, path)));
    return objects
      .flatMap((object) => object?.captures.flatMap(({ responses }) => responses.map(({ block }) => block)))
      .join();
  }
  expect(await bench.run()).toMatchObject({ status: 'complete', inserts: 41 });
  expect(await archived()).toMatch(/\n41,2026-01-01,(?!a-secret)/);
  bench.source = { ...bench.source, hooks: { record: (record: object) => ({ ...record, marked: true }) } };
  expect(await replay(bench)).toMatchObject({ updates: 41 });
  await eraseKeys(bench.store, 's', ['1']);
  expect(await archived()).toBe('');
});

test.each([['part no'], [['part no', 'size']]])('a row of units is no record under the key %j', async (key) => {
  const { url } = await serve(reply('part no,size,weight\n,,kg\n1,,5\n'));
  const keyed = { key: [key].flat().map((name) => `["${name}"]`) };
  const bench = testBench(source(url, keyed));
  expect(await bench.run()).toMatchObject({ status: 'partial', rows: 0 });
  const [{ error }] = await collect(listFailed(bench.store, 's'));
  const where = /where: '(.*)'\}/.exec(error)?.[1];
  expect(await testBench(source(url, { ...keyed, transform: { where } })).run()).toMatchObject({
    status: 'complete',
    inserts: 1,
  });
});
