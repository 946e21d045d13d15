import { hash } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { testBench } from '../../support/engine.js';
import { serve } from '../../support/origin.js';
import { API, answer, range, walk } from '../../support/walk.js';

const item = (id: number | string, more = '') => `<item><guid>${id}</guid>${more}</item>`;
const rss = (inner: string) => `<rss version="2.0"><channel>${inner}</channel></rss>`;
const next = (href: string) => `<atom:link rel="next" href="${href}"/>`;
const posts = (first: number, last: number) =>
  range(first, last)
    .reverse()
    .map((id) => item(id));

/** A feed of `items` in pages of `size`, with validators. The page numbered `broken` is refused. */
async function servedFeed(items: string[], options = {}, size = 100) {
  const feed = { items, broken: -1 };
  const origin = await serve((request, response, url) => {
    const page = Number(url.searchParams.get('page'));
    const link = feed.items.length > (page + 1) * size ? next(`?page=${page + 1}`) : '';
    const body = rss(link + feed.items.slice(page * size, (page + 1) * size).join(''));
    const etag = `"${hash('sha1', body)}"`;
    if (page === feed.broken) return response.writeHead(403).end();
    return response.writeHead(request.headers['if-none-match'] === etag ? 304 : 200, { etag }).end(body);
  });
  const bench = testBench({ type: 'feed', url: `${origin.url}/feed`, rate: 'unlimited', robots: false, ...options });
  const run = (shown = feed.items, request?: Parameters<typeof bench.run>[0]) => {
    feed.items = shown;
    return bench.run(request);
  };
  return { feed, bench, run };
}

describe('a paged feed', () => {
  test('is read up to what a complete run gave, and only a whole walk deletes', async () => {
    const { run } = await servedFeed(posts(1, 30), { deletes: true }, 5);
    expect(await run()).toMatchObject({ status: 'complete', requests: 6, inserts: 30 });
    expect(await run()).toMatchObject({ status: 'complete', requests: 1, rows: 0 });
    expect(await run()).toMatchObject({ status: 'complete', requests: 1, rows: 0, counts: { unchanged: 1 } });
    expect(await run(posts(2, 42))).toMatchObject({ status: 'complete', requests: 3, rows: 12, deletes: 0 });
    expect(await run(posts(2, 42), { kind: 'full' })).toMatchObject({ requests: 9, rows: 1, deletes: 1 });
  });

  test('that has shrunk is read whole by --allow-deletes, even behind a 304', async () => {
    const { run } = await servedFeed(posts(1, 30), { deletes: true }, 5);
    await run();
    expect(await run(posts(21, 30), { kind: 'full' })).toMatchObject({ deletes: 0, doubts: [{ kind: 'shrunk' }] });
    await run();
    expect(await run(posts(21, 30), { allowDeletes: true })).toMatchObject({ status: 'complete', deletes: 20 });
  });

  test('does not stop at what a partial run gave', async () => {
    const { feed, run } = await servedFeed(posts(1, 10), {}, 5);
    await run();
    feed.broken = 1;
    expect(await run(posts(1, 22))).toMatchObject({ status: 'partial', inserts: 5 });
    feed.broken = -1;
    expect(await run()).toMatchObject({ status: 'complete', requests: 3, inserts: 7 });
  });

  test('does not stop at a pinned entry', async () => {
    const { run } = await servedFeed([item('pinned'), ...posts(1, 9)], {}, 5);
    await run();
    expect(await run([item('pinned'), ...posts(1, 20)])).toMatchObject({ status: 'complete', inserts: 11 });
  });

  const paged = (page: (number: number) => string, more = {}) =>
    walk({ type: 'feed', url: `${API}/feed`, ...more }, ({ query }) => answer(page(Number(query.p ?? 0))));
  const json = (id: number, next_url?: string) =>
    JSON.stringify({ version: 'https://jsonfeed.org/version/1.1', next_url, items: [{ id }] });

  test.each([
    ['JSON Feed', (p: number) => json(p, p ? undefined : '?p=1'), [0, 1]],
    [
      'Atom with xml:base',
      (p: number) =>
        `<feed xml:base="?p=1">${p ? '' : '<link href="#" rel="NEXT"/>'}<entry><id>${p}</id></entry></feed>`,
      [0, 1],
    ],
    ["an entry's own next link", (p: number) => rss(item(p, next('?p=1'))), [0]],
    ['a cycle', (p: number) => rss(next(`?p=${(p % 2) + 1}`) + item(p)), [0, 1, 2]],
    [
      'an empty page on the way',
      (p: number) => rss(p === 1 ? next('?p=2') : item(p) + (p ? '' : next('?p=1'))),
      [0, 2],
    ],
    ['empty pages without end', (p: number) => rss(next(`?p=${p + 1}`) + (p ? '' : item(p))), [0]],
  ])('is read whole with %s', async (_name, page, ids) => {
    expect(await paged(page)).toMatchObject({ ids, doubt: undefined });
  });

  test.each([
    ['repeats a page without end', (p: number) => rss(next(`?p=${p + 1}`) + item(1))],
    ['links to what cannot be fetched', () => rss(next('mailto:a@b.example') + item(1))],
  ])('that %s is in doubt, unless one page is meant', async (_name, page) => {
    expect(await paged(page)).toMatchObject({ ids: [1], doubtKind: 'feed-paging' });
    expect(await paged(page, { paginate: false })).toMatchObject({ ids: [1], doubt: undefined });
  });

  test("keeps an entry's newest version, and another entry with its guid", async () => {
    const post = (link: string, title: string) => item('a', `<link>/${link}</link><title>${title}</title>`);
    const pages = [next('?p=1') + post('a', 'new'), next('?p=2') + post('a', 'old'), post('b', 'other')];
    const { records } = await paged((p) => rss(pages[p] as string));
    expect([...records.values()]).toMatchObject([{ id: 'a', title: 'new' }, { title: 'other' }]);
  });
});

describe('a feed that shares no entry with the last run', () => {
  test.each([100, 5])('is in doubt for that run alone, in pages of %i', async (size) => {
    const { run } = await servedFeed(posts(1, 10), {}, size);
    await run();
    const overflow = { status: 'partial', inserts: 10, doubts: [{ kind: 'feed-overflow' }] };
    expect(await run(posts(21, 30))).toMatchObject(overflow);
    expect(await run(posts(41, 50))).toMatchObject(overflow);
    expect(await run(posts(50, 59))).toMatchObject({ status: 'complete', inserts: 9 });
  });

  test('is not if it was empty, has become shorter, is short, or replaces itself', async () => {
    const { run } = await servedFeed([]);
    for (const shown of [[], posts(1, 10), [], posts(10, 19), posts(31, 36), posts(41, 44), posts(51, 54)])
      expect(await run(shown)).toMatchObject({ status: 'complete' });
    const replacing = await servedFeed(posts(1, 10), { overlap: false });
    await replacing.run();
    expect(await replacing.run(posts(11, 20))).toMatchObject({ status: 'complete' });
  });
});

describe('entries that share a guid', () => {
  const linked = (n: number, text = '') => item('post', `<link>/p/${n}</link><title>${n}${text}</title>`);
  const unlinked = (n: number) => item('post', `<description>${n}</description>`);

  test.each([linked, unlinked])('keep their keys as the feed moves on (%#)', async (entry) => {
    const window = (...numbers: number[]) => numbers.map((n) => entry(n));
    const { run } = await servedFeed([]);
    expect(await run(window(1))).toMatchObject({ rows: 1, inserts: 1 });
    expect(await run(window(3, 2, 2, 1))).toMatchObject({ status: 'complete', rows: 2, inserts: 2 });
    expect(await run(window(4, 3, 2))).toMatchObject({ rows: 1, inserts: 1 });
    expect(await run(window(4))).toMatchObject({ rows: 0 });
  });

  test('leave the guid to the one that 0.1.0 stored, and an edit is an update', async () => {
    const { run, bench } = await servedFeed([linked(2), linked(1)]);
    await run();
    expect((await bench.rows()).find(({ _weir }) => _weir.key === 'post')).toMatchObject({ title: '2' });
    expect(await run([linked(3), linked(2, '!'), linked(1, '!')])).toMatchObject({ inserts: 1, updates: 2 });
  });
});

test('a feed in an encoding that it does not declare is counted, and `encoding` overrules a label', async () => {
  const read = (title: Buffer, more = {}, headers = {}) => {
    const [before, after] = rss(item(1, '<title>|</title>'))
      .split('|')
      .map((part) => Buffer.from(part));
    const body = Buffer.concat([before, title, after] as Buffer[]);
    return walk({ type: 'feed', url: API, ...more }, () => answer(body, 200, headers));
  };
  const broken = await read(Buffer.concat([Buffer.from('Новости недели'), Buffer.of(0xd0)]));
  expect([broken.records.get('1'), broken.counts]).toMatchObject([
    { title: 'Новости недели\ufffd' },
    { unreadable: 1 },
  ]);
  const told = await read(
    Buffer.from('c4e0', 'hex'),
    { encoding: 'cp1251' },
    { 'content-type': 'text/xml; charset=latin1' },
  );
  expect([told.records.get('1'), told.counts.unreadable]).toMatchObject([{ title: 'Да' }, undefined]);
});
