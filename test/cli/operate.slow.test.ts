import { expect, test } from 'vitest';
import { awsEnvironment } from '../support/emulators.js';
import { links, routes, serve } from '../support/origin.js';
import { createProject, jsonLines } from '../support/project.js';
import { heldPage, SOON, titledSite, titlesOf } from '../support/titled-site.js';

test('add takes arguments, a file and standard input, or with one bad line nothing', async () => {
  const site = await titledSite(5, { start: [] });
  const project = createProject({ sources: { s: site.source } });
  project.write('bad.txt', `${site.url}/t/4\n\nshop.example\n`);
  expect((await project.exits(2, 'add', 's', '--file', 'bad.txt')).stderr).toContain('bad.txt:3: shop.example');

  project.write('urls.txt', Buffer.from(`\ufeffurl\r\n${site.url}/t/1\r\n\r\n`, 'utf16le'));
  const adding = project.start('add', 's', `${site.url}/t/0`, '-', '--file', 'urls.txt', '--priority', 'high');
  adding.child.stdin?.end(`${site.url}/t/2\n${site.url}/t/0`);
  expect(await adding.done).toMatchObject({ code: 0, stdout: 's: added 3 URLs\n' });
  await project.ok('run');
  expect(titlesOf(project.rows('s'))).toEqual(['0', '1', '2']);
});

test('a paused source says so and fetches nothing until it is resumed', async () => {
  const site = await titledSite(2);
  const project = createProject({ sources: { s: site.source } });
  await project.ok('pause', 's');
  const running = project.start('run');
  await expect.poll(() => running.output.stderr, SOON).toContain('`weir resume s`');
  expect(site.hits).toEqual([]);
  await project.ok('resume', 's');
  expect((await running.done).code).toBe(0);
  expect(project.rows('s')).toHaveLength(2);
});

test('cancel ends the open run, and a run of another kind cannot join it before', async () => {
  const site = await titledSite(200, { rate: '5/s' });
  const project = createProject({ sources: { s: site.source } });
  const running = project.start('run', '--id', 'slow', '--json');
  await expect.poll(() => site.hits.length, SOON).toBeGreaterThan(1);
  expect((await project.exits(2, 'run', '--full')).stderr).toContain('slow');
  expect(await project.json('cancel', 's')).toEqual([{ source: 's', cancelled: 'slow' }]);
  const { code, stdout } = await running.done;
  expect([code, jsonLines(stdout)]).toMatchObject([3, [{ status: 'cancelled' }]]);
});

test('reset needs a yes, and works on a source that the config has dropped', async () => {
  const { source } = await titledSite(1);
  const project = createProject({ sources: { old: source, kept: source } });
  await project.ok('run');
  project.configure({ sources: { kept: source } });
  expect((await project.exits(2, 'reset', 'old')).stderr).toContain('--yes');
  expect(project.rows('old')).toHaveLength(1);
  await project.ok('reset', 'old', '--yes');
  expect([project.rows('old').length, project.rows('kept').length]).toEqual([0, 1]);
});

test('serve fires schedules, skips one while the last is open, and takes added URLs', async () => {
  const held = heldPage('held');
  const site = await titledSite({ held: held.page }, { schedule: 'every 1s' });
  const other = await titledSite(2, { start: [] });
  const project = createProject({ sources: { timed: site.source, idle: other.source } });
  const serving = project.start('serve', '--json');
  await project.ok('add', 'idle', `${other.url}/t/1`);
  await expect.poll(() => serving.output.stderr, SOON).toContain('skipped');
  held.release();
  const rowsOf = (source: string) =>
    jsonLines(serving.output.stdout).flatMap((run) => (run.source === source ? [run.rows] : []));
  await expect.poll(() => [rowsOf('timed').slice(0, 2), titlesOf(project.rows('idle'))], SOON).toEqual([[1, 0], ['1']]);
  serving.child.kill('SIGTERM');
  expect((await serving.done).code).toBe(143);
});

test('crawl needs no config, and nor does reading what it found', async () => {
  const page = (title: string, ...next: string[]) => `<title>${title}</title>${links(next)}`;
  const origin = await serve(routes({ '/': page('home', '/a'), '/a': page('a', '/b'), '/b': page('b') }));
  const project = createProject();
  await project.ok('crawl', origin.url.replace('http://', ''), '--rate', 'unlimited', '--depth', '1');
  expect(titlesOf(await project.json('cat', 'crawl'))).toEqual(['a', 'home']);
  Object.assign(project.env, awsEnvironment({ dynamodb: origin.url, others: origin.url }));
  expect((await project.exits(2, 'deploy')).stderr).toContain('has no weir.config');
  await project.ok('crawl', origin.url, '--rate', 'unlimited', '--max-pages', '1', '--dir', 'other');
  expect(titlesOf(project.rows('crawl', 'other'))).toEqual(['home']);
});

test('cancel closes a run whose process has gone, and seals its rows', async () => {
  const site = await titledSite(200, { rate: '5/s' });
  const project = createProject({ sources: { s: site.source } });
  const running = project.start('run');
  await expect.poll(() => site.hits.length, SOON).toBeGreaterThan(2);
  running.child.kill('SIGINT');
  await running.done;
  const fetched = site.hits.length - 1;
  await project.ok('cancel', 's');
  expect(await project.json('runs')).toMatchObject([{ status: 'cancelled', rows: fetched }]);
  expect([project.rows('s').length, site.hits.length - 1]).toEqual([fetched, fetched]);
});
