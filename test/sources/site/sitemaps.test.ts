import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { pathsOf, SITE, site } from './read.js';

const urlset = (entries: string) =>
  `<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">${entries}</urlset>`;
const entry = (path: string, more = '') => `<url><loc>${SITE}${path}</loc>${more}</url>`;

async function readListed(body: string | Buffer, options: object = {}) {
  const { read, opening } = await site({ start: [], sitemaps: [`${SITE}/map`], ...options });
  return read(opening[0], body);
}

async function afterRobots(text: string, response = {}) {
  const { read, opening } = await site({ sitemaps: true });
  return { read, tasks: (await read(opening[1], text, response)).tasks };
}

test.each([
  [
    'entities, CDATA and blanks',
    `\ufeff\n${urlset(`<url><loc>\n ${SITE}/a?x&amp;y </loc></url><url><loc><![CDATA[${SITE}/é]]></loc></url>`)}`,
  ],
  ['a bare ampersand, and a comment', urlset(`${entry('/a?x&y')}<!--${entry('/no')}-->${entry('/é')}`)],
  [
    'images beside the pages',
    urlset(
      `<url><image:image><image:loc>${SITE}/i.png</image:loc></image:image><loc>${SITE}/a?x&amp;y</loc></url>${entry('/é')}`,
    ),
  ],
  ['a prefix', urlset(entry('/a?x&amp;y') + entry('/é')).replace(/<(\/?)(url|loc)/g, '<$1sm:$2')],
  [
    'another encoding',
    Buffer.from(urlset(entry('/a?x&y') + entry('/é')).replace('?>', ' encoding="ISO-8859-1"?>'), 'latin1'),
  ],
  ['gzip', gzipSync(urlset(entry('/a?x&y') + entry('/é')))],
  ['plain text', `\ufeff${SITE}/a?x&y\r\n\r\n${SITE}/a?y&x\r\n${SITE}/é`],
  [
    'RSS',
    `<rss><channel><link>${SITE}/no</link><item><link>${SITE}/a?x&amp;y</link></item><item><link>${SITE}/é</link></item></channel></rss>`,
  ],
  [
    'Atom',
    `<feed><entry><link rel="edit" href="/no"/><link href="/a?x&amp;y"/></entry><entry><link href="/é"/></entry></feed>`,
  ],
])('a sitemap with %s', async (_name, body) => expect(pathsOf(await readListed(body))).toEqual(['/a?x&y', '/%C3%A9']));

test('a page has its lastmod, and must be in scope', async () => {
  const body = urlset(
    `${entry('/a', '<lastmod> 2026-01-02 </lastmod>')}${entry('/cart')}<url><loc>https://other.example/</loc></url>`,
  );
  expect(await readListed(body, { follow: { exclude: '/cart' } })).toEqual({
    summary: { records: 0, links: 1 },
    records: [],
    tasks: [{ identity: `${SITE}/a`, url: `${SITE}/a`, depth: 0, modified: '2026-01-02' }],
    counts: { sitemaps: 1, outOfScope: 2 },
  });
});

test('50,000 URLs are all read, wherever the slices fall', async () => {
  const paths = Array.from({ length: 50_000 }, (_, n) => `/é/${n}`);
  expect(pathsOf(await readListed(gzipSync(urlset(paths.map((path) => entry(path)).join('')))))).toEqual(
    paths.map(encodeURI),
  );
});

test.each([
  ['cut short', urlset(entry('/a')).slice(0, -4), 'parse', 'unfinished'],
  ['an HTML page', '<!doctype html><html>Please wait', 'parse', 'not a sitemap'],
  ['empty', '', 'parse', 'not a sitemap'],
  ['an error in words', 'Database error', 'parse', 'not a sitemap'],
  ['over 50 MB unpacked', gzipSync(Buffer.alloc(50 * 2 ** 20 + 1, ' '), { level: 1 }), 'fatal', '50 MB'],
])('one that is %s fails', async (_name, body, kind, words) => {
  await expect(readListed(body)).rejects.toMatchObject({ kind, message: expect.stringContaining(words) });
});

test('indexes nest only so deep', async () => {
  const { read, opening } = await site({ start: [], sitemaps: [`${SITE}/0`] });
  let [task] = opening;
  for (let level = 1; level <= 5; level++)
    [task] = (await read(task, `<sitemapindex><sitemap><loc>/${level}</loc></sitemap></sitemapindex>`)).tasks;
  expect(await read(task, '<sitemapindex><sitemap><loc>/6</loc></sitemap></sitemapindex>')).toMatchObject({
    tasks: [],
    counts: { cutOff: 1 },
  });
});

test('robots.txt names the sitemaps, and a dead one is only counted', async () => {
  const { read, tasks } = await afterRobots('SITEMAP: /a.xml\nSitemap: https://cdn.example/b.xml # ours');
  expect(pathsOf({ tasks })).toEqual(['/a.xml', 'https://cdn.example/b.xml']);
  expect((await read(tasks[0], '', { status: 404 })).counts).toEqual({ noSitemap: 1 });
  await expect(read(tasks[0], '', { status: 500 })).rejects.toMatchObject({ kind: 'server' });
});

test('else /sitemap.xml is tried, which need not be there', async () => {
  const { read, tasks } = await afterRobots('', { status: 404 });
  expect(pathsOf({ tasks })).toEqual(['/sitemap.xml']);
  expect((await read(tasks[0], '', { status: 403 })).counts).toEqual({ noSitemap: 1 });
  expect((await read(tasks[0], '<html>Home')).counts).toEqual({ noSitemap: 1 });
});

test('one that the config names must be there', async () => {
  const { read, opening } = await site({ start: [], sitemaps: [`${SITE}/map`] });
  await expect(read(opening[0], '', { status: 404 })).rejects.toMatchObject({ kind: 'fatal' });
});

test('a site that has moved is read from its new origin', async () => {
  const moved = 'https://new.example';
  const { read, opening } = await site({ sitemaps: true });
  const [robots] = (await read(opening[0], '<p>', { url: `${moved}/` })).tasks;
  const [sitemap] = (await read(robots, '', { status: 404 })).tasks;
  expect(pathsOf(await read(sitemap, `${moved}/a`))).toEqual([`${moved}/a`]);
});

test("a sitemap that the config names may list its own origin's pages, and those where the start URL moved", async () => {
  const [files, moved] = ['https://files.example', 'https://new.example'];
  const { read, opening } = await site({ sitemaps: [`${files}/map`] });
  const [again] = (await read(opening[0], '<p>', { url: `${moved}/` })).tasks;
  const body = `${files}/a\n${moved}/b`;
  expect([pathsOf(await read(opening[1], body)), pathsOf(await read(again, body))]).toEqual([
    [`${files}/a`],
    [`${moved}/b`],
  ]);
});
