import { expect, test } from 'vitest';
import { testBench } from '../../support/engine.js';
import { type Handler, HTML, links, redirect, reply, routes, serve } from '../../support/origin.js';

const page = (text: string, canonical?: string) =>
  `${canonical ? `<link rel="canonical" href="${canonical}">` : ''}<main><h1>${text}</h1></main>`;

async function crawl(table: Record<string, Handler | string>, hidden: string[] = [], options = {}) {
  const listed = Object.keys(table).filter((path) => !hidden.includes(path));
  table['/'] = page('Oak desk') + links(listed);
  const site = await serve(routes(table));
  const extract = [{ fields: { title: 'h1' } }];
  const follow = { canonical: true, exclude: '/private' };
  const bench = testBench({
    type: 'site',
    start: site.url,
    rate: 'unlimited',
    extract,
    follow,
    deletes: true,
    ...options,
  });
  const summary = await bench.run();
  const keys = async () => (await bench.rows()).map(({ _weir }) => _weir.key.slice(site.url.length)).sort();
  return { bench, site, summary, keys };
}

test('chains, loops and headers each give one record, on every run', async () => {
  const { bench, summary, keys } = await crawl(
    {
      '/print': page('Elm chair, to print', '/old'),
      '/old': page('Elm chair', '/moved'),
      '/moved': redirect('/chair'),
      '/chair': page('Elm chair', '/chair'),
      '/z': page('Brass lamp', '/y'),
      '/y': page('Brass lamp', '/z'),
      '/into-loop': page('Brass lamp', '/z'),
      '/header': reply(page('黄铜台灯'), { ...HTML, link: '</unlinked>; rel="canonical"' }),
      '/unlinked': page('黄铜台灯特价'),
      '/index.php': page('Oak desk', '/'),
    },
    ['/unlinked', '/moved'],
  );
  expect(summary).toMatchObject({ status: 'complete', counts: { canonicalCopies: 6 } });
  expect(summary.counts.conflicts).toBeUndefined();
  expect(await keys()).toEqual(['/', '/chair', '/unlinked', '/y']);
  expect(await bench.run()).toMatchObject({ status: 'complete', rows: 0 });
});

test('a page keeps its record if what it names is gone, out of scope, the home page or another text', async () => {
  const { site, summary, keys } = await crawl(
    {
      '/a': page('Ash stool', '/gone'),
      '/b': page('Ash stool', '/private'),
      '/c': page('Oak desk lamp', '/'),
      '/d': page('The second half of a story', '/a'),
      '/e': page('Ash stool', '/data'),
      '/data': reply('{}', { 'content-type': 'application/json' }),
    },
    ['/data'],
  );
  expect(summary).toMatchObject({ status: 'complete', counts: { canonicalIgnored: 4 } });
  expect(await keys()).toEqual(['/', '/a', '/b', '/c', '/d', '/e']);
  expect(site.hits.map(({ path }) => path)).not.toContain('/private');
});

test('the pages of a list keep their records', async () => {
  const table = { '/1': page('Ash stool'), '/2': page('Ash stool two', '/1') };
  const { bench } = await crawl(table, [], { extract: [{ each: 'main', fields: { title: 'h1' } }] });
  expect(await bench.rows()).toHaveLength(3);
});

test('a fault of the canonical page fails the copy, and gives it no key of its own', async () => {
  const table = { '/copy': page('Ash stool', '/down'), '/down': reply('', {}, 500) };
  const { summary, keys } = await crawl(table, ['/down'], { retry: { server: [], tiers: [] } });
  expect(summary.status).toBe('partial');
  expect(await keys()).toEqual(['/']);
});
