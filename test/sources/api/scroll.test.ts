import type { ServerResponse } from 'node:http';
import { expect, test } from 'vitest';
import { testBench } from '../../support/engine.js';
import { serve } from '../../support/origin.js';

const PAGES = 6;
const INSERTS = Array.from({ length: PAGES }, (_, n) => `insert ${n}`);

/** A scroll id stands for a place that the server keeps. `spoil` may take over a page's answer, after the place has moved. */
async function scrollBench(spoil: (page: number, response: ServerResponse) => unknown) {
  const places: number[] = [];
  const origin = await serve((_request, response, { searchParams }) => {
    const id = Number(searchParams.get('scroll') ?? places.push(0) - 1);
    const page = places[id]++;
    if (!spoil(page, response)) response.end(JSON.stringify({ data: page < PAGES ? [{ id: page }] : [], scroll: id }));
  });
  const paginate = { type: 'token', path: 'scroll', param: 'scroll' };
  const retry = { network: ['0s'], server: ['0s'] };
  return testBench({ type: 'api', request: { url: origin.url }, records: 'data', paginate, rate: 'unlimited', retry });
}

const cutShort = (response: ServerResponse) =>
  response.writeHead(200, { 'content-length': 99 }).write('{', () => response.destroy());

test.for([1, 3, PAGES - 1])('a scroll starts over when the answer with page %i is lost', async (lost) => {
  let times = 0;
  const bench = await scrollBench((page, response) => page === lost && times++ === 0 && cutShort(response));
  expect(await bench.run()).toMatchObject({ status: 'complete', counts: { restarts: 1 } });
  expect((await bench.changes()).sort()).toEqual(INSERTS);
});

test('a scroll starts over when a staged page is lost', async () => {
  const bench = await scrollBench(() => false);
  const { put } = bench.store.blobs;
  let isLost = false;
  bench.store.blobs.put = async (path, content, options) => {
    if (isLost || !content.includes('{"id":2}')) return put(path, content, options);
    isLost = true;
  };
  expect(await bench.run()).toMatchObject({ status: 'complete' });
  expect([isLost, (await bench.changes()).sort()]).toEqual([true, INSERTS]);
});

test('a scroll that loses a page every time is in doubt, and a later run reads it whole', async () => {
  let isBroken = true;
  const bench = await scrollBench((page, response) => isBroken && page === 2 && response.writeHead(504).end());
  expect(await bench.run()).toMatchObject({ status: 'partial', doubts: [{ kind: 'token-expired' }] });
  isBroken = false;
  expect(await bench.run()).toMatchObject({ status: 'complete' });
  expect((await bench.changes()).sort()).toEqual(INSERTS);
});
