import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { html } from '../support/origin.js';
import { createProject, jsonLines } from '../support/project.js';
import { SOON, titledSite } from '../support/titled-site.js';

test('status leaves no folder behind, says what to do, and with --check exits 3', async () => {
  const site = await titledSite({ good: '<h1>a</h1>', bad: html('no', 403) });
  const project = createProject({ sources: { shop: site.source } });
  expect((await project.ok('status', '--check')).stdout).toBe('shop: no run yet\n');
  expect(existsSync(join(project.dir, '.weir'))).toBe(false);

  await project.exits(3, 'run', '--dir', 'state');
  const { stdout } = await project.exits(3, 'status', '--check', '--dir', 'state');
  expect(stdout).toMatch(
    /^shop: UNHEALTHY, idle\n {2}! failed-tasks: 1 task failed.*\n.*`weir retry shop --dir state`/,
  );
  const [status] = await project.json('status', '--dir', 'state');
  expect(Object.keys(status).join(' ')).toBe(
    'source at state healthy findings run backlog waitingTasks failedTasks unsealedRows rows lastSuccess nextRun ' +
      'skippedRuns cursorLagMs errorShare recentRuns emptyRuns emptiedFields hosts destinations stuckWorkers',
  );
});

test('a run names a field that has emptied, until `fields --accept`', async () => {
  const site = await titledSite(10, { extract: [{ match: '/t/*', fields: { title: 'h1', text: 'body' } }] });
  const project = createProject({ sources: { shop: site.source } });
  await project.ok('run');
  for (let n = 0; n < 10; n++) site.table[`/t/${n}`] = `<h2>${n}</h2>`;
  const { stdout, stderr } = await project.ok('run');
  expect(stdout).toContain('1 field mostly null');
  expect(stderr).toContain('title (0% filled, usually 100%)');
  expect(await project.json('fields', 'shop', '--accept')).toEqual([
    { source: 'shop', field: 'title', fill: 0, usualFill: 0, emptiedSinceRun: null },
    { source: 'shop', field: 'text', fill: 1, usualFill: 1, emptiedSinceRun: null },
  ]);
});

test('the log is all JSON when asked, names who fetched what, and holds no secret', async () => {
  const site = await titledSite({ bad: html('no', 403) });
  const shop = { ...site.source, start: [`${site.url}/?key=\${env:KEY}`] };
  const project = createProject({ sources: { shop } }, { KEY: 'planted-secret-1', WEIR_LOG_FORMAT: 'json' });
  const { stderr } = await project.exits(3, 'run', '--id', 'one', '--log-level', 'debug');
  const about = { worker: expect.any(String), source: 'shop', run: 'one', durationMs: expect.any(Number) };
  expect(jsonLines(stderr).filter(({ url }) => url)).toMatchObject([
    { ...about, level: 'debug', message: 'task done', status: 200, url: expect.stringContaining('/?key=') },
    { ...about, level: 'warn', message: 'task failed', status: 403, url: `${site.url}/t/bad` },
  ]);
  expect(stderr).not.toContain('planted-secret-1');
  expect((await project.exits(3, 'run', '--log-level', 'error')).stderr).not.toContain('"warn"');
});

test('serve --metrics gives the health model and its own counts to Prometheus', async () => {
  const site = await titledSite({ good: '<h1>a</h1>', bad: html('no', 403) });
  const project = createProject({ sources: { shop: site.source } });
  await project.ok('add', 'shop', `${site.url}/t/good`, `${site.url}/t/bad`);
  const { output } = project.start('serve', '--metrics', '0');
  await expect.poll(() => output.stdout, SOON).toContain('partial');
  const url = new URL(/Metrics are at (\S+)/.exec(output.stderr)?.[1] ?? '');
  expect(url.hostname).toBe('127.0.0.1');
  const lines = (await (await fetch(url)).text()).split('\n');
  expect(lines).toEqual(
    expect.arrayContaining([
      'weir_healthy{source="shop"} 0',
      'weir_problem{source="shop",check="failed-tasks"} 1',
      'weir_problem{source="shop",check="lag"} 0',
      '# TYPE weir_requests_total counter',
      'weir_requests_total{source="shop"} 2',
      'weir_errors_total{source="shop"} 1',
      'weir_rows_total{source="shop"} 1',
      `weir_host_error_ratio{source="shop",host="${new URL(site.url).host}"} 0`,
    ]),
  );
  expect(lines.filter((line) => line.startsWith('weir_last_success'))).toEqual([]);
  expect((await project.exits(1, 'serve', '--metrics', url.host)).stderr).toContain(`Port ${url.port} is in use`);
});
