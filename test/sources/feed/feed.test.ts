import { expect, test } from 'vitest';
import { digest } from '../../../shared/base/digest.js';
import { API, answer, walk } from '../../support/walk.js';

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
  enclosures: [],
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

test.each(['Café', 'It’s a “test”', 'Да', '日本語'])(
  'UTF-8 with one broken character is still UTF-8: %s',
  async (title) => {
    const feed = Buffer.from(rss(`<item><title>${title} |</title></item>`));
    feed[feed.indexOf('|')] = 0xe2;
    expect(await read(feed, 'text/xml')).toMatchObject([{ title: `${title} \ufffd` }]);
  },
);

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

const rdf = (items: string) =>
  `<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://purl.org/rss/1.0/"><channel><title>F</title></channel>${items}</rdf:RDF>`;
const json = (item: object) =>
  JSON.stringify({ version: 'https://jsonfeed.org/version/1.1', items: [{ id: 'a', ...item }] });

test.each([
  ['<title>Use &amp;lt; in &lt;b&gt;text&lt;/b&gt;</title>', 'Use &lt; in <b>text</b>'],
  ['<title>Two\n   lines</title>', 'Two lines'],
  ['<title type="html">Bo&amp;rsquo;s &lt;em&gt;new&lt;/em&gt; &amp;lt;tag&amp;gt;</title>', 'Bo’s new <tag>'],
  ['<title type="text/html"><![CDATA[2<sup>64</sup><br>bits<script>x()</script>]]></title>', '2^64 bits'],
  [
    '<title type="xhtml"><h:div xmlns:h="http://www.w3.org/1999/xhtml">A <h:b>b</h:b> &lt; c</h:div></title>',
    'A b < c',
  ],
  ['<title type="html">&lt;img src="a.png"&gt;</title>', null],
])('the Atom title %s is plain text', async (element, title) => {
  expect(await read(atom(`<entry><id>a</id>${element}</entry>`))).toMatchObject([{ title }]);
});

test.each([
  ['Bo&amp;#8217;s R&amp;amp;D', 'Bo’s R&D'],
  ['<![CDATA[Fish &amp; chips &ndash; ?a=1&copy=2]]>', 'Fish & chips – ?a=1&copy=2'],
  ['Vec&lt;T&gt; and the &lt;a&gt; element', 'Vec<T> and the <a> element'],
  ['<![CDATA[Use <b> and </b>, not <p></p> or <!-- this -->]]>', 'Use <b> and </b>, not <p></p> or <!-- this -->'],
  ['<![CDATA[<a href="/x"><i>E. coli</i> at 10<sup>6</sup></a> in <dialog>]]>', 'E. coli at 10^6 in <dialog>'],
])('the RSS title %s is plain text', async (written, title) => {
  for (const feed of [rss, rdf]) {
    expect(await read(feed(`<item><title>${written}</title></item>`))).toMatchObject([{ title }]);
  }
});

test('a JSON Feed title is text already', async () => {
  expect(await read(json({ title: '<b>a</b> &amp;' }))).toMatchObject([{ title: '<b>a</b> &amp;' }]);
});

test('an entry with no id is keyed by its title as published, which is what stores hold', async () => {
  expect(await read(rss('<item><title>a &amp;amp; b</title></item>'))).toMatchObject([
    { id: digest('[null,"a &amp; b",null]'), title: 'a & b' },
  ]);
});

test('xml:base resolves the addresses in HTML, and nothing else changes', async () => {
  const html = (at: string, quote: string) =>
    `<P CLASS=x>href="a" <a href='${at}a?b=1&amp;c=2'>a</a><img alt src=${quote}${at}i.png${quote} srcset="${at}s,1.png 1x, ${at}l.png 2x">` +
    '<a href="HTTP://Other.example">b</a><a href="">c</a><!-- <a href="d"> -->';
  const body = `<![CDATA[${html('', '')}]]>`;
  const resolved = html('https://b.example/x/y/', '"');
  for (const feed of [
    atom(`<entry xml:base="https://b.example/x/"><id>a</id><summary type="html" xml:base="y/">${body}</summary>
      <content type="html" xml:base="y/">${body}</content></entry>`),
    `<rss xml:base="https://b.example/"><channel xml:base="x/"><item><description xml:base="y/">${body}</description>
      <content:encoded xml:base="y/">${body}</content:encoded></item></channel></rss>`,
    rdf(`<item xml:base="https://b.example/x/y/"><description>${body}</description>
      <content:encoded>${body}</content:encoded></item>`),
  ]) {
    expect(await read(feed)).toMatchObject([{ summary: resolved, content: resolved }]);
  }
  expect(await read(rss(`<item><description>${body}</description></item>`))).toMatchObject([{ summary: html('', '') }]);
  const text = atom(`<entry xml:base="https://b.example/"><id>a</id><content>${body}</content></entry>`);
  expect(await read(text)).toMatchObject([{ content: html('', '') }]);
});

test('an xml:base inside XHTML holds for its element alone', async () => {
  const xhtml = (inner: string, outer: string) =>
    `<div xml:base="in/"><div><br/></div><img src="${inner}a"/></div><img src="${outer}b"/>`;
  const feed = atom(
    `<entry><id>a</id><content type="xhtml"><div xml:base="/out/">${xhtml('', '')}</div></content></entry>`,
  );
  expect(await read(feed)).toMatchObject([{ content: xhtml(`${API}/out/in/`, `${API}/out/`) }]);
});

test('a comment in CDATA stays, and one outside it goes', async () => {
  const item = '<item><description>a<!-- x --><![CDATA[ b<!--more-->c <!-- ]]>d<![CDATA[ -->]]></description></item>';
  expect(await read(rss(item))).toMatchObject([{ summary: 'a b<!--more-->c <!-- d -->' }]);
});

test.each([
  [
    'RSS',
    rss(`<item><guid>a</guid><enclosure url="1.mp3" type="audio/mpeg" length="9"/><enclosure url="/2" length="0"/>
      <media:content url="${API}/blog/1.mp3"/></item>`),
  ],
  [
    'Media RSS',
    rss(`<item><guid>a</guid><media:content url="1.mp3" type="audio/mpeg" fileSize="9"/>
      <media:group><media:content url="/2"/></media:group></item>`),
  ],
  [
    'RSS 1.0',
    rdf(`<item rdf:about="a"><enc:enclosure rdf:resource="1.mp3" enc:type="audio/mpeg" enc:length="9"/>
      <enc:enclosure enc:url='/2'></enc:enclosure></item>`),
  ],
  [
    'Atom',
    atom(`<entry><id>a</id><link href="page"/><link rel="enclosure" href="1.mp3" type="audio/mpeg" length="9"/>
      <link rel="enclosure" href="/2"/></entry>`),
  ],
  ['JSON Feed', json({ attachments: [{ url: '1.mp3', mime_type: 'audio/mpeg', size_in_bytes: 9 }, { url: '/2' }] })],
])('%s gives its enclosures', async (_name, body) => {
  const enclosures = [
    { url: `${API}/blog/1.mp3`, type: 'audio/mpeg', length: 9 },
    { url: `${API}/2`, type: null, length: null },
  ];
  expect(await read(body)).toMatchObject([{ enclosures }]);
});

test.each([
  ['<media:description>M</media:description>', 'M'],
  ['<media:group><media:description>M</media:description></media:group>', 'M'],
  ['<media:content url="a"><media:description>M</media:description></media:content>', 'M'],
  ['<description>S</description><summary>S</summary><media:description>M</media:description>', 'S'],
])('the summary of %s is %s', async (inner, summary) => {
  for (const body of [rss(`<item>${inner}</item>`), rdf(`<item>${inner}</item>`), atom(`<entry>${inner}</entry>`)]) {
    expect(await read(body)).toMatchObject([{ summary }]);
  }
});
