// The built command beside a node_modules from which something is missing.
import { cpSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, runNode } from '../infra/support/weir-command.js';
import { createProject, jsonLines } from '../support/project.js';
import { titledSite } from '../support/titled-site.js';

function installWithout(missing: RegExp, source: object) {
  const project = createProject({ sources: { s: source } });
  const modules = join(project.dir, 'node_modules');
  const own = join(modules, '@weir-data/weir');
  mkdirSync(own, { recursive: true });
  for (const name of ['dist/cli', 'package.json']) cpSync(join(ROOT, name), join(own, name), { recursive: true });
  for (const name of readdirSync(join(ROOT, 'node_modules')).filter((name) => !missing.test(name))) {
    symlinkSync(join(ROOT, 'node_modules', name), join(modules, name));
  }
  const weir = (...args: string[]) => runNode([join(own, 'dist/cli/main.js'), ...args], project.dir, {});
  return { ...project, modules, weir };
}

test('on a laptop, no command needs the CDK or the AWS SDK', async () => {
  const site = await titledSite({ a: '<h1>A</h1>' });
  const { weir } = installWithout(/aws|smithy|^constructs$/, site.source);
  const commands = ['--help', 'init --config more/weir.config.yaml', 'check', 'preview s', 'run', 'status', 'verify'];
  for (const command of [...commands, 'export s --format sqlite --out s.db']) {
    expect(await weir(...command.split(' ')), command).toMatchObject({ code: 0 });
  }
  expect(jsonLines((await weir('cat', 's')).stdout)).toMatchObject([{ title: 'A' }]);
  expect((await weir('deploy')).stderr).toMatch(/Cannot find package '@?aws-/);
});

test('a DuckDB destination without its package is named before any request, with the cure', async () => {
  const sources = { s: { type: 'site' } };
  const { weir, configure } = installWithout(/^@duckdb$/, sources.s);
  configure({ sources, destinations: { d: { type: 'duckdb', path: 'd.duckdb' } } });
  expect(await weir('check')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('`npm install @duckdb/node-api`'),
  });
});

test('without the Lambda build of Chromium, check names the cure and deploying is refused', async () => {
  const source = { type: 'site', start: 'http://127.0.0.1:9/', render: 'auto' };
  const { weir, configure } = installWithout(/^@sparticuz$/, source);
  configure({ name: 'shop', sources: { s: source } });
  const cure = expect.stringContaining('`npm install @sparticuz/chromium@158`');
  expect(await weir('check')).toMatchObject({ code: 0, stderr: cure });
  expect(await weir('deploy')).toMatchObject({ code: 2, stderr: cure });
});

function withUnbuiltDriver() {
  const project = installWithout(/^better-sqlite3$/, { type: 'site' });
  const driver = join(project.modules, 'better-sqlite3');
  for (const name of ['lib', 'package.json']) {
    cpSync(join(ROOT, 'node_modules/better-sqlite3', name), join(driver, name), { recursive: true });
  }
  return { ...project, driver };
}

test('a driver whose install script was blocked is named, with the cure', async () => {
  const { weir, dir } = withUnbuiltDriver();
  const { code, stderr } = await weir('run');
  expect(code).toBe(1);
  expect(stderr).toContain(`was installed without being built. Run \`npm rebuild better-sqlite3\` in ${dir}\n`);
  expect(stderr).toContain('npm install-scripts approve better-sqlite3');
});

test('so is one that this Node cannot load', async () => {
  const { weir, write } = withUnbuiltDriver();
  write('node_modules/better-sqlite3/build/Release/better_sqlite3.node', 'for another machine');
  expect((await weir('run')).stderr).toMatch(/does not load on Node \d.*Run `npm rebuild better-sqlite3`/);
});

test.runIf(Number(process.versions.napi) < 10)('and one that would crash this Node', async () => {
  const { weir, driver } = withUnbuiltDriver();
  writeFileSync(join(driver, 'package.json'), JSON.stringify({ version: '13.2.0', main: 'lib/index.js' }));
  expect((await weir('run')).stderr).toMatch(/13\.2\.0 cannot run on Node \d.*`npm install better-sqlite3@12`/);
});
