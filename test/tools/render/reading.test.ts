// What a rendered page gives, in real Chromium.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { example } from '../../examples/example.js';
import { testBench } from '../../support/engine.js';
import { membersSite } from '../../support/members-site.js';
import { type Handler, HTML, html, links, redirect, reply, routes, serve } from '../../support/origin.js';
import { tagged } from '../../support/tagged-page.js';
import { replay } from '../../support/upkeep.js';
import { errorsOf, json, PROSE, script, shell, siteAt, titlesOf } from './pages.js';

test('the scripted shop: only pages that need it are rendered, and a 304 hides no new price', async () => {
  const product = (title: string) =>
    tagged(
      shell(`app.innerHTML = '<p class=price>$' + await get('/api' + location.pathname);`, `<h1>${title}</h1>${PROSE}`),
    );
  const table: Record<string, Handler | string> = {
    '/': shell(`const rest = ['/p/1', '/p/2', '/p/3'];
      app.innerHTML = '<h2>Stools</h2><a href="/about">About</a><button class="more">More</button>';
      app.lastChild.onclick = ({ target }) => {
        app.insertAdjacentHTML('afterbegin', '<a href="' + rest.shift() + '">A stool</a>');
        target.disabled = rest.length === 0;
      };`),
    '/about': tagged(`<h1>About</h1>${PROSE}<script>fetch('/ran')</script>`),
    '/p/1': product('Low'),
    '/p/2': product('High'),
    '/p/3': tagged(`<h1>Plain</h1><p class="price">$30</p><script>fetch('/ran')</script>`),
    '/api/p/1': json(10),
    '/api/p/2': json(20),
  };
  const shop = await example('scripted-shop', routes(table));
  expect(await shop.run()).toMatchObject({ status: 'complete', counts: { rendered: 3 } });
  table['/api/p/2'] = json(25);
  expect(await shop.run()).toMatchObject({ status: 'complete', rows: 1, counts: { rendered: 3, unchanged: 2 } });
  const rows = (await shop.rows()).map(({ title, price }) => `${title} ${price}`);
  expect(rows.sort()).toEqual(['High 20', 'High 25', 'Low 10', 'Plain 30']);
  expect(shop.origin.hitsOf('/ran')).toEqual([]);
});

test('crawls a docsify site by its routes, and asks for docsify itself once', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'weir-docsify-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  execFileSync('npm', ['pack', '--silent', 'docsify@5.1.0'], { cwd: folder });
  const docsify = execFileSync('tar', ['-xzOf', 'docsify-5.1.0.tgz', 'package/dist/docsify.min.js'], {
    cwd: folder,
    encoding: 'utf8',
  });
  const origin = await serve(
    routes({
      '/': `<!doctype html><meta charset="utf-8"><nav><a href="#/">Workshop</a></nav><div id="app"></div>
        <script>window.$docsify = { loadSidebar: true, subMaxLevel: 2 }</script><script src="/docsify.js"></script>`,
      '/docsify.js': script(docsify),
      '/_sidebar.md': reply('- [Home](/)\n- [Oiling](care/oil.md)'),
      '/README.md': reply(`# Workshop\n\n${PROSE}\n\n## Hours\n\nSee [gluing](care/glue.md#clamps).`),
      '/care/oil.md': reply(`# Oiling\n\n${PROSE}\n\n## Coats\n\n\`\`\`sh\nwipe --thin\n\`\`\``),
      '/care/glue.md': reply(`# Gluing\n\n${PROSE}\n\n## Clamps\n\nLeave them on overnight.`),
    }),
  );
  const bench = testBench({ type: 'site', start: `${origin.url}/`, rate: 'unlimited', render: 'auto' });
  expect(await bench.run()).toMatchObject({ status: 'complete', counts: { rendered: 3 } });
  const pages = Object.fromEntries((await bench.rows()).map(({ url, markdown }) => [url, markdown]));
  expect(pages).toEqual({
    [`${origin.url}/`]: expect.stringMatching(/Workshop.*Each stool/s),
    [`${origin.url}/#/care/oil`]: expect.stringMatching(/Oiling.*```sh\nwipe --thin\n```/s),
    [`${origin.url}/#/care/glue`]: expect.stringContaining('Leave them on overnight.'),
  });
  expect(origin.hitsOf('/docsify.js')).toHaveLength(1);
});

test('reads pages as a visitor sees them, each with no trace of the one before, and replays them', async () => {
  const remembering =
    shell(`app.innerHTML = '<h1>' + [localStorage.a, sessionStorage.a, document.cookie, name, 'clean'].join('');
    const remember = () => localStorage.a = sessionStorage.a = window.name = document.cookie = 'a=1';
    remember(), setInterval(remember), addEventListener('pagehide', remember);`);
  const origin = await serve(
    routes({
      '/first': remembering,
      '/second': remembering,
      '/routed': shell(`app.innerHTML = '<h1>' + location.hash`),
      '/latin': reply(
        Buffer.from(shell(`app.innerHTML = '<h1>Café</h1><b>7</b>'`, '<meta charset=latin1>'), 'latin1'),
        {
          'content-type': 'text/html',
        },
      ),
      '/shadow': `<div id="host"><h1>slotted</h1></div><script>host.attachShadow({ mode: 'open' }).innerHTML = '<b>8</b><slot>'</script>`,
      '/moved': `<script>location.replace('/hop')</script>`,
      '/hop': redirect('/new'),
      '/new': shell(`import { title } from '/latest.js'; app.innerHTML = '<h1>' + title;`),
      '/latest.js': redirect('/v2/main.js'),
      '/v2/main.js': script(`export { title } from './title.js'`),
      '/v2/title.js': script(`export const title = 'imported'`),
      '/gate': (request, response, url) =>
        html(
          request.headers.cookie?.includes('js=1')
            ? '<h1>let in</h1>'
            : `<script>document.cookie = 'js=1'; location.reload()</script>`,
        )(request, response, url),
      '/worker': shell(`new Worker('/worker.js').onmessage = ({ data }) => app.innerHTML = '<h1>' + data;`),
      '/worker.js': script(`fetch('/word').then((response) => response.json()).then(postMessage)`),
      '/word': json('worked'),
      '/ids': shell(`const words = [];
        for (let id = 1234567890; words.length < 4; id++) words.push(await get('/word?id=' + id)), (app.innerHTML = '<h1>' + words.length);`),
      '/polls': shell(`alert('hello'); app.innerHTML = '<h1>polling'; for (;;) await get('/word?at=' + Date.now());`),
    }),
  );
  const paths = [
    '/first',
    '/second',
    '/routed#/a',
    '/routed#/b',
    '/latin',
    '/shadow',
    '/moved',
    '/gate',
    '/worker',
    '/polls',
    '/ids',
  ];
  const bench = testBench(siteAt(origin.url, paths, { concurrency: 1, archive: true }));
  await bench.run();
  expect(await errorsOf(bench)).toEqual({});
  expect(await titlesOf(bench)).toEqual({
    '/first': 'clean',
    '/second': 'clean',
    '/routed#/a': '#/a',
    '/routed#/b': '#/b',
    '/latin': 'Café',
    '/shadow': 'slotted',
    '/new': 'imported',
    '/gate': 'let in',
    '/worker': 'worked',
    '/polls': 'polling',
    '/ids': '4',
  });

  const hits = origin.hits.length;
  bench.source = { ...bench.source, extract: [{ fields: { title: 'h1', size: 'b' } }] };
  expect(await replay(bench)).toMatchObject({ failures: { count: 0 } });
  const sized = (await bench.rows()).filter(({ size }) => size).map(({ title, size }) => `${title} ${size}`);
  expect(sized.sort()).toEqual(['Café 7', 'slotted 8']);
  expect(origin.hits).toHaveLength(hits);
});

test('scrolls a box of its own to the end, and refuses a list that replaces its items', async () => {
  const items = `const items = (from) => Array.from({ length: 10 }, (_, n) => '<li style="height:90px">Item ' + (from + n)).join('');`;
  const origin = await serve(
    routes({
      '/box': shell(`${items} app.style = 'height:300px;overflow:auto'; app.innerHTML = items(0);
        app.onscroll = () => app.scrollTop + 310 > app.scrollHeight && app.children.length < 30 && app.insertAdjacentHTML('beforeend', items(app.children.length));`),
      '/paged': shell(
        `${items} app.innerHTML = items(0); next.onclick = () => app.innerHTML = items(100);`,
        '<a id=next>Next</a>',
      ),
    }),
  );
  const render = { waitFor: 'li', scroll: true, click: 'a:contains("Next")' };
  const extract = [{ each: 'li', fields: { title: ':scope' } }];
  const bench = testBench(siteAt(origin.url, ['/box', '/paged'], { render, extract, key: 'title' }));
  expect(await bench.run()).toMatchObject({ status: 'partial', rows: 30 });
  expect(await errorsOf(bench)).toEqual({ '/paged': expect.stringContaining('replaced what the page showed') });
});

test('a failed request for data never gives an empty page, and a harmless one changes nothing', async () => {
  const other = await serve(reply('', {}, 500), { host: '127.0.0.1', robots: reply('', {}, 503) });
  const page = (name: string, before = '') =>
    shell(`app.innerHTML = await get('/api/${name}').catch(() => 'Sorry, try again.')`, `<h1>${name}</h1>${before}`);
  const table: Record<string, Handler | string> = {
    '/broken': page('broken', PROSE),
    '/api/broken': reply('', {}, 502),
    '/challenged': page('challenged', PROSE),
    '/api/challenged': reply('', { 'x-amzn-waf-action': 'challenge' }, 202),
    '/banned': page('banned'),
    '/later': page('later', PROSE),
    '/api/later': json('In stock.'),
    '/fine': page(
      'fine',
      `<script src="http://localhost:${new URL(other.url).port}/t.js"></script><script>fetch('/me'); fetch('/beacon')</script>`,
    ),
    '/api/fine': json(PROSE),
    '/me': reply('', {}, 401),
    '/beacon': reply('', {}, 500),
    '/blank': shell(''),
  };
  const origin = await serve(routes(table), { robots: 'User-agent: *\nDisallow: /api/banned' });
  const paths = ['/broken', '/challenged', '/banned', '/later', '/fine', '/blank'];
  // Naming the tracker's host lets requests reach it, though it is private.
  const options = { render: { block: '/beacon' }, extract: undefined, follow: { hosts: 'localhost' } };
  const bench = testBench(siteAt(origin.url, paths, options));
  expect(await bench.run()).toMatchObject({ status: 'partial', counts: { rendered: 2, failedRequests: 2 } });
  expect(Object.keys(await titlesOf(bench)).sort()).toEqual(['/fine', '/later']);
  expect(await errorsOf(bench)).toEqual({
    '/broken': expect.stringContaining('/api/broken failed (HTTP 502)'),
    '/challenged': expect.stringContaining('a bot challenge'),
    '/banned': expect.stringContaining('robots.txt forbids it'),
    '/blank': expect.stringContaining('even after it was rendered'),
  });
  expect([origin.hitsOf('/beacon'), other.robotsHits.length > 0]).toEqual([[], true]);

  table['/api/later'] = reply('', {}, 403);
  bench.source = siteAt(origin.url, ['/later', '/fine'], options);
  expect(await bench.run()).toMatchObject({ status: 'partial', rows: 0 });
  expect((await errorsOf(bench))['/later']).toContain('differs from its last reading');
});

test("a page's requests have the form login's session, and its scripts see only the cookies meant for them", async () => {
  const { state, handle } = membersSite(0);
  const origin = await serve((request, response, url) => {
    const isMember = state.sessions.has(/sid=([^;]*)/.exec(request.headers.cookie ?? '')?.[1] ?? '');
    if (url.pathname === '/session') {
      const writeHead = response.writeHead.bind(response);
      response.writeHead = ((status: number, headers: Record<string, string>) =>
        writeHead(status, { ...headers, 'set-cookie': [`${headers['set-cookie']}`, 'xsrf=abc; Path=/'] })) as never;
    }
    if (isMember && url.pathname === '/api') return json(`for ${request.headers['x-seen']}`)(request, response, url);
    if (!isMember || url.pathname !== '/app') return handle(request, response, url);
    const code = `await fetch('/logout').catch(() => {});
      app.innerHTML = '<h1>' + await (await fetch('/api', { headers: { 'x-seen': document.cookie } })).json()`;
    response.writeHead(200, HTML).end(shell(code, links(['/logout'])));
  });
  const auth = { type: 'form', url: `${origin.url}/login`, fields: { user: 'ada', password: state.password } };
  const bench = testBench(siteAt(origin.url, ['/app'], { auth }));
  expect(await bench.run()).toMatchObject({ status: 'complete' });
  expect(await titlesOf(bench)).toEqual({ '/app': 'for xsrf=abc' });
  expect([state.logins, origin.hitsOf('/logout')]).toEqual([1, []]);
});
