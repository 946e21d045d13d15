import { expect, test } from 'vitest';
import { requestRun } from '../../../shared/engine/runs/run-requests.js';
import { testBench } from '../../support/engine.js';
import { serve } from '../../support/origin.js';
import { replay } from '../../support/upkeep.js';

const PAGES = 8;
const INSERTS = Array.from({ length: PAGES }, (_, n) => `insert ${n}`);

/** Each page has one record, and its token can be used once. */
async function chainBench({ text = '', archive = false, onPage = (_n: number): unknown => undefined } = {}) {
  const unused = new Set<number>();
  const origin = await serve(async (_request, response, { searchParams }) => {
    const n = Number(searchParams.get('after') ?? 0);
    if (n > 0 && !unused.delete(n)) return response.writeHead(410).end();
    unused.add(n + 1);
    await onPage(n);
    return response.end(JSON.stringify({ data: [{ id: n, text }], next: n + 1 < PAGES ? n + 1 : null }));
  });
  const paginate = { type: 'token', path: 'next', param: 'after' };
  const source = { type: 'api', request: { url: origin.url }, records: 'data', paginate, rate: 'unlimited', archive };
  return { origin, bench: testBench(source, { tuning: { followShare: 1 } }) };
}

test("a follower's records that were staged early and then lost are read again", async () => {
  const { origin, bench } = await chainBench({ text: 'x'.repeat(800_000) });
  const { put } = bench.store.blobs;
  let isLost = false;
  bench.store.blobs.put = async (path, content, options) => {
    if (isLost || !content.includes('{"id":2,')) return put(path, content, options);
    isLost = true;
  };
  expect(await bench.run()).toMatchObject({ status: 'complete' });
  expect([origin.hits.length, (await bench.changes()).sort()]).toEqual([2 * PAGES, INSERTS]);
});

test('a worker that is stopped in mid-chain keeps every page that it asked for', async () => {
  let stop = () => {};
  const { origin, bench } = await chainBench({ onPage: (n) => n === 3 && stop() });
  const { id } = await requestRun(bench.store, 's', { kind: 'run' });
  await bench.working(
    () =>
      new Promise<void>((resolve) => {
        stop = resolve;
      }),
  );
  expect(origin.hits.length).toBe(4);
  expect(await bench.follow(id)).toMatchObject({ status: 'complete', successes: PAGES });
  expect([origin.hits.length, (await bench.changes()).sort()]).toEqual([PAGES, INSERTS]);
});

test('followers are archived, and a replay reads them all', async () => {
  const { origin, bench } = await chainBench({ archive: true });
  await bench.run();
  bench.source = { ...bench.source, hooks: { record: (record: object) => ({ ...record, marked: true }) } };
  expect(await replay(bench)).toMatchObject({ updates: PAGES, holes: { keys: { count: 0 }, pages: { count: 0 } } });
  expect(origin.hits.length).toBe(PAGES);
});
