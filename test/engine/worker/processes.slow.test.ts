import { expect, test } from 'vitest';
import { type Handler, html } from '../../support/origin.js';
import { createProject } from '../../support/project.js';
import { titledSite, titlesOf } from '../../support/titled-site.js';

const numbers = (count: number) => Array.from({ length: count }, (_, n) => String(n)).sort();

test.each([
  ['SIGINT', 130],
  ['SIGTERM', 143],
] as const)('%s keeps what was begun, and the next run fetches only the rest', async (signal, code) => {
  const site = await titledSite(300);
  const project = createProject({ sources: { s: site.source } });
  const running = project.start('run');
  // The answer is held until the signal has been seen, so that the run cannot end first.
  const held: Handler = async (...call) => {
    running.child.kill(signal);
    await expect.poll(() => running.output.stderr, { timeout: 30_000 }).toMatch(/stopping/i);
    html('<h1>20</h1>')(...call);
  };
  site.table['/t/20'] = held;
  expect((await running.done).code).toBe(code);
  expect(project.rows('s')).toHaveLength(site.hits.length - 1);
  await project.ok('run');
  expect([titlesOf(project.rows('s')), site.hits.length]).toEqual([numbers(300), 301]);
});

test('killed three times, a run goes on where it was', async () => {
  const site = await titledSite(600, { shards: { rows: 40 } });
  const project = createProject({ sources: { s: site.source } });
  for (const killAt of [120, 300, 480]) {
    const running = project.start('run');
    site.server.on('request', () => site.hits.length === killAt && running.child.kill('SIGKILL'));
    expect((await running.done).code).toBeNull();
    const soFar = titlesOf(project.rows('s'));
    expect(new Set(soFar).size).toBe(soFar.length);
  }
  await project.ok('run');
  const rows = project.rows('s');
  expect(titlesOf(rows)).toEqual(numbers(600));
  expect(rows.map(({ _weir }) => _weir.seq)).toEqual(rows.map((_, i) => i + 1));
  expect(await project.json('runs')).toMatchObject([{ status: 'complete', successes: 601, rows: 600, shards: 15 }]);
});

test('a page that kills its worker fails after five deaths, and takes no other with it', async () => {
  const site = await titledSite(12);
  const project = createProject({ sources: { s: site.source } });
  let running = project.start('run');
  site.table['/t/5'] = () => running.child.kill('SIGKILL');
  for (let deaths = 0; deaths < 5; deaths++) {
    expect((await running.done).code).toBeNull();
    running = project.start('run');
  }
  expect((await running.done).code).toBe(3);
  expect(titlesOf(project.rows('s'))).toEqual(numbers(12).filter((title) => title !== '5'));
  expect(await project.json('failed')).toMatchObject([
    { url: `${site.url}/t/5`, error: expect.stringContaining('5 workers died') },
  ]);
});

test('processes that start together on one folder share one run, and fetch each page once', async () => {
  const site = await titledSite(400);
  const project = createProject({ sources: { s: site.source } });
  const home = site.table['/'] as string;
  const all = [1, 2, 3].map(() => project.start('run'));
  site.table['/'] = async (...call) => {
    await expect
      .poll(() => all.every(({ output }) => /(started|joined) run/.test(output.stderr)), { timeout: 30_000 })
      .toBe(true);
    html(home)(...call);
  };
  expect((await Promise.all(all.map(({ done }) => done))).map(({ code }) => code)).toEqual([0, 0, 0]);
  expect([titlesOf(project.rows('s')), site.hits.length]).toEqual([numbers(400), 401]);
  expect(await project.json('runs')).toHaveLength(1);
});
