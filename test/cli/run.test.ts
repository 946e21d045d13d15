import { expect, test } from 'vitest';
import { html, reply, serve } from '../support/origin.js';
import { createProject, jsonLines } from '../support/project.js';
import { heldPage, NO_RETRIES, SOON, titledSite, titlesOf } from '../support/titled-site.js';

test('a run is read back by cat, runs and shards, with no secret set and flags on either side', async () => {
  const site = await titledSite(5, { shards: { rows: 3 }, headers: { 'x-key': '${env:KEY}' } });
  const project = createProject(undefined, { KEY: 'a-secret' });
  project.write('conf/shop.json', JSON.stringify({ sources: { s: site.source } }));
  const place = ['--config', 'conf/shop.json', '--dir', 'state'];
  const [summary, ...more] = await project.json(...place, 'run');
  expect([summary, more]).toMatchObject([{ source: 's', status: 'complete', rows: 5, shards: 2 }, []]);
  expect(site.hits[0].headers['x-key']).toBe('a-secret');

  delete project.env.KEY;
  const [rows, runs, shards, table] = await Promise.all([
    project.json('cat', 's', ...place),
    project.json('runs', ...place),
    project.json('shards', ...place),
    project.ok('runs', ...place),
  ]);
  expect(rows).toEqual(project.rows('s', 'state'));
  expect(titlesOf(rows)).toEqual(['0', '1', '2', '3', '4']);
  expect(runs).toEqual([summary]);
  expect(shards.map(({ source, rows }) => [source, rows])).toEqual([
    ['s', 3],
    ['s', 2],
  ]);
  expect(table.stdout).toMatch(/^SOURCE +ID +KIND +STATUS.*\ns +\S+ +run +complete /);
});

test('a partial run says why and what to do, and retry mends it', async () => {
  const site = await titledSite({ good: '<h1>good</h1>', bad: html('no', 403) });
  const project = createProject({ sources: { s: site.source } });
  const { stdout, stderr } = await project.exits(3, 'run');
  expect(stdout).toMatch(/^s: partial in .*1 row/);
  expect(stderr).toMatch(/1 .*failed[\s\S]*`weir failed s`.*`weir retry s`/);
  expect(await project.json('failed')).toMatchObject([{ url: `${site.url}/t/bad`, state: 'failed', attempts: 1 }]);

  site.table['/t/bad'] = '<h1>bad</h1>';
  await project.ok('retry');
  expect(titlesOf(project.rows('s'))).toEqual(['bad', 'good']);
  expect((await project.ok('retry')).stderr).toBe('No task is waiting or failed.\n');
});

test('a site that refuses every page does not flood the log', async () => {
  const site = await titledSite(Object.fromEntries(Array.from({ length: 30 }, (_, n) => [n, html('no', 403)])));
  const { stderr } = await createProject({ sources: { s: site.source } }).exits(3, 'run');
  expect(stderr.match(/^s: task failed: http.*: HTTP 403$/gm)).toHaveLength(10);
  expect(stderr).toContain('more of these are not shown');
});

test('--wait stays for the delay tiers', async () => {
  const site = await titledSite({}, { retry: { ...NO_RETRIES, tiers: ['500ms'] } });
  site.table['/'] = '<a href="/t/late">late</a>';
  site.table['/t/late'] = (...args) => html('<h1>late</h1>', site.hitsOf('/t/late').length > 1 ? 200 : 500)(...args);
  const project = createProject({ sources: { s: site.source } });
  const { stdout, stderr } = await project.ok('run', '--wait');
  expect(titlesOf(project.rows('s'))).toEqual(['late']);
  expect(stdout).toMatch(/^s: partial .*\ns: complete /);
  expect(stderr).toContain('Staying until the waiting tasks are due.');
  expect(stderr).not.toContain('--wait');
});

test('--wait that is interrupted advises a command that goes on waiting', async () => {
  const site = await titledSite({ late: html('no', 500) }, { retry: { ...NO_RETRIES, tiers: ['1h'] } });
  const running = createProject({ sources: { s: site.source } }).start('run', '--wait', '--id', 'nightly');
  await expect.poll(() => running.output.stdout, SOON).toContain('partial');
  running.child.kill('SIGINT');
  expect((await running.done).stderr).toContain('go on with `weir wait nightly s --wait`');
});

test('a changed key is refused until --rekey', async () => {
  const { source } = await titledSite(1);
  const project = createProject({ sources: { s: source } });
  await project.ok('run');
  project.configure({ sources: { s: { ...source, key: 'title' } } });
  expect((await project.exits(2, 'run')).stderr).toContain('--rekey');
  await project.ok('run', '--rekey');
  expect(project.rows('s').map((row) => row._weir.key)).toContain('0');
});

test('a parent runs before its child, wherever it is named, and hooks in a .ts config are called', async () => {
  const api = await serve((request, response, url) => {
    const body = url.pathname === '/orders' ? [{ id: 7 }] : [{ id: url.pathname, signed: request.headers['x-signed'] }];
    reply(JSON.stringify(body))(request, response, url);
  });
  const project = createProject();
  project.write(
    'weir.config.ts',
    `import { defineConfig } from '@weir-data/weir';
     setInterval(() => {}, 1000);
     export default defineConfig({
       defaults: { type: 'api', rate: 'unlimited', hooks: { record: (record, { source }) => ({ ...record, source }) } },
       sources: {
         lines: {
           parent: 'orders',
           request: { url: '${api.url}/orders/{parent.id}' },
           hooks: { request: (request) => ({ ...request, headers: { 'x-signed': 'yes' } }) },
         },
         orders: { request: { url: '${api.url}/orders' } },
       },
     });`,
  );
  await project.ok('run', 'lines', 'orders');
  expect(project.rows('lines')).toMatchObject([{ id: '/orders/7', signed: 'yes', source: 'lines' }]);
});

test('--detach leaves the run working, wait gives its end, and the same id asks only for what failed', async () => {
  const held = heldPage('held');
  const site = await titledSite({ held: held.page, bad: html('no', 403) });
  const project = createProject({ sources: { s: site.source } });
  const id = 'scheduled__2026-01-01T00:00:00+00:00';
  expect((await project.ok('run', '--id', id, '--detach')).stdout).toBe(`${id}\n`);
  await expect.poll(() => site.hitsOf('/t/held').length, SOON).toBe(1);
  held.release();
  expect(jsonLines((await project.exits(3, 'wait', id, '--json')).stdout)).toMatchObject([
    { id, status: 'partial', rows: 1 },
  ]);
  await project.exits(3, 'run', '--id', id);
  expect([site.hits.length, site.hitsOf('/t/bad').length]).toEqual([4, 2]);
});

test.for([
  ['SIGINT', 130],
  ['SIGTERM', 143],
] as const)('%s lets the open request finish, and exits %i', async ([signal, code]) => {
  const held = heldPage('held');
  const site = await titledSite({ held: held.page });
  const project = createProject({ sources: { s: site.source } });
  const running = project.start('run');
  await expect.poll(() => site.hitsOf('/t/held').length, SOON).toBe(1);
  running.child.kill(signal);
  await expect.poll(() => running.output.stderr, SOON).toContain('Stopping');
  held.release();
  expect((await running.done).code).toBe(code);
  await project.ok('run');
  expect([titlesOf(project.rows('s')), site.hitsOf('/t/held').length]).toEqual([['held'], 1]);
});

test('a second signal does not wait for the open request', async () => {
  const site = await titledSite({ held: heldPage('held').page }, { timeout: '1h' });
  const { child } = createProject({ sources: { s: site.source } }).start('run');
  await expect.poll(() => site.hitsOf('/t/held').length, SOON).toBe(1);
  await expect.poll(() => child.kill('SIGINT') || child.exitCode, SOON).toBe(130);
});

test('fetched text cannot drive the terminal, and a reader that leaves early is no error', async () => {
  const hostile = '\u001b]0;title\u0007\u009b2J\u202e';
  const records = Array.from({ length: 3000 }, (_, id) => ({ id, text: hostile + 'x'.repeat(200) }));
  const api = await serve(reply(JSON.stringify(records)));
  const site = await titledSite({ empty: `<p>${hostile}</p>` });
  const project = createProject({ sources: { a: { type: 'api', request: { url: api.url } }, s: site.source } });
  const ends = [await project.exits(3, 'run'), ...(await Promise.all([project.ok('cat', 'a'), project.ok('failed')]))];
  expect(ends[2].stdout).toContain('title');
  for (const { stdout, stderr } of ends) expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
  expect(jsonLines(ends[1].stdout)).toMatchObject(records);

  const { child, done } = project.start('cat', 'a');
  child.stdout?.once('data', () => child.stdout?.destroy());
  expect(await done).toMatchObject({ code: 0, stderr: '' });
});
