// What a rendered page cannot do, in real Chromium. Every address that a page tries is one of the test's own servers.
import { execFileSync } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { chromium } from 'playwright-core';
import { expect, onTestFinished, test, vi } from 'vitest';
import { chromiumRenderer } from '../../../shared/net/browser/chromium.js';
import { findBrowser } from '../../../shared/net/browser/find-browser.js';
import { startBrowser } from '../../../shared/net/browser/launch.js';
import type { AnswerRequest } from '../../../shared/net/browser/renderer.js';
import { testBench } from '../../support/engine.js';
import { links, redirect, reply, routes, serve } from '../../support/origin.js';
import { createProject } from '../../support/project.js';
import { freePort } from '../../support/python-emulator.js';
import { errorsOf, json, script, shell, siteAt, titlesOf } from './pages.js';

/** A browser as another program would offer it, with none of Weir's switches. */
async function endpoint() {
  const port = await freePort();
  const args = [`--remote-debugging-port=${port}`, '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.*'];
  const browser = await chromium.launch({ executablePath: findBrowser(), args });
  onTestFinished(() => browser.close());
  return `http://127.0.0.1:${port}`;
}

test.each([
  ['its own browser', async () => undefined],
  ['an endpoint', endpoint],
])('nothing in a page reaches a private address, in %s', async (_, browser) => {
  const inside = await serve(reply('private'), { host: '127.0.0.2' });
  const udp = createSocket('udp4');
  onTestFinished(() => void udp.close());
  await once(udp.bind(0, '127.0.0.2'), 'listening');
  let contacts = 0;
  inside.server.on('connection', () => contacts++);
  udp.on('message', () => contacts++);
  const to = inside.url;
  const reach = `fetch('${to}/fetch', { mode: 'no-cors' }).catch(() => {}); new WebSocket('${to.replace('http', 'ws')}/socket');`;
  const origin = await serve(
    routes({
      '/': shell(
        `const call = (Peer) => {
          const peer = new Peer({ iceServers: [{ urls: 'stun:127.0.0.2:${udp.address().port}' }] });
          peer.createDataChannel('a');
          return peer.setLocalDescription();
        };
        await Promise.allSettled([
          () => { ${reach} },
          () => fetch('/bounce'),
          () => new Promise((done) => { new Worker('/worker.js').onmessage = done; }),
          () => new SharedWorker('/worker.js'),
          () => ServiceWorkerContainer.prototype.register.call(navigator.serviceWorker, '/service.js'),
          () => new EventSource('${to}/events'),
          () => navigator.sendBeacon('${to}/beacon'),
          () => open('${to}/popup'),
          () => document.querySelector('a').click(),
          () => call(RTCPeerConnection),
          () => call(document.body.appendChild(document.createElement('iframe')).contentWindow.RTCPeerConnection),
        ].map(async (attempt) => attempt()));
        app.innerHTML = '<h1>done</h1>';`,
        `<link rel=prefetch href="${to}/prefetch"><link rel=preconnect href="${to}"><link rel=stylesheet href="${to}/style">
        <script type=speculationrules>{"prefetch":[{"urls":["${to}/rule"]}],"prerender":[{"urls":["/prerendered"]}]}</script>
        <script src="${to}/script"></script><iframe src="${to}/frame"></iframe><object data="${to}/object"></object><img src="${to}/image">
        <iframe sandbox=allow-scripts srcdoc="<script>${reach}</script>"></iframe><a target=_blank href="${to}/tab">tab</a>`,
      ),
      '/bounce': redirect(`${to}/bounced`),
      '/worker.js': script(`${reach} postMessage('tried')`),
      '/service.js': script(reach),
      '/leaves': `<script>location = '${to}/page'</script>`,
    }),
  );
  // With no `waitFor`, the page stays open for half a second after its last attempt.
  const bench = testBench(siteAt(origin.url, ['/', '/leaves'], { render: { endpoint: await browser() } }));
  await bench.run();
  expect(await titlesOf(bench)).toEqual({ '/': 'done' });
  expect(await errorsOf(bench)).toEqual({ '/leaves': expect.stringContaining('private address') });
  expect(origin.hits.map(({ path }) => path).sort()).toEqual(['/', '/bounce', '/leaves', '/worker.js']);
  expect(contacts).toBe(0);
});

test("credentials go only from the source's own pages to its own origin", async () => {
  const token = 'made-up-token-0123456789';
  const otherPages: Record<string, string> = {};
  const other = await serve(routes(otherPages), { host: '127.0.0.3' });
  const origin = await serve(
    routes({
      '/': shell(
        `const echoed = await get('/echo');
        await Promise.allSettled([fetch('/away'), fetch('${other.url}/plain'), fetch('${other.url}/stolen?t=' + echoed),
          fetch('${other.url}/posted', { method: 'POST', body: echoed })]);
        app.innerHTML = '<h1>home</h1>'`,
        links([`${other.url}/guest`]),
      ),
      '/echo': json(token, { 'set-cookie': 'seen=1' }),
      '/away': redirect(`${other.url}/redirected`),
    }),
  );
  otherPages['/guest'] = shell(
    `await fetch('${origin.url}/private', { mode: 'no-cors' }); app.innerHTML = '<h1>guest</h1>'`,
  );
  const options = { auth: { type: 'bearer', token: '${env:TOKEN}' }, follow: { hosts: '127.0.0.3' } };
  const bench = testBench(siteAt(origin.url, ['/'], options), { secrets: { '${env:TOKEN}': token } });
  expect(await bench.run()).toMatchObject({ status: 'complete', rows: 2 });
  expect(origin.hitsOf('/echo')[0]?.headers.authorization).toBe(`Bearer ${token}`);
  expect(other.hits.map(({ path }) => path).sort()).toEqual(['/guest', '/plain', '/redirected']);
  const anonymous = [...other.hits, ...origin.hitsOf('/private')];
  expect(anonymous.map(({ headers }) => headers.authorization ?? headers.cookie)).toEqual(Array(4).fill(undefined));
});

test("a page's requests go through the source's proxy, and count against its budget", async () => {
  const proxy = await serve(
    routes({ '/': shell(`app.innerHTML = '<h1>' + await get('/data')`), '/data': json('via') }),
  );
  const source = siteAt('http://shop.test', ['/'], { proxies: [proxy.url] });
  const bench = testBench({ ...source, budget: { requests: 1 } });
  expect(await bench.run()).toMatchObject({ rows: 0, requests: 1 });
  expect(await errorsOf(bench)).toEqual({});
  bench.source = source;
  await bench.run();
  expect(await titlesOf(bench)).toEqual({ '/': 'via' });
  expect(proxy.hitsOf('/data')[0]?.target).toBe('http://shop.test/data');
});

function renderer(start = startBrowser) {
  const made = chromiumRenderer({ log: () => {}, start, tabs: 4 });
  onTestFinished(made.close);
  const job = { url: 'http://shop.test/', group: 's', waitFor: 'h1', scroll: false, userAgent: 'a', timeZone: 'UTC' };
  return (code: string, { timeoutMs = 60_000, onData = async (): Promise<unknown> => undefined } = {}) => {
    const answer: AnswerRequest = async ({ kind }) => {
      if (kind === 'data') await onData();
      return { status: 200, headers: [['content-type', 'text/html']], body: btoa(shell(code)) };
    };
    return made
      .render({ ...job, cookies: [], timeoutMs, graceMs: 60_000, maxChars: 1e6 }, answer, new AbortController().signal)
      .then(
        ({ html }) => /<h1>(\w+)<\/h1>/.exec(html)?.[1],
        (error) => error.message,
      );
  };
}

const GOOD = `await fetch('/data'); app.innerHTML = '<h1>good'`;

test('a page that hangs or eats memory fails alone', async () => {
  const render = renderer();
  const bad = [
    render('for (;;);', { timeoutMs: 500 }),
    render('for (const all = []; all.length < 32; ) all.push(new Uint8Array(2 ** 26).fill(1)), (window.all = all);'),
  ];
  // This page stays open until the others have failed.
  const bystander = render(GOOD, { onData: () => Promise.all(bad) });
  expect(await Promise.all([...bad, bystander])).toEqual([
    expect.stringContaining('The page hung'),
    expect.stringContaining('MB of memory'),
    'good',
  ]);
});

test('a page that brings down the browser fails alone', async () => {
  let pid = 0;
  const render = renderer(async () => {
    const started = await startBrowser(undefined);
    const { processInfo } = await (await started.browser.newBrowserCDPSession()).send('SystemInfo.getProcessInfo');
    pid = processInfo.find(({ type }) => type === 'browser')?.id as number;
    return started;
  });
  const never = new Promise(() => {});
  let asked = 0;
  const bystander = render(GOOD, { onData: async () => asked++ === 0 && never });
  await vi.waitUntil(() => asked === 1, { timeout: 60_000 });
  const culprit = render(GOOD, { onData: async () => process.kill(pid, 'SIGKILL') && never });
  expect(await Promise.all([bystander, culprit])).toEqual(['good', expect.stringContaining('The browser crashed')]);
  expect(await render(GOOD)).toBe('good');
});

/** Each running process's parent. */
function processes(): Map<number, number> {
  const lines = execFileSync('ps', ['-eo', 'pid=,ppid=,stat='], { encoding: 'utf8' }).trim().split('\n');
  const fields = lines.map((line) => line.trim().split(/\s+/)).filter(([, , state]) => !state?.startsWith('Z'));
  return new Map(fields.map(([pid, parent]) => [Number(pid), Number(parent)]));
}

test('no browser outlives a killed Weir, even with a page that hangs', async () => {
  const origin = await serve(routes({ '/': shell(`await fetch('/begun'); fetch('/hangs'); for (;;);`) }));
  const project = createProject({ sources: { s: siteAt(origin.url, ['/']) } });
  project.env.TMPDIR = project.dir;
  const { child } = project.start('run');
  await vi.waitUntil(() => origin.hitsOf('/hangs').length > 0, { timeout: 60_000 });
  const family = new Set([child.pid]);
  const parents = processes();
  for (const member of family) for (const [pid, parent] of parents) if (parent === member) family.add(pid);
  expect(family.size).toBeGreaterThan(3);
  child.kill('SIGKILL');
  await vi.waitFor(() => expect([...processes().keys()].filter((pid) => family.has(pid))).toEqual([]), {
    timeout: 30_000,
    interval: 200,
  });
});

test('preview explains the rendered page, and doctor tries the browser', async () => {
  const origin = await serve(routes({ '/': shell(`await fetch('/gone'); app.innerHTML = '<h1>Stool</h1>'`) }));
  const extract = [{ fields: { title: 'h1', price: '.price' } }];
  const project = createProject({ sources: { s: siteAt(origin.url, ['/'], { extract }) } });
  expect((await project.json('preview', 's'))[0]).toMatchObject({
    records: [{ record: { title: 'Stool', price: null } }],
    empty: [{ field: 'price' }],
    notes: ['It was rendered in a browser.', `Its request for ${origin.url}/gone failed (HTTP 404).`],
  });
  expect((await project.ok('doctor')).stdout).toMatch(/Chromium \d+.* starts from/);
  project.env.WEIR_BROWSER = '/no/such/browser';
  expect((await project.exits(1, 'doctor')).stdout).toContain('WEIR_BROWSER is /no/such/browser');
});
