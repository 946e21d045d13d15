import { describe, expect, test } from 'vitest';
import { Skipped } from '../../../shared/base/failures.js';
import { MAX_LINKS_A_PAGE } from '../../../shared/base/url-limits.js';
import { MAX_DEPTH } from '../../../shared/sources/site/traps.js';
import { links } from '../../support/origin.js';
import { pathsOf, SITE, site } from './read.js';

const followed = async (options: object, html: string | Buffer, headers = {}) =>
  pathsOf(await (await site({ extract: [], ...options })).read('/dir/page', html, { headers }));

describe('links', () => {
  test('one page is one task, requested as first written', async () => {
    const hrefs = [
      '/q?b=2&amp;a=%2f',
      '/q?a=%2f&amp;b=2#x',
      '/q?a=%2F&amp;b=2',
      '/A',
      '/a',
      'HTTPS://SHOP.example:443/x/../a',
      '/a?',
      '/%61',
      '',
      '#top',
    ];
    expect(await followed({}, links(hrefs))).toEqual(['/q?b=2&a=%2f', '/q?a=%2F&b=2', '/A', '/a', '/%61']);
  });

  test('they resolve as in a browser', async () => {
    const html = `${links([' one\n', '\\two', 'é ü', '//me:pw@shop.example/three'])}<base target=x><base href="../b/"><base href="/c/">`;
    expect(await followed({}, html)).toEqual(['/b/one', '/two', '/b/%C3%A9%20%C3%BC', '/three']);
  });

  test("a query is written in the page's encoding", async () => {
    const html = Buffer.from('<a href="/\xe9?q=\xe9">', 'latin1');
    expect(await followed({}, html, { 'content-type': 'text/html; charset=latin1' })).toEqual(['/%C3%A9?q=%E9']);
  });

  test('bytes that do not fit are counted, until `encoding` says what they are', async () => {
    const html = Buffer.from('<h1>Caf\xe9</h1>', 'latin1');
    const read = async (more = {}) => (await site({ extract: [{ fields: { title: 'h1' } }], ...more })).read('/', html);
    expect((await read()).counts).toEqual({ unreadable: 1 });
    const told = await read({ encoding: 'latin1' });
    expect([told.records[0]?.value.title, told.counts]).toEqual(['Café', {}]);
  });

  test('an international name is its punycode', async () => {
    const hrefs = ['https://BÜCHER.example/a', 'https://xn--bcher-kva.example/a'];
    expect(await followed({ follow: { hosts: ['bücher.example'] } }, links(hrefs))).toEqual([hrefs[1]]);
  });

  test('other origins and schemes are left alone', async () => {
    const hrefs = [
      'http://shop.example/',
      'https://shop.example:8443/',
      'https://a.shop.example/',
      'mailto:a@b',
      'blob:https://shop.example/1',
      'http://[bad',
    ];
    expect(await followed({}, links(hrefs))).toEqual([]);
  });

  test('ignoreParams leave the identity, but are still sent', async () => {
    const { read } = await site({ follow: { ignoreParams: ['utm_*', 'jsessionid'] } });
    const reading = await read('/?UTM_x=1', links(['/a;JSESSIONID=1?id=1&utm_source=x', '/a?id=1']));
    expect(reading.tasks).toEqual([
      { identity: `${SITE}/a?id=1`, url: `${SITE}/a;JSESSIONID=1?id=1&utm_source=x`, depth: 2 },
    ]);
    expect(reading).toMatchObject({ owner: `${SITE}/`, records: [{ key: `${SITE}/`, value: { url: `${SITE}/` } }] });
  });

  test('include, exclude and hosts', async () => {
    const follow = { include: ['/p/**'], exclude: ['/p/cart'], hosts: ['*.shop.example', 'other.example:81'] };
    const kept = ['/p/1', 'http://a.b.shop.example/p/2', 'http://other.example:81/p/3'];
    expect(
      await followed(
        { follow },
        links([...kept, '/p/cart', '/x', 'http://other.example/p/4', 'http://evilshop.example/p/5']),
      ),
    ).toEqual(kept);
  });

  test('a selector picks links, or what holds them', async () => {
    const html = `<link rel=next href=/next><nav>${links(['/in'])}</nav>${links(['/out'])}`;
    expect(await followed({ follow: { selector: 'nav, link[rel=next]' } }, html)).toEqual(['/next', '/in']);
    expect(await followed({ follow: false }, html)).toEqual([]);
  });

  test('a refresh and a noscript lead on, and scripts and comments do not', async () => {
    const html = `<meta http-equiv=Refresh content="0; URL='/moved'"><p><noscript>${links(['/plain'])}</noscript><script>'${links(['/x'])}'</script><!--${links(['/y'])}-->`;
    expect(await followed({}, html)).toEqual(['/moved', '/plain']);
  });

  test("XHTML's empty elements are closed", async () => {
    expect(
      await followed({}, `<script src="a.js"/>${links(['/a'])}`, { 'content-type': 'application/xhtml+xml' }),
    ).toEqual(['/a']);
  });
});

describe('nofollow', () => {
  test.each([
    ['<meta name=ROBOTS content="noindex,NOFOLLOW">', undefined, false],
    ['<meta name=weir content=none>', undefined, false],
    ['<meta name=otherbot content=nofollow><meta name=robots content="max-image-preview: none">', undefined, true],
    ['', 'noindex, nofollow', false],
    ['', 'weir: nofollow', false],
    ['', 'otherbot: noindex, nofollow', true],
    ['', 'otherbot: noindex\nnofollow', false],
    ['', 'unavailable_after: Fri, 25 Jun 2027 15:00:00 GMT, nofollow', false],
  ])('with %j and X-Robots-Tag %j, following is %s', async (meta, tag, follows) => {
    expect(await followed({}, meta + links(['/a']), { 'x-robots-tag': tag })).toEqual(follows ? ['/a'] : []);
  });

  test('a marked link is left, unless robots is off', async () => {
    const html = '<a rel="noopener NoFollow" href=/a></a><a rel=nofollow href=/b></a><a href=/b></a>';
    expect(await followed({}, html)).toEqual(['/b']);
    expect(await followed({ robots: false }, html, { 'x-robots-tag': 'none' })).toEqual(['/b', '/a']);
  });
});

describe('limits', () => {
  test('links beyond maxDepth are counted, but for those back to the start', async () => {
    const { read } = await site({ follow: { maxDepth: 1 } });
    expect(await read('/a', links(['/', '/a', '/b', '/c']))).toMatchObject({ tasks: [], counts: { cutOff: 2 } });
  });

  test('an endless calendar ends', async () => {
    const { read } = await site();
    const at = (depth: number) => read({ identity: 'month', url: `${SITE}/?month=1`, depth }, links(['?month=2']));
    expect((await at(MAX_DEPTH.breadth - 1)).tasks).toHaveLength(1);
    expect(await at(MAX_DEPTH.breadth)).toMatchObject({ tasks: [], counts: { cutOff: 1 } });
  });

  test('growing and overlong URLs are cut off', async () => {
    const traps = [
      '/a/b/a/b/a/b/a',
      '/?x=1&x=1&x=1&x=1',
      `/${'x'.repeat(4096)}`,
      Array.from({ length: 34 }, (_, n) => `/${n}`).join(''),
    ];
    const reading = await (await site()).read('/', links([...traps, '/a/b/a/b/a/b']));
    expect([pathsOf(reading), reading.counts]).toEqual([
      ['/a/b/a/b/a/b'],
      { cutOff: 4, beyondLimits: 4, longLinks: 1 },
    ]);
  });

  test('so are links past the most that a page may have', async () => {
    const { tasks, counts } = await (await site({ extract: [] })).read(
      '/',
      links(Array.from({ length: MAX_LINKS_A_PAGE + 2 }, (_, n) => `/${n}`)),
    );
    expect([tasks.length, counts]).toEqual([MAX_LINKS_A_PAGE, { cutOff: 2, beyondLimits: 2, excessLinks: 2 }]);
  });
});

describe('responses', () => {
  test.each([404, 410])(
    'a %i is an outcome for a link or an added URL, and a failure for a start URL',
    async (status) => {
      const { source, read, opening } = await site();
      for (const task of ['/gone', source.pages.added(`${SITE}/gone`)])
        await expect(read(task, '', { status })).rejects.toEqual(new Skipped('notFound', [`${SITE}/gone`]));
      await expect(read(opening[0], '', { status })).rejects.toMatchObject({
        kind: 'fatal',
        message: `HTTP ${status}`,
      });
    },
  );

  test('part of a page is no page', async () => {
    const partial = { status: 206, headers: { 'content-range': 'bytes 0-9/100' } };
    await expect((await site()).read('/', '<h1>a</h1>', partial)).rejects.toMatchObject({ kind: 'network' });
  });

  test('other content types are counted and left unread, and a missing one is sniffed', async () => {
    const { source, read, opening } = await site();
    const pdf = { url: SITE, status: 200, headers: { 'content-type': 'application/pdf' } };
    expect(source.request(opening[0]).wantsBody(pdf)).toBe(false);
    expect(await read('/a', '', pdf)).toMatchObject({ records: [], tasks: [], counts: { notHtml: 1 } });
    const untyped = { headers: { 'content-type': undefined } };
    expect((await read('/a', '\ufeff <!DOCTYPE html><h1>a', untyped)).records).toHaveLength(1);
    expect((await read('/a', '%PDF-1.7', untyped)).counts).toEqual({ notHtml: 1 });
  });

  test("an added URL's links are followed on the site, www or not, and nowhere else", async () => {
    const { source, read } = await site();
    const linksFrom = async (url: string) => pathsOf(await read(source.pages.added(url), links(['/a'])));
    expect(await linksFrom('https://www.shop.example/')).toEqual(['https://www.shop.example/a']);
    expect(await linksFrom('https://other.example/')).toEqual([]);
  });

  test('where a start URL redirects to is in scope from there on', async () => {
    const { source, read, opening } = await site();
    const moved = 'https://www.shop.example';
    expect(source.responses?.follows(opening[0], moved)).toBe(true);
    const [first] = (await read(opening[0], links(['/a']), { url: `${moved}/` })).tasks;
    const second = await read(first, links(['/b', `${SITE}/c`, 'https://other.example/']));
    expect(second.tasks).toMatchObject([{ url: `${moved}/b`, data: { origin: moved } }, { url: `${SITE}/c` }]);
    expect([
      source.responses?.follows(first, `${moved}/d`),
      source.responses?.follows(first, 'https://other.example/'),
    ]).toEqual([true, false]);
  });
});

describe('records', () => {
  const items = { each: 'li', fields: { name: 'b', views: 'i' } };

  test('the final URL picks the rule and is the key', async () => {
    const { read } = await site({ extract: [{ match: '/p/*', fields: { title: 'h1' } }] });
    expect((await read('/old', '<h1>a', { url: `${SITE}/p/1?b&a` })).records).toEqual([
      { key: `${SITE}/p/1?a&b`, value: { title: 'a' } },
    ]);
    expect((await read('/about', '<h1>a')).records).toEqual([]);
  });

  test('every rule with `each` applies, and the first without', async () => {
    const { read } = await site({ extract: [{ fields: { first: 'h1' } }, { fields: { second: 'h1' } }, items] });
    expect((await read('/', '<h1>a</h1><li><b>b')).records.map(({ value }) => value)).toEqual([
      { first: 'a' },
      { name: 'b', views: null },
    ]);
  });

  test('with `each`, the key is the fingerprint, ignored fields aside', async () => {
    const { read } = await site({ extract: [items], ignore: ['views'] });
    const keys = (await read('/', '<li><b>a</b><i>1</i><li><b>a</b><i>2</i><li><b>b')).records.map(({ key }) => key);
    expect([keys[0] === keys[1], keys[0] === keys[2]]).toEqual([true, false]);
  });

  test('the parse hook gives the records, or leaves a page to the rules', async () => {
    const parse = ({ url, text }) =>
      url.endsWith('.json') ? JSON.parse(text) : url.endsWith('own') ? { at: new Date(0) } : undefined;
    const { read } = await site({ hooks: { parse }, extract: [{ fields: { title: 'h1' } }] });
    const json = { headers: { 'content-type': 'application/json' } };
    expect((await read('/a.json', '[{"n":1},{"n":2}]', json)).records).toMatchObject([
      { value: { n: 1 } },
      { value: { n: 2 } },
    ]);
    expect(await read('/own', links(['/a']))).toMatchObject({
      records: [{ key: `${SITE}/own`, value: { at: '1970-01-01T00:00:00.000Z' } }],
      tasks: [{ url: `${SITE}/a` }],
    });
    expect((await read('/page', '<h1>a')).records[0].value).toEqual({ title: 'a' });
    await expect(read('/a.json', '{', json)).rejects.toMatchObject({ kind: 'parse' });
    await expect(read('/a.json', '[1]', json)).rejects.toMatchObject({ kind: 'fatal' });
  });

  test('the rules hash changes with what is read, and with nothing else', async () => {
    const hashOf = async (options: object) => (await site(options)).source.traits.rulesDigest;
    const changed = [
      {},
      { extract: [items] },
      { follow: { exclude: '/a' } },
      { robots: false },
      { hooks: { parse: () => null } },
    ];
    expect(new Set(await Promise.all(changed.map(hashOf))).size).toBe(changed.length);
    expect(await hashOf({ rate: '9/s', follow: { maxPages: 5 } })).toBe(await hashOf({}));
  });
});
