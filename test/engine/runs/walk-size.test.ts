// A full walk is compared with the last normal one before it may delete a key or move the cursor.
import { expect, test } from 'vitest';
import { readStatus } from '../../../shared/app/status/status.js';
import { readHead } from '../../../shared/engine/state/head.js';
import { resolve } from '../../support/config.js';
import { testBench } from '../../support/engine.js';
import { HTML, serve } from '../../support/origin.js';
import { NO_RETRIES } from '../../support/titled-site.js';

const upTo = (last, first = 1) => Array.from({ length: last - first + 1 }, (_, n) => first + n);

function watched(source) {
  const bench = testBench({ rate: 'unlimited', retry: NO_RETRIES, ...source });
  async function problems() {
    const { sources } = await resolve({ name: 'test', sources: { s: bench.source } });
    const { findings } = await readStatus(bench.store, sources.s, { isAws: false, weir: (...w) => w.join(' ') });
    return findings.filter(({ level }) => level === 'problem').map(({ check, doubt }) => doubt ?? check);
  }
  /** The run's status, deletions and doubts, and then the source's problems. */
  async function outcome(request = {}) {
    const { status, deletes, doubts } = await bench.run(request);
    return [status, deletes, doubts.map(({ kind }) => kind), await problems()];
  }
  return Object.assign(bench, { problems, outcome });
}

async function list(size, options = {}) {
  const origin = { ids: upTo(size) };
  const { url } = await serve((request, response) => {
    const after = Number(new URL(request.url, url).searchParams.get('after'));
    response.writeHead(200, { 'content-type': 'application/json' });
    response.end(JSON.stringify(origin.ids.filter((id) => id > after).map((id) => ({ id }))));
  });
  const bench = watched({ type: 'api', request: { url }, ...options });
  await bench.run();
  return { origin, bench };
}

test('a walk that finds under half deletes nothing, in run after run, until it is accepted', async () => {
  const { origin, bench } = await list(60, { deletes: true });
  origin.ids = upTo(29);
  expect(await bench.outcome()).toEqual(['partial', 0, ['shrunk'], ['shrunk']]);
  expect(await bench.outcome()).toEqual(['partial', 0, ['shrunk'], ['shrunk']]);
  await bench.run({ kind: 'retry' });
  expect(await bench.problems()).toEqual(['shrunk']);
  expect(await bench.outcome({ accept: true })).toEqual(['complete', 31, [], []]);
  expect(await bench.outcome()).toEqual(['complete', 0, [], []]);
});

test('the doubt ends when a walk finds half of the earlier size again', async () => {
  const { origin, bench } = await list(60, { deletes: true });
  origin.ids = [];
  expect(await bench.outcome()).toEqual(['partial', 0, ['shrunk'], ['shrunk']]);
  origin.ids = upTo(30);
  expect(await bench.outcome()).toEqual(['complete', 30, [], []]);
});

test.each([
  ['ten keys fewer', 12, 2, { deletes: true }],
  ['a share that deletes.max allows', 60, 10, { deletes: { max: '90%' } }],
  ['a list that may drain', 60, 1, { deletes: true, health: { shrunk: false } }],
])('%s is no doubt', async (_name, before, after, options) => {
  const { origin, bench } = await list(before, options);
  origin.ids = upTo(after);
  expect(await bench.outcome()).toEqual(['complete', before - after, [], []]);
});

test('with no deletes a shrunk walk is complete, and a problem until it is accepted', async () => {
  const { origin, bench } = await list(60);
  origin.ids = upTo(20);
  expect(await bench.outcome()).toEqual(['complete', 0, [], ['shrunk']]);
  expect(await bench.outcome()).toEqual(['complete', 0, [], ['shrunk']]);
  expect(await bench.outcome({ accept: true })).toEqual(['complete', 0, [], []]);
});

test('above deletes.floor, deletes.max holds even against --accept', async () => {
  const { origin, bench } = await list(40, { deletes: { floor: 5 } });
  origin.ids = upTo(28);
  expect(await bench.outcome({ accept: true })).toEqual(['partial', 0, ['too-many-deletes'], ['too-many-deletes']]);
  expect(await bench.outcome({ allowDeletes: true })).toEqual(['complete', 12, [], []]);
});

test('a shrunk walk moves no cursor, and the next plain run is full too', async () => {
  const { origin, bench } = await list(60, { deletes: true, incremental: { type: 'id', param: 'after' } });
  const { cursor } = await readHead(bench.store, 's');
  origin.ids = [99];
  expect(await bench.run({ kind: 'full' })).toMatchObject({ status: 'partial', inserts: 1 });
  expect((await readHead(bench.store, 's')).cursor).toEqual(cursor);
  origin.ids = [...upTo(61), 99];
  expect(await bench.run()).toMatchObject({ status: 'complete', mode: 'full', inserts: 1, deletes: 0 });
  expect(await bench.run()).toMatchObject({ mode: 'incremental' });
});

async function priceList(prices, options = {}) {
  const page = { prices };
  const { url } = await serve((_request, response) => {
    const items = page.prices.map((price, n) => `<li><b>${n}</b><i>${price}</i>`).join('');
    response.writeHead(200, HTML).end(`<h1>Prices</h1><ul>${items}</ul>`);
  });
  const extract = [{ fields: { title: 'h1' } }, { each: 'li', fields: { name: 'b', price: 'i' } }];
  const bench = watched({ type: 'site', start: [url], robots: false, extract, ...options });
  await bench.run();
  return { page, bench };
}

test('an edited record with no key replaces the old one, unless deletes is false', async () => {
  for (const [options, deleted] of [
    [{}, 1],
    [{ deletes: false }, 0],
  ]) {
    const { page, bench } = await priceList([1, 2, 3], options);
    page.prices = [1, 5, 3];
    expect(await bench.run()).toMatchObject({ status: 'complete', inserts: 1, deletes: deleted });
  }
});

test('of records with no key only the net loss counts, also after a run that was in doubt', async () => {
  const { page, bench } = await priceList(Array(300).fill(1));
  page.prices = Array(300).fill(2);
  expect(await bench.outcome()).toEqual(['complete', 300, [], []]);
  page.prices = Array(180).fill(3);
  expect(await bench.outcome()).toEqual(['partial', 0, ['too-many-deletes'], ['too-many-deletes']]);
  expect(await bench.outcome()).toEqual(['partial', 0, ['too-many-deletes'], ['too-many-deletes']]);
  page.prices = Array(300).fill(3);
  expect(await bench.outcome()).toEqual(['complete', 300, [], []]);
});

test('a retry that ends a shrunk walk is in doubt too, and moves no cursor', async () => {
  const origin = { ids: upTo(30), at: 1_000, isDown: false };
  const { url } = await serve((_request, response) => {
    response.writeHead(origin.isDown ? 500 : 200, { 'content-type': 'application/json' });
    response.end(JSON.stringify(origin.ids.map((id) => ({ id, at: origin.at }))));
  });
  const incremental = { field: 'at', param: 'since', format: 'unix-ms' };
  const bench = watched({ type: 'api', request: { url }, incremental, deletes: true });
  await bench.run();
  Object.assign(origin, { ids: upTo(2), at: 2_000, isDown: true });
  await bench.run({ kind: 'full' });
  origin.isDown = false;
  expect(await bench.outcome({ kind: 'retry' })).toEqual(['partial', 0, ['shrunk'], ['shrunk']]);
  expect((await readHead(bench.store, 's')).cursor).toEqual({ time: 1_000 });
});
