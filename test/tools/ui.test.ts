// `weir ui` in real Chromium: Debian's, or the one that CHROMIUM names.
import { type Browser, chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { html, reply, serve } from '../support/origin.js';
import { createProject, type Project } from '../support/project.js';
import { heldPage, SOON, titledSite } from '../support/titled-site.js';
import { startUi } from '../support/ui.js';

const MARKUP = '<img src=x onerror="document.title=1"><b id="planted">bold</b>';

let browser: Browser;

beforeAll(async () => {
  browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? '/usr/bin/chromium' });
});
afterAll(() => browser?.close());

async function open(project: Project) {
  const ui = await startUi(project);
  const page = await browser.newPage();
  onTestFinished(() => page.close());
  const [origins, complaints] = [new Set<string>(), [] as string[]];
  page.on('request', (request) => origins.add(new URL(request.url()).origin));
  page.on('console', (message) => complaints.push(message.text()));
  page.on('pageerror', (error) => complaints.push(error.message));
  await page.goto(ui.url.href);
  const card = (name: string) => page.getByRole('region', { name });
  const shows = (name: string, text: string) => expect.poll(() => card(name).innerText(), SOON).toContain(text);
  return { ui, page, origins, complaints, card, shows };
}

test('it starts empty, follows a run live, and says when the server has gone', async () => {
  const held = heldPage('slow');
  const site = await titledSite({ slow: held.page });
  const project = createProject({ sources: { shop: site.source } });
  const { ui, page, origins, complaints, card, shows } = await open(project);
  await shows('Runs', 'No run has ended yet');
  await shows('Activity', 'Nothing to chart yet');

  const run = project.start('run');
  await page.getByText('1 of 2 tasks done').waitFor();
  await expect.poll(() => card('Activity').locator('polyline').first().getAttribute('points'), SOON).toContain(' ');
  held.release();
  await run.done;
  await shows('Runs', 'complete');
  await shows('Newest rows', 'slow');
  await shows('Newest shards', 'data/shop/dt=');
  await shows('Hosts', new URL(site.url).host);
  expect(await page.locator('.throughput rect').count()).toBe(1);
  expect([[...origins], complaints]).toEqual([[ui.url.origin], []]);

  ui.child.kill();
  expect(await page.getByRole('alert').first().innerText()).toContain('out of date');
});

test('failures are grouped by cause, and the keyboard alone retries them with the config as it is by then', async () => {
  const site = await titledSite({ a: html('', 403), b: html('', 403), c: '<h2>c</h2>' });
  const sources = { quiet: site.source, shop: site.source };
  const project = createProject({ sources });
  await project.exits(3, 'run', 'shop');
  const { page, card, shows } = await open(project);
  await shows('Failed tasks', 'HTTP 403');
  expect(await page.title()).toContain('(1 unhealthy)');
  expect(await card('Failed tasks').locator('summary').allTextContents()).toEqual([
    'HTTP 4032 failed',
    expect.stringMatching(/^The extraction is empty.*1 failed$/),
  ]);

  for (const name of ['a', 'b']) site.table[`/t/${name}`] = `<h2>${name}</h2>`;
  project.configure({ sources: { ...sources, shop: { ...site.source, extract: [{ fields: { title: 'h2' } }] } } });
  const focused = () => page.locator(':focus').innerText();
  const stops: string[] = [];
  while (stops.length < 10 && stops.at(-1) !== 'Retry 3 tasks')
    stops.push(await page.keyboard.press('Tab').then(focused));
  expect(stops.map((text) => text.split(/\s/)[0])).toEqual(['quiet', 'shop', 'Live', 'By', 'Retry']);
  await page.keyboard.press('Enter');
  await shows('Failed tasks', 'No task is waiting or failed.');
  await shows('Failed tasks', 'shop: complete');
  expect(
    project
      .rows('shop')
      .map(({ title }) => title)
      .sort(),
  ).toEqual(['a', 'b', 'c']);

  await page.getByRole('link', { name: 'quiet' }).press('Enter');
  await page.getByRole('heading', { name: 'quiet' }).waitFor();
});

test('a retry that cannot start says why', async () => {
  const site = await titledSite({ a: html('', 403) }, { headers: { cookie: '${env:COOKIE}' } });
  const project = createProject({ sources: { shop: site.source } }, { COOKIE: 'a-cookie-value' });
  await project.exits(3, 'run');
  delete project.env.COOKIE;
  const { page, shows } = await open(project);
  await page.getByRole('button', { name: 'Retry 1 task' }).click();
  await shows('Failed tasks', '${env:COOKIE} is not set');
});

test('fetched text stays text, and numbers keep their digits', async () => {
  const text = JSON.stringify(MARKUP);
  const api = await serve(reply(`[{"id":12345678901234567890,${text}:${text}}]`));
  const site = await titledSite({ a: MARKUP });
  const project = createProject({ sources: { api: { type: 'api', request: { url: api.url } }, shop: site.source } });
  await project.exits(3, 'run');
  const { page, card, shows, complaints } = await open(project);
  await card('Failed tasks').locator('summary').click();
  await shows('Failed tasks', MARKUP);
  expect(await page.locator('main img, #planted').count()).toBe(0);

  await page.getByRole('link', { name: 'api' }).click();
  await shows('Newest rows', `12345678901234567890\t${MARKUP}`);
  expect([await page.locator('main img, #planted').count(), complaints]).toEqual([0, []]);
});

test('it follows the colour scheme, and fits a narrow window', async () => {
  const project = createProject({ sources: { shop: (await titledSite(2)).source } });
  await project.ok('run');
  const { page, shows } = await open(project);
  await shows('Newest shards', 'data/');
  const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor');
  const light = await background();
  await page.emulateMedia({ colorScheme: 'dark' });
  expect(await background()).not.toBe(light);
  await page.setViewportSize({ width: 380, height: 800 });
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBeLessThanOrEqual(380);
});

test("another site's page cannot press the button", async () => {
  const site = await titledSite({ a: html('', 403) });
  const project = createProject({ sources: { shop: site.source } });
  await project.exits(3, 'run');
  const { ui, page } = await open(project);
  const other = await serve(
    html(`<form method="post" action="${ui.url}api/sources/shop/retry"><button>go</button></form>`),
  );
  await page.goto(other.url);
  const [response] = await Promise.all([page.waitForResponse(/retry$/), page.getByRole('button').click()]);
  expect(response.status()).toBe(403);
});
