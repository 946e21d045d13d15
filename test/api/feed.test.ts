import { expect, test } from 'vitest';
import { API, answer, walk } from '../support/walk.js';

const read = async (body: string | Buffer, type = 'text/xml', more = {}) => {
  const { records } = await walk({ type: 'feed', url: `${API}/blog/feed`, ...more }, () =>
    answer(body, 200, { 'content-type': type }),
  );
  return [...records.values()].reverse();
};
const rss = (items: string, prolog = '') => `${prolog}<rss version="2.0"><channel>${items}</channel></rss>`;
const entry = {
  id: 'a',
  url: `${API}/blog/a`,
  title: 'T',
  summary: 'S',
  content: '<p>C</p>',
  author: 'Al',
  published: 'P',
  updated: 'U',
};

test.each([
  [
    'RSS',
    rss(`<item><guid>a</guid><link>a</link><title>T</title><description>S</description><pubDate>P</pubDate>
      <content:encoded><![CDATA[<p>C</p>]]></content:encoded><dc:creator>Al</dc:creator><atom:updated>U</atom:updated></item>`),
  ],
  [
    'Atom',
    `<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/other/"><author><name>Al</name></author><entry xml:base="../blog/">
      <id>a</id><link rel="edit" href="x"/><link href="a"/><title>T</title><summary>S</summary>
      <content type="html">&lt;p&gt;C&lt;/p&gt;</content><published>P</published><updated>U</updated></entry></feed>`,
  ],
  [
    'JSON Feed',
    `\uFEFF{"version":"https://jsonfeed.org/version/1.1","title":"F","items":[{"id":"a","url":"a","title":"T","summary":"S",
      "content_html":"<p>C</p>","authors":[{"name":"Al"}],"date_published":"P","date_modified":"U"}]}`,
  ],
])('%s gives the same record', async (_name, body) => {
  expect(await read(body)).toEqual([entry]);
});

test('RSS 1.0 is keyed by rdf:about', async () => {
  const body = `<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://purl.org/rss/1.0/">
    <channel><title>F</title></channel><item rdf:about="urn:a"><title>T</title></item></rdf:RDF>`;
  expect(await read(body)).toMatchObject([{ id: 'urn:a', title: 'T', url: null }]);
});

test('markup that is not quite XML is mended', async () => {
  const prolog = '<b>Warning</b>: in feed.php\n<?xml version="1.0"?><!DOCTYPE rss [<!ENTITY x "y">]>';
  const item =
    '<item><title>1 < 2 & caf&eacute;</title><link>/a?x=1&copy=2&amp;y=3</link><description>a<br>b</description></item>';
  expect(await read(`${rss(item, prolog)} cached`)).toMatchObject([
    { title: '1 < 2 & café', url: `${API}/a?x=1&copy=2&y=3`, summary: 'a<br>b' },
  ]);
});

test.each([
  [
    'the prolog, after a blank line',
    'latin1',
    '\n<?xml version="1.0" encoding="ISO-8859-1"?>',
    'text/xml; charset=utf-8',
  ],
  ['the header', 'latin1', '', 'text/xml; charset=windows-1252'],
  ['nothing', 'latin1', '', 'text/xml'],
  ['the bytes, against the header', 'utf8', '', 'text/xml; charset=iso-8859-1'],
  ['a BOM', 'utf16le', '\uFEFF', 'text/xml'],
] as const)('the charset is told by %s', async (_name, encoding, prolog, type) => {
  expect(await read(Buffer.from(rss('<item><title>café</title></item>', prolog), encoding), type)).toMatchObject([
    { title: 'café' },
  ]);
});

test('entries with no id get one that lasts', async () => {
  const items = [
    '<link>/a</link>',
    '<title>x</title>',
    '<link>/log</link><title>1</title>',
    '<link>/log</link><title>2</title>',
  ];
  const idsOf = async (list: string[]) =>
    (await read(rss(list.map((item) => `<item>${item}</item>`).join('')))).map(({ id }) => id);
  const ids = await idsOf(items);
  expect([ids[0], ids.length]).toEqual([`${API}/a`, 4]);
  expect((await idsOf(['<title>new</title>', ...items])).slice(1)).toEqual(ids);
  expect(
    await read('{"version":"https://jsonfeed.org/version/1","items":[{"id":12345678901234567891}]}'),
  ).toMatchObject([{ id: '12345678901234567891' }]);
});

const atom = (entries: string) => `<feed xmlns="http://www.w3.org/2005/Atom">${entries}</feed>`;

test.each([
  ['a link, in Atom', atom([1, 2].map((n) => `<entry><title>${n}</title><link href="/log"/></entry>`).join(''))],
  [
    'a link, in JSON Feed',
    JSON.stringify({
      version: 'https://jsonfeed.org/version/1',
      items: [1, 2].map((n) => ({ url: '/log', title: `${n}` })),
    }),
  ],
  ['a title', rss([1, 2].map((n) => `<item><title>Alert</title><description>${n}</description></item>`).join(''))],
])('entries with no id stay apart when they share %s', async (_name, body) => {
  expect(await read(body)).toHaveLength(2);
});

test.each([
  ['a tag that is never closed', '<br><guid>1</guid></item>'],
  ['HTML in an unknown element', '<body>a<br>b<p>c</body><guid>1</guid></item>'],
  ['a tag that was never opened', '<x>a</p></x><guid>1</guid></item>'],
  ['an enclosure left open', '<enclosure url="/a.mp3"><guid>1</guid></item>'],
  ['an item left open', '<guid>1</guid>'],
])('no entry is lost after %s', async (_name, first) => {
  const second = '<item><guid>2</guid><description>a<br>b</i></description></item>';
  expect(await read(rss(`<item>${first}${second}<item><guid>3</guid></item>`))).toMatchObject([
    { id: '1' },
    { id: '2', summary: 'a<br>b</i>' },
    { id: '3' },
  ]);
});

test('entries that cannot be read are a doubt, and what only looks like one is not', async () => {
  const doubtOf = async (body: string) => (await walk({ type: 'feed', url: API }, () => answer(body))).doubt;
  const item = (id: number, more = '') => `<item><guid>${id}</guid>${more}</item>`;
  expect(await doubtOf(rss(`${item(1)}</channel><channel>${item(2)}`))).toMatch(/holds 2 entries, and only 1/);
  const samples = `<!--${item(7)}--><title><![CDATA[${item(8)}]]></title><description>${item(9)}</description>`;
  expect(await doubtOf(rss(`${item(1, samples)}<item><title> </title></item><title>Blog</title>`))).toBeUndefined();
});

test('an empty feed has no records, and what is no feed or half of one fails', async () => {
  expect(await read(rss(''))).toEqual([]);
  for (const [body, message] of [
    ['<html><p>Sign in</p></html>', 'not an RSS, Atom or JSON feed'],
    ['{"error":1}', 'not an RSS, Atom or JSON feed'],
    ['<rss><channel><item><guid>a</guid>', 'cut short'],
  ] as const) {
    await expect(read(body)).rejects.toMatchObject({ kind: 'parse', message: expect.stringContaining(message) });
  }
});

test('the parse hook gives the records', async () => {
  const parse = ({ text }: { text: string }) => text.split(',').map((id) => ({ id }));
  expect(await read('a,b', 'text/plain', { hooks: { parse } })).toEqual([{ id: 'a' }, { id: 'b' }]);
});
