// `weir ui` in real Chromium: Debian's, or the one that CHROMIUM names.
import { EventEmitter, once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { type Browser, chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { type Handler, html, reply, serve } from '../support/origin.js';
import { createProject, jsonLines, type Project } from '../support/project.js';
import { heldPage, NO_RETRIES, SOON, titledSite } from '../support/titled-site.js';
import { startUi } from '../support/ui.js';

const MARKUP = '<img src=x onerror="document.title=1"><b id="planted">bold</b>';
const SLOWLY = { ...SOON, interval: 100 };
/** A request that a test holds must not time out on a busy machine. */
const PATIENT = { timeout: '2m' };

let browser: Browser;

beforeAll(async () => {
  browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? '/usr/bin/chromium' });
});
afterAll(() => browser?.close());

async function open(project: Project, ...flags: string[]) {
  const [ui, context] = await Promise.all([
    startUi(project, ...flags),
    browser.newContext({ reducedMotion: 'reduce' }),
  ]);
  onTestFinished(() => context.close());
  const page = await context.newPage();
  const [requests, complaints] = [[] as { url: string; referer?: string }[], [] as string[]];
  page.on('request', (request) => requests.push({ url: request.url(), referer: request.headers().referer }));
  page.on('console', (message) => complaints.push(message.text()));
  page.on('pageerror', (error) => complaints.push(error.message));
  await page.goto(ui.url.href);
  const card = (name: string) => page.getByRole('region', { name, exact: true });
  const text = async (name?: string) => (await (name ? card(name) : page.locator('main')).allInnerTexts()).join();
  return {
    ui,
    page,
    context,
    requests,
    complaints,
    card,
    text,
    shows: (name: string | undefined, wanted: string | RegExp) => expect.poll(() => text(name), SLOWLY).toMatch(wanted),
    press: (name: string) => page.getByRole('button', { name, exact: true }).click(),
    go: (route: Record<string, string>) => page.goto(`${ui.url.origin}/#${new URLSearchParams(route)}`),
    /** The texts of a card's table, by row. */
    cells: async (name: string) =>
      (await card(name).evaluate((region) =>
        // biome-ignore lint/performance/useDomNodeTextContent: the text as it is rendered is what a user reads
        [...region.querySelectorAll('tbody tr')].map((row) => [...row.children].map((cell) => cell.innerText.trim())),
      )) as string[][],
    dialog: page.getByRole('dialog'),
  };
}

/** An API that gives `state.body`, which a test may change. */
async function listApi(body: string, options: object = {}) {
  const state = { body };
  const { url } = await serve((...args) => reply(state.body)(...args));
  return { state, source: { type: 'api', request: { url }, key: 'id', rate: 'unlimited', ...options } };
}

const numbered = (count: number) => JSON.stringify(Array.from({ length: count }, (_, n) => ({ id: `k${n + 1}`, n })));

test('before any run the next step comes first, and both its command and its button work', async () => {
  const held = heldPage('slow');
  const site = await titledSite({ slow: held.page });
  const project = createProject();
  const sources = { shop: site.source, other: (await titledSite(1)).source };
  project.write('my conf/weir.config.json', JSON.stringify({ name: 'test', sources }));
  const { ui, page, requests, complaints, card, shows, press, go } = await open(
    project,
    '--config',
    'my conf',
    '--dir',
    'state',
  );
  await shows('Next step', 'Start the first run');
  expect(await page.locator('main > :first-child').getAttribute('aria-label')).toBe('Next step');

  await go({ source: 'other' });
  await shows('Next step', "weir run other --config 'my conf' --dir state");
  await project.ok('run', 'other', '--config', 'my conf', '--dir', 'state');
  await shows('Runs', 'complete');

  await go({ source: 'shop' });
  await press('Run shop');
  await shows('Open run', '1 task done, 1 queued');
  await expect.poll(() => card('Activity').locator('polyline').first().getAttribute('points'), SLOWLY).toContain(' ');
  held.release();
  await shows('Runs', 'complete');
  await shows('Hosts', new URL(site.url).host);
  expect(project.rows('shop', 'state')).toMatchObject([{ title: 'slow' }]);
  expect([[...new Set(requests.map(({ url }) => new URL(url).origin))], complaints]).toEqual([[ui.url.origin], []]);
});

test('rows show each whole value, as text, with every digit and every field', async () => {
  const long = `${'x'.repeat(199)}😀 ${'word '.repeat(300)}\nsecond line`;
  const more = Object.fromEntries(Array.from({ length: 24 }, (_, n) => [`f${n}`, `value number ${n}`]));
  const known = JSON.stringify({
    long,
    nested: { a: [1, { b: null }] },
    number: 123,
    text: '123',
    [MARKUP]: MARKUP,
    ...more,
  });
  const api = await listApi(`[{"id":12345678901234567890,"price":0.12345678901234567890123,${known.slice(1)}]`);
  const project = createProject({ sources: { api: api.source } });
  await project.ok('run');
  const { page, card, cells, shows, go, complaints } = await open(project);
  await go({ source: 'api', tab: 'rows' });
  await shows('Rows', 'value number 23');
  expect(await card('Rows').locator('th').count()).toBe(2 + 31);
  expect((await cells('Rows'))[0]?.slice(2, 9)).toEqual([
    '12345678901234567890',
    '0.12345678901234567890123',
    long,
    '{"a": [1, {"b": null}]}',
    '123',
    '"123"',
    MARKUP,
  ]);
  const box = await card('Rows').getByText('value number 23').boundingBox();
  expect(box?.height).toBeLessThan(25);

  await page.getByRole('link', { name: '12345678901234567890' }).click();
  await shows('Row', '"price": 0.12345678901234567890123');
  expect([await page.locator('main img, #planted').count(), complaints]).toEqual([0, []]);

  const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor');
  const light = await background();
  await page.emulateMedia({ colorScheme: 'dark' });
  expect(await background()).not.toBe(light);
  await page.setViewportSize({ width: 390, height: 800 });
  for (const [tab, name] of [
    ['overview', 'Hosts'],
    ['rows', 'Rows'],
    ['runs', 'Runs'],
    ['setup', 'Fields'],
  ] as const) {
    await go({ source: 'api', tab });
    await card(name).locator('table').waitFor();
    expect(await page.evaluate('document.documentElement.scrollWidth'), tab).toBeLessThanOrEqual(390);
  }
});

test('progress is the true share, or a count where no total is known, on the page and in the terminal', async () => {
  const held = heldPage('');
  const { url } = await serve(async (request, response, address) => {
    const at = Number(address.searchParams.get('at') ?? 1);
    const isIds = address.pathname === '/ids';
    // Later pages of a chain are stored several at a time.
    if (at === (isIds ? 101 : 7)) return held.page(request, response, address);
    const page = { items: [{ id: at }], next: String(at + 1), total: 25 };
    return reply(JSON.stringify(isIds ? { id: at } : page))(request, response, address);
  });
  const paginate = { type: 'token', path: 'next', param: 'at' };
  const list = { type: 'api', request: { url }, records: 'items', key: 'id', rate: 'unlimited' };
  const project = createProject({
    defaults: PATIENT,
    sources: {
      tokens: { ...list, paginate },
      counted: { ...list, paginate: { ...paginate, totalPath: 'total' } },
      ids: { type: 'ids', request: { url: `${url}/ids?at={id}` }, to: 5000, rate: 'unlimited' },
    },
  });
  const run = project.start('run');
  const { card, shows, go } = await open(project);
  await go({ source: 'tokens' });
  await shows('Open run', '6 tasks done, 1 queued');
  expect(await card('Open run').getByRole('progressbar').count()).toBe(0);
  await go({ source: 'counted' });
  await shows('Open run', '6 of 25 tasks done (24%)');
  await go({ source: 'ids' });
  await shows('Open run', / of 5,000 tasks done/);
  expect(await card('Open run').getByRole('progressbar').getAttribute('max')).toBe('5000');

  await expect.poll(() => run.output.stderr, SLOWLY).toMatch(/^counted: 6 of 25 done \(24%\), 0 failed/m);
  expect(run.output.stderr).toMatch(/^ids: [\d,]+ of 5,000 done/m);
  expect(run.output.stderr).toMatch(/^tokens: 6 done, 1 queued, 0 failed(, [\d.]+ pages\/s)?$/m);
});

test('it follows an edited config, keeps the last good one, and follows a state folder that is made anew', async () => {
  const [first, second] = [await listApi(numbered(3)), await listApi(numbered(1))];
  const project = createProject({ sources: { old: first.source, kept: first.source } });
  await project.ok('run');
  const { cells, shows, go } = await open(project);
  await shows('Sources', /old api\s+healthy/);
  const states = async () => (await cells('Sources')).map((row) => [row[0], row[1], row[6]]);

  const sources = { kept: { ...first.source, health: { maxLag: '1ms' } }, added: second.source };
  project.configure({ sources });
  await expect.poll(states, SLOWLY).toEqual([
    ['kept api', 'unhealthy', '3'],
    ['added api', 'no run yet', '0'],
  ]);
  project.configure({ sources: { kept: { type: 'nonsense' } } });
  await shows(undefined, /The config is faulty.*nonsense.*added/s);
  project.configure({ sources });

  await go({ source: 'kept', tab: 'rows' });
  await shows('Rows', 'k3');
  rmSync(join(project.dir, '.weir'), { recursive: true });
  await shows(undefined, /^kept\s+no run yet/);
  first.state.body = '[{"id":"anew"}]';
  await project.ok('run', 'kept');
  await expect.poll(() => cells('Rows'), SLOWLY).toEqual([['anew', 'insert', 'anew']]);
});

test('rows are paged, found with their history and downloaded, and go with erase and compact', async () => {
  const api = await listApi(numbered(60), { shards: { rows: 20 } });
  const project = createProject({ sources: { api: api.source } });
  await project.ok('run');
  api.state.body = api.state.body.replace('"n":6}', '"n":6.5,"tags":["new"]}');
  await project.ok('run', '--id', 'second');
  const { page, context, ui, cells, shows, press, go, dialog, text } = await open(project);
  await go({ source: 'api', tab: 'rows' });
  for (const [button, rows] of [
    ['Older', '36 to 12'],
    ['Older', '11 to 1'],
    ['Newer', '36 to 12'],
    ['Oldest', '25 to 1'],
    ['Newer', '50 to 26'],
    ['Newest', '61 to 37'],
  ] as const) {
    await press(button);
    await shows('Rows', `Rows ${rows},`);
  }

  for (const [format, lines] of [
    ['jsonl', 60],
    ['csv', 61],
  ] as const) {
    await press('Download…');
    await dialog.getByLabel('Format').selectOption(format);
    const [download] = await Promise.all([page.waitForEvent('download'), press('Download')]);
    const saved = readFileSync(await download.path(), 'utf8');
    expect([download.suggestedFilename(), saved.trimEnd().split('\n').length]).toEqual([`api.${format}`, lines]);
    if (format === 'jsonl') expect(jsonLines(saved).at(-1)).toMatchObject({ id: 'k7', n: 6.5 });
    expect((await fetch(download.url())).status).toBe(401);
  }

  await page.getByLabel('Key').fill('k7');
  await press('Find');
  await expect
    .poll(() => cells('History'), SLOWLY)
    .toEqual([
      ['n', '6', '6.5'],
      ['tags', '–', '["new"]'],
    ]);
  await page.getByRole('link', { name: 'second' }).click();
  await shows(undefined, /Requests\s+1.*1 changed.*not run on AWS/s);
  await expect
    .poll(async () => (await cells('Rows')).map(([key, op]) => [key, op]), SLOWLY)
    .toEqual([['k7', 'update']]);

  // A second tab has the token too.
  const tab = await context.newPage();
  await tab.goto(`${ui.url.origin}/#source=api&key=k7`);
  await tab.getByText('"n":').first().waitFor();
  await go({ source: 'api', tab: 'rows' });
  await shows('Rows', 'k7');
  await project.ok('erase', 'api', 'k7');
  await expect.poll(() => text('Rows'), SLOWLY).toMatch(/^(?!.*k7).*Rows 60 to 36/s);
  await expect.poll(() => tab.locator('main').innerText(), SLOWLY).toMatch(/^(?!.*"n").*This key was erased/s);

  await go({ source: 'api', tab: 'setup' });
  await shows('Fields', /id\s+100%/);
  expect(await cells('Newest shards')).toHaveLength(3);
  await project.ok('compact', 'api');
  const paths = (await project.json('shards', 'api')).map(({ path }) => path);
  expect(paths).toHaveLength(1);
  await expect.poll(async () => (await cells('Newest shards')).map(([path]) => path), SLOWLY).toEqual(paths);
});

test('a task or a cause is retried or dismissed, and the page shows the state now', async () => {
  const site = await titledSite(
    { a: html('', 403), b: html('', 403), c: MARKUP, d: html('', 503), e: 'none' },
    { retry: { ...NO_RETRIES, tiers: ['2h'] } },
  );
  const project = createProject({ sources: { shop: site.source } });
  await project.exits(3, 'run', '--id', 'first');
  const { page, card, cells, shows, press, go, dialog, text } = await open(project);
  const row = (name: string, hasText: string) => card(name).getByRole('row').filter({ hasText });
  const urls = async () => (await cells('Tasks')).map(([url]) => url?.at(-1)).sort();
  await go({ source: 'shop', run: 'first' });
  await shows('Tasks', MARKUP);
  expect([await urls(), await page.locator('#planted').count()]).toEqual([[...'abcde'], 0]);
  expect(await row('Tasks', '/t/d').innerText()).toMatch(/waiting\s+in [12]h/);
  expect(await page.title()).toContain('(1 unhealthy)');

  await go({ source: 'shop', tab: 'failures' });
  for (const name of 'abd') site.table[`/t/${name}`] = `<h1>${name}</h1>`;
  await row('Tasks', '/t/d').getByRole('button', { name: 'Retry' }).press('Enter');
  await expect.poll(() => project.rows('shop').map(({ title }) => title), SLOWLY).toEqual(['d']);
  await row('Failures', 'HTTP 403').getByRole('button', { name: 'Retry' }).click();
  await expect.poll(() => project.rows('shop').length, SLOWLY).toBe(3);
  await expect.poll(urls, SLOWLY).toEqual([...'ce']);
  expect([...'abcde'].map((name) => site.hitsOf(`/t/${name}`).length)).toEqual([2, 2, 1, 2, 1]);

  await row('Failures', 'extraction is empty').getByRole('button', { name: 'Dismiss…' }).click();
  await dialog.getByRole('heading', { name: 'Dismiss 2 tasks?' }).waitFor();
  expect(await project.json('failed')).toHaveLength(2);
  await press('Dismiss 2 tasks');
  await shows('Failures', 'No task is waiting or failed.');

  // The retries went well, and now a task fails again.
  Object.assign(site.table, { '/t/a': html('', 403), '/t/e': '<h1>e</h1>', '/t/c': '<h1>c</h1>' });
  await project.exits(3, 'run');
  await shows('Failures', 'HTTP 403');
  expect(await text()).not.toContain('complete');
  const gate = new EventEmitter();
  const opened = once(gate, 'open');
  const home = html(site.table['/'] as string);
  site.table['/'] = (...args) => opened.then(() => home(...args));
  await press('Run');
  await shows('Open run', '0 tasks done');
  await press('Retry all');
  await shows('Failures', 'A retry is queued. It starts when the open run ends.');
  site.table['/t/a'] = '<h1>a</h1>';
  gate.emit('open');
  await shows('Failures', /^Failures\s+No task is waiting or failed.$/);
});

test('the list tells running, paused, held and killed apart, with the unhealthy first and the reason', async () => {
  const never: Handler = () => {};
  const sourceOf = async (page: Handler | string, options = {}) => (await titledSite({ a: page }, options)).source;
  const project = createProject({
    defaults: PATIENT,
    sources: {
      fine: await sourceOf('<h1>a</h1>', { schedule: 'every 1000d' }),
      working: await sourceOf(never),
      resting: await sourceOf('<h1>a</h1>'),
      throttled: await sourceOf(reply('', { 'retry-after': '3600' }, 429)),
      dead: await sourceOf(never),
      wrong: await sourceOf(html('', 403)),
    },
  });
  const doomed = project.start('run', 'dead');
  const { page, card, cells, shows, press, go, dialog } = await open(project);
  await shows('Sources', /dead site\s+running\s+1 task done/);
  doomed.child.kill('SIGKILL');
  project.start('run', 'fine', 'working', 'throttled', 'wrong');
  const row = (hasText: string) => card('Sources').getByRole('row').filter({ hasText });
  await go({ source: 'resting' });
  await press('Pause');
  await shows(undefined, 'until it is resumed');
  await page.getByRole('link', { name: 'Sources' }).click();

  await expect
    .poll(async () => (await cells('Sources')).map((each) => each.slice(0, 3)), SLOWLY)
    .toEqual([
      ['wrong site', 'unhealthy', '1 task failed, so the data is not whole.'],
      ['dead site', 'killed', 'No process is working on the open run.'],
      ['throttled site', 'held', expect.stringMatching(/^127.0.0.1:\d+ has asked for a pause, which ends in /)],
      ['resting site', 'paused', 'Nothing is fetched until it is resumed.'],
      ['working site', 'running', '1 task done, 1 queued'],
      ['fine site', 'healthy', '–'],
    ]);
  expect(await row('fine').innerText()).toMatch(/(ago|just now)\s+in \d/);
  const names = async () => (await cells('Sources')).map(([name]) => name?.split(' ')[0]);
  await press('Running 2');
  expect(await names()).toEqual(['throttled', 'working']);
  await press('All 6');
  await page.getByLabel('Filter the sources').fill('HEALTHY');
  await expect.poll(names).toEqual(['fine']);
  await page.getByLabel('Filter the sources').fill('');

  await row('resting').getByRole('button', { name: 'Resume' }).click();
  await shows('Sources', /resting site\s+no run yet/);
  await row('dead').getByRole('button', { name: 'Go on' }).click();
  await shows('Sources', /dead site\s+running/);
  await go({ source: 'throttled' });
  await press('Cancel…');
  expect(await dialog.innerText()).toContain('It drops 1 queued task');
  await press('Cancel the run');
  await shows('Runs', 'cancelled');
});

test('a backfill and a full run start, a deletion is asked about first, and no secret shows', async () => {
  const secrets = ['made-up-from-env', 'made-up-in-url', 'made-up-password', 'made-up-in-var'];
  const list = await listApi(numbered(150), { deletes: true });
  const origin = await serve((request, response, url) =>
    reply(`{"id":${url.searchParams.get('id')}}`)(request, response, url),
  );
  const url = `${origin.url}/\${var:bot}?id={id}&api_key=${secrets[1]}&t=\${env:API_TOKEN}`;
  const auth = { type: 'basic', username: 'user', password: secrets[2] };
  const ids = { type: 'ids', request: { url }, auth, to: 3, rate: 'unlimited', schedule: '0 2 * * *' };
  const unset = { ...list.source, headers: { cookie: '${env:WEIR_TEST_UNSET}' } };
  const project = createProject(
    { vars: { bot: '${env:BOT_TOKEN}' }, sources: { ids, list: list.source, unset } },
    { API_TOKEN: secrets[0], BOT_TOKEN: secrets[3] },
  );
  await project.ok('run', 'list');
  list.state.body = numbered(10);
  await project.exits(3, 'run', 'list');
  const { page, shows, press, go, dialog, ui } = await open(project);

  await go({ source: 'ids' });
  await press('Full run');
  await shows('Runs', /complete\s+Full run/);
  await press('Backfill…');
  await dialog.getByLabel('From').fill('7');
  await dialog.getByLabel('To').fill('8');
  await press('Start the backfill');
  await shows('Runs', /complete\s+Backfill/);
  expect(
    project
      .rows('ids')
      .map(({ id }) => id)
      .sort(),
  ).toEqual([1, 2, 3, 7, 8]);
  await go({ source: 'ids', tab: 'setup' });
  await shows('Settings', /Type\s+ids\s+URL\s+http.*id=\{id\}.*0 2 \* \* \* \(UTC\)\s+Cursor\s+\{.*3/s);
  const sent = JSON.stringify([await ui.call('overview'), await ui.call('detail', { source: 'ids', runs: 9 })]);
  expect(secrets.filter((secret) => sent.includes(secret))).toEqual([]);

  await go({ source: 'list' });
  await press('Accept the change…');
  expect(await dialog.innerText()).toContain('The last walk missed 140 keys of 150');
  expect(project.rows('list')).toHaveLength(150);
  await press('Accept, and delete 140 keys');
  await shows(undefined, /^list\s+healthy.*10 live keys/s);

  await go({ source: 'unset' });
  await press('Run unset');
  expect(await page.getByRole('alert').innerText()).toContain('${env:WEIR_TEST_UNSET} is not set');
});

test('an emptied field is accepted as normal, and a destination shows how far it is behind', async () => {
  const api = await listApi(numbered(20));
  const project = createProject({ sources: { api: api.source } });
  await project.ok('run');
  api.state.body = api.state.body.replace(/"n":\d+/g, '"n":null');
  await project.ok('run');
  project.configure({ sources: { api: api.source }, destinations: { lake: { type: 'duckdb', path: 'lake.duckdb' } } });
  const { shows, press, go } = await open(project);
  await go({ source: 'api' });
  await shows('Destinations', /lake\s+behind\s+40/);
  await shows(undefined, /^api\s+unhealthy.*Mostly null now: n/s);
  await press('Accept as normal');
  await shows(undefined, /^api\s+healthy/);
});

test('the token stays out of addresses and referrers, and a suspended server raises a warning that stays in view', async () => {
  const project = createProject({ sources: { api: (await listApi(numbered(30))).source } });
  await project.ok('run');
  const { ui, page, requests, shows, go } = await open(project);
  await shows('Sources', 'healthy');
  const token = ui.url.hash.slice('#token='.length);
  await page.reload();
  await shows('Sources', 'healthy');
  expect(page.url() + JSON.stringify(requests)).not.toContain(token);
  expect(requests.filter(({ referer }) => referer)).toEqual([]);

  const stranger = await browser.newPage();
  onTestFinished(() => stranger.close());
  await stranger.goto(ui.url.origin);
  expect(await stranger.getByRole('alert').innerText()).toContain('Open the whole address');
  expect(await stranger.locator('main').innerText()).toBe('');
  await stranger.goto(ui.url.href);
  await stranger.getByRole('link', { name: 'api' }).waitFor();

  await page.setViewportSize({ width: 800, height: 300 });
  await go({ source: 'api', tab: 'rows' });
  await shows('Rows', 'k30');
  ui.child.kill('SIGSTOP');
  await page.evaluate('scrollTo(0, 9999)');
  const alert = page.getByRole('alert');
  expect(await alert.innerText()).toMatch(/does not answer.*out of date/);
  expect(await page.evaluate('scrollY')).toBeGreaterThan(100);
  expect((await alert.boundingBox())?.y).toBeGreaterThanOrEqual(0);
  ui.child.kill('SIGCONT');
  await alert.waitFor({ state: 'detached' });

  const other = await serve(html(`<form method="post" action="${ui.url.origin}/api/pause"><button>go</button></form>`));
  await page.goto(other.url);
  const [response] = await Promise.all([page.waitForResponse(/pause$/), page.getByRole('button').click()]);
  expect(response.status()).toBe(403);
});
