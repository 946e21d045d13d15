import { describe, expect, test } from 'vitest';
import { testBench } from '../../support/engine.js';
import { type Handler, reply, routes, serve } from '../../support/origin.js';
import { tagged } from '../../support/tagged-page.js';
import { NO_RETRIES } from '../../support/titled-site.js';

const xml = (root: string, entry: string, locations: string[]) =>
  reply(`<${root}>${locations.map((at) => `<${entry}><loc>${at}</loc></${entry}>`).join('')}</${root}>`, {
    'content-type': 'application/xml',
  });
const urlset = (...locations: string[]) => xml('urlset', 'url', locations);

/** A site whose two pages are known only from the sitemaps that its robots.txt leads to, after one run. */
async function mappedSite() {
  const table: Record<string, Handler | string> = {
    '/robots.txt': tagged('Sitemap: /index.xml'),
    '/index.xml': xml('sitemapindex', 'sitemap', ['/a.xml', '/b.xml']),
    '/a.xml': urlset('/a'),
    '/b.xml': urlset('/b'),
    ...Object.fromEntries(['/', '/a', '/b'].map((path) => [path, `<h1>Page ${path}</h1>`])),
  };
  const { url } = await serve(routes(table), { robots: routes(table) });
  const options = { sitemaps: true, deletes: true, rate: 'unlimited', retry: NO_RETRIES };
  const bench = testBench({ type: 'site', start: [url], ...options });
  expect(await bench.run()).toMatchObject({ status: 'complete', rows: 3 });
  return { table, bench };
}

describe('a sitemap in doubt deletes nothing until it is accepted', () => {
  test.for<[string, string, number, () => Promise<Record<string, Handler>>]>([
    ['one that is gone', 'sitemap-gone', 1, async () => ({ '/b.xml': reply('', {}, 404) })],
    ['none in robots.txt any more', 'sitemap-gone', 2, async () => ({ '/robots.txt': tagged('User-agent: *') })],
    ['an entry with no URL', 'sitemap-unreadable', 1, async () => ({ '/b.xml': urlset('') })],
    [
      'entries on another origin',
      'sitemap-elsewhere',
      1,
      async () => ({ '/b.xml': urlset(`${(await serve(routes({ '/b': '<h1>b</h1>' }))).url}/b`) }),
    ],
  ])('%s', async ([, kind, deletes, changes]) => {
    const { table, bench } = await mappedSite();
    Object.assign(table, await changes());
    for (const _ of [1, 2]) expect(await bench.run()).toMatchObject({ status: 'partial', rows: 0, doubts: [{ kind }] });
    expect(await bench.run({ accept: true })).toMatchObject({ status: 'complete', deletes });
    expect(await bench.run()).toMatchObject({ status: 'complete', rows: 0 });
  });
});

test.for<[string, number, Record<string, Handler>]>([
  ['an index drops a sitemap', 1, { '/index.xml': xml('sitemapindex', 'sitemap', ['/a.xml']) }],
  ['the sitemaps move to /sitemap.xml', 0, { '/robots.txt': reply(''), '/sitemap.xml': urlset('/a', '/b') }],
])('there is no doubt when %s', async ([, deletes, changes]) => {
  const { table, bench } = await mappedSite();
  Object.assign(table, changes);
  expect(await bench.run()).toMatchObject({ status: 'complete', deletes });
});
